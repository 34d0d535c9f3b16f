"""Scores a tokenizer's splits against a lexicon's boundaries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from spoke_tokenizers import Tokenizer

from ._entry import Boundaries, Entry, entries_of
from ._splitting import split_words
from ._tracing import weight_of


@dataclass(frozen=True)
class Score:
    """Sums over all words. `splits` are the tokenizer's, and `boundaries` the lexicon's."""

    words: int
    tokens: int
    splits: int
    boundaries: int
    correct: int

    @property
    def precision(self) -> float:
        return _share(self.correct, self.splits)

    @property
    def recall(self) -> float:
        return _share(self.correct, self.boundaries)

    @property
    def f1(self) -> float:
        return _share(2 * self.correct, self.splits + self.boundaries)

    @property
    def tokens_per_word(self) -> float:
        return _share(self.tokens, self.words)


def score(
    tokenizer: Tokenizer,
    lexicon: Iterable[Entry],
    *,
    boundaries: Boundaries = "morphemes",
    counts: Mapping[str, int] | None = None,
) -> Score:
    """Score a tokenizer of any model. Only the gaps between a word's letters count."""
    entries = entries_of(lexicon)
    found = split_words(tokenizer, (entry.word for entry in entries))
    words = tokens = splits = wanted = correct = 0
    for entry, split in zip(entries, found, strict=True):
        weight, reference = weight_of(entry, counts), entry.reference(boundaries)
        gaps = set(split.gaps) - {None}
        words += weight
        tokens += weight * len(split.tokens)
        splits += weight * len(gaps)
        wanted += weight * len(reference)
        correct += weight * len(gaps & reference)
    return Score(words, tokens, splits, wanted, correct)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
