"""A cross-encoder: how well a passage answers a question."""

from collections.abc import Sequence

from tokenizers import Truncation

from sgm.models.network import Network
from sgm.models.pace import Pace, in_threads


class Reranker:
    def __init__(self, name: str) -> None:
        self._network = Network(name)

    def scores(self, question: str, passages: Sequence[str], threads: int) -> list[float]:
        def score(passage: str) -> float:
            pair = self._network.tokenizer.encode(
                (question, passage),
                encode_special_tokens=True,
                padding=None,
                truncation=Truncation(self._network.card.window),
            )
            return float(self._network.run(pair.ids, pair.type_ids)[0])

        return in_threads(score, passages, Pace(threads))
