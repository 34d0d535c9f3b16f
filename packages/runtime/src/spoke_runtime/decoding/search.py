"""What every way of choosing tokens offers, and the way that takes one token at a time."""

from typing import Protocol

from .continuation import Continuation
from .scores import Scores


class Search(Protocol):
    """Finds the answers to one prompt."""

    def slots(self) -> list[Continuation | None]:
        """Return the text that each row of logits is for, or None for a row that is idle."""

    def advance(self, logits: list[Scores]) -> None:
        """Take a step, given a row for each slot that is not idle. It may overwrite them."""

    def best(self) -> list[Continuation]:
        """Return `num_return_sequences` texts."""

    def latest(self) -> list[int]:
        """Return the token that each of the best took in the last step."""

    def stems(self) -> list[Continuation]:
        """Return copies of the texts from which another search can go on."""

    def all_texts(self) -> list[Continuation]: ...


class Sampling:
    """Each text draws its own tokens, or takes the likeliest."""

    def __init__(self, stems: list[Continuation]) -> None:
        self._texts = stems
        if len(stems) < (count := stems[0].options.num_return_sequences):
            self._texts = [stems[0].fork() for _ in range(count)]
            for index, text in enumerate(self._texts):
                text.variant = index
        self._had_ended = [False] * count

    def slots(self) -> list[Continuation | None]:
        return [None if text.finish_reason else text for text in self._texts]

    def advance(self, logits: list[Scores]) -> None:
        slots = self.slots()
        self._had_ended = [slot is None for slot in slots]
        for text, row in zip(filter(None, slots), logits, strict=True):
            text.advance(row)

    def best(self) -> list[Continuation]:
        return self._texts

    def latest(self) -> list[int]:
        texts = zip(self._texts, self._had_ended, strict=True)
        return [text.model.pad_id if had_ended else text.latest for text, had_ended in texts]

    def stems(self) -> list[Continuation]:
        return [text.fork() for text in self._texts]

    def all_texts(self) -> list[Continuation]:
        return self._texts
