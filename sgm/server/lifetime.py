"""No long-running command outlives the process that started it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_FIRST_PARENT = os.getppid()


def end_with_parent(stop: Callable[[], None]) -> None:
    """Unless it runs under nohup, which asks for just the opposite."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return

    def wait() -> None:
        if sys.platform == "win32":  # there, the parent's id stays the same after its death
            from ctypes import windll

            if not (parent := windll.kernel32.OpenProcess(0x100000, False, _FIRST_PARENT)):  # SYNCHRONIZE
                return
            windll.kernel32.WaitForSingleObject(parent, -1)
        else:
            while os.getppid() == _FIRST_PARENT:
                time.sleep(0.5)
        stop()

    threading.Thread(target=wait, daemon=True).start()


def end_now() -> None:
    """Without waiting for a model that is still loading. Every write is a transaction, so none is torn."""
    with suppress(OSError, ValueError):
        sys.stderr.flush()
    os._exit(0)
