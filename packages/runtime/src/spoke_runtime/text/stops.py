"""Finds stop strings in an answer's text, across the borders of tokens."""

import copy
import itertools
from collections.abc import Sequence
from typing import Self

from .vocabulary import TokenizerStream, Vocabulary


class StopScanner:
    """Passes text on up to the first stop string, and holds back what may be the start of one.

    A special token is never passed on. A stop string may spell it, or may reach across it.
    """

    def __init__(self, vocabulary: Vocabulary, stops: Sequence[str], last_of_prompt: int) -> None:
        self._stream = TokenizerStream(vocabulary)
        self._stream._before = [last_of_prompt]
        self._special = vocabulary.special_tokens
        self._stops = stops
        self._held = ""
        # For each character that is held, whether it is text and not a special token's.
        self._is_text: tuple[bool, ...] = ()
        self.has_stopped = False

    def add(self, token: int) -> str:
        added = self._stream.decode(token)
        spelled = added or self._special.get(token, "")
        self._held += spelled
        self._is_text += (bool(added),) * len(spelled)
        everywhere = range(len(self._held))
        whole, begun = [], []
        for places in everywhere, list(itertools.compress(everywhere, self._is_text)):
            text = "".join(self._held[place] for place in places)
            for stop in self._stops:
                if stop in text:
                    whole.append(places[text.index(stop)])
                starts = range(max(0, len(text) - len(stop) + 1), len(text))
                begun += [places[start] for start in starts if stop.startswith(text[start:])]
        self.has_stopped = bool(whole)
        return self._release(min(whole or begun, default=len(self._held)))

    def rest(self) -> str:
        return "" if self.has_stopped else self._release(len(self._held)) + self._stream._rest()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._stream = self._stream._copy()
        return twin

    def _release(self, count: int) -> str:
        text = "".join(itertools.compress(self._held[:count], self._is_text))
        self._held, self._is_text = self._held[count:], self._is_text[count:]
        return text
