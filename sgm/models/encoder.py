"""Text to unit vectors, on this machine."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sgm.models.catalogue import PRESETS, prefixes
from sgm.models.network import Network

Vectors = NDArray[np.float32]
_Result = TypeVar("_Result")


class Encoder(Protocol):
    key: str  # two encoders with one key give the same vectors
    batch: int  # texts that one thread embeds in a moment

    def query(self, text: str) -> Vectors: ...

    def passages(self, texts: Sequence[str], threads: int, gently: bool = False) -> Vectors: ...


class LocalEncoder:
    batch = 8

    def __init__(self, name: str) -> None:
        self._network = Network(PRESETS.get(name, name))
        self._prefixes = prefixes(name)
        card = self._network.card
        self.key = f"{card.digest} {card.window} {card.pools_first_token:d} {self._prefixes.passage}".strip()

    def query(self, text: str) -> Vectors:
        return self._embed(self._prefixes.query + text)

    def passages(self, texts: Sequence[str], threads: int, gently: bool = False) -> Vectors:
        return np.stack(in_threads(self._embed, [self._prefixes.passage + t for t in texts], threads, gently))

    def _embed(self, text: str) -> Vectors:
        """A text that overflows the window is covered in several even passes."""
        network = self._network
        ids = network.tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=None).ids
        inner = ids[1:-1]
        passes = max(-(-len(inner) // (network.card.window - 2)), 1)
        size = -(-len(inner) // passes)
        outputs = (network.run([ids[0], *inner[n * size : (n + 1) * size], ids[-1]]) for n in range(passes))
        return unit(np.sum([self._pool(output) for output in outputs], axis=0))

    def _pool(self, output: Vectors) -> Vectors:
        if output.ndim == 1:  # the model pools for itself
            return output
        pooled: Vectors = output[0] if self._network.card.pools_first_token else output.mean(axis=0)
        return pooled


def unit(vectors: Vectors) -> Vectors:
    length = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return np.asarray(vectors / length, np.float32)


def in_threads(
    work: Callable[[str], _Result], texts: Sequence[str], threads: int, gently: bool
) -> list[_Result]:
    """One unpadded sequence on each core is faster than padded batches."""
    pool = ThreadPoolExecutor(threads, initializer=_lower_priority if gently else None)
    try:
        return list(pool.map(work, texts))
    finally:
        pool.shutdown(cancel_futures=True)


def _lower_priority() -> None:
    """Of this thread alone, so that the process still answers questions promptly."""
    with suppress(OSError):
        if sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 15)
        elif sys.platform == "darwin":
            os.setpriority(3, 0, 0x1000)  # PRIO_DARWIN_THREAD, PRIO_DARWIN_BG
        elif sys.platform == "win32":
            from ctypes import c_void_p, windll

            windll.kernel32.SetThreadPriority(c_void_p(-2), -2)  # this thread, THREAD_PRIORITY_LOWEST
