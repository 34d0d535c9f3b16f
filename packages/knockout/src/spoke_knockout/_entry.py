"""A word of a lexicon, and the boundaries in it."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from ._alignment import align

Boundaries = Literal["morphemes", "words"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A boundary is the index of the character that follows it."""

    word: str
    morphemes: tuple[str, ...]
    boundaries: frozenset[int]
    # Those between the whole words of a compound.
    word_boundaries: frozenset[int] = frozenset()

    @classmethod
    def of(cls, word: str, morphemes: Sequence[str], word_starts: Collection[int] = ()) -> Self:
        """Align morphemes to a word. `word_starts` indexes those that begin a compound's words."""
        found = {
            index: start
            for index, start in enumerate(align(word, morphemes))
            if index and start and is_inner_gap(word, start)
        }
        whole = frozenset(found[index] for index in word_starts if index in found)
        return cls(word, tuple(morphemes), frozenset(found.values()), whole)

    @property
    def concatenates(self) -> bool:
        """Whether it is all ASCII letters, and its morphemes spell it but for their case."""
        is_plain = self.word.isascii() and self.word.isalpha()
        return is_plain and "".join(self.morphemes).lower() == self.word.lower()

    def reference(self, kind: Boundaries) -> frozenset[int]:
        return {"morphemes": self.boundaries, "words": self.word_boundaries}[kind]


def entries_of(lexicon: Iterable[Entry]) -> list[Entry]:
    entries = list(lexicon) if isinstance(lexicon, Iterable) else [lexicon]
    if not all(isinstance(entry, Entry) for entry in entries):
        raise TypeError("a lexicon must be entries, as read_lexicon returns them")
    return entries


def is_inner_gap(word: str, index: int) -> bool:
    """A gap at a space is none, like the one after a word-start marker. Nor is one at an accent."""
    if not 0 < index < len(word):
        return False
    following = word[index]
    return not (
        word[index - 1].isspace() or following.isspace() or unicodedata.combining(following)
    )
