"""How is memory corrected? The only code that writes into a vault. It destroys nothing, except in `purge`."""
