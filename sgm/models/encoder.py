"""Text to unit vectors, on this machine."""

from collections.abc import Sequence

import numpy as np

from sgm.models.catalogue import PRESETS, prefixes
from sgm.models.network import Network
from sgm.models.pace import Pace, Vectors, in_threads, unit


class LocalEncoder:
    batch = 8

    def __init__(self, name: str) -> None:
        self._network = Network(PRESETS.get(name, name))
        self._prefixes = prefixes(name)
        card = self._network.card
        self.key = f"{card.digest} {card.window} {card.pools_first_token:d} {self._prefixes.passage}".strip()

    def query(self, text: str) -> Vectors:
        return self._embed(self._prefixes.query + text)

    def passages(self, texts: Sequence[str], pace: Pace) -> Vectors:
        return np.stack(in_threads(self._embed, [self._prefixes.passage + text for text in texts], pace))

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
