"""Finds stop strings in an answer's text, across the borders of tokens."""

import copy
from collections.abc import Sequence
from typing import Self

from ._vocabulary import TokenizerStream, Vocabulary


class StopScanner:
    """Passes text on up to the first stop string, and holds back what may be the start of one."""

    def __init__(self, vocabulary: Vocabulary, stops: Sequence[str], last_of_prompt: int) -> None:
        self._stream = TokenizerStream(vocabulary)
        self._stream._before = [last_of_prompt]
        self._stops = stops
        self._held = ""
        self.has_stopped = False

    def add(self, token: int) -> str:
        text = self._held + self._stream.decode(token)
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self.has_stopped = True
            return text[: min(found)]
        starts = (
            start
            for stop in self._stops
            for start in range(max(0, len(text) - len(stop) + 1), len(text))
            if stop.startswith(text[start:])
        )
        safe = min(starts, default=len(text))
        self._held = text[safe:]
        return text[:safe]

    def rest(self) -> str:
        return "" if self.has_stopped else self._held + self._stream._rest()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._stream = self._stream._copy()
        return twin
