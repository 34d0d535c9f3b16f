"""Blame: how often a merge closes a gap that the lexicon keeps open."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from spoke_tokenizers import Tokenizer

from ._entry import Boundaries, Entry, entries_of
from ._merges import Merge, MergeList
from ._splitting import split_words
from ._tracing import Sample, Tracer, pieces_of, samples_of


@dataclass(frozen=True)
class Blame:
    """A merge `closed` so many gaps between letters, of which so many were `boundaries`."""

    closed: int = 0
    boundaries: int = 0

    @property
    def ratio(self) -> float:
        return self.boundaries / self.closed if self.closed else 0.0


@dataclass(frozen=True)
class Step:
    """A merge that is applied to a word, with its blame in the whole lexicon."""

    parts: tuple[str, ...]
    token: str
    rank: int
    blame: Blame
    # Whether it closes a boundary of this word; None if the lexicon lacks the word.
    closes_boundary: bool | None


def blame(
    tokenizer: Tokenizer,
    lexicon: Iterable[Entry],
    *,
    boundaries: Boundaries = "morphemes",
    counts: Mapping[str, int] | None = None,
) -> dict[tuple[str, ...], Blame]:
    """Return the blame of each merge that closes a gap. With `counts`, words weigh so much."""
    model = MergeList(tokenizer)
    return blame_samples(model, samples_of(model, lexicon, boundaries, counts))


def explain(
    tokenizer: Tokenizer,
    word: str,
    lexicon: Iterable[Entry],
    *,
    boundaries: Boundaries = "morphemes",
    counts: Mapping[str, int] | None = None,
) -> list[Step]:
    """Return the merges that are applied to a word, in order."""
    model, entries = MergeList(tokenizer), entries_of(lexicon)
    blames = blame_samples(model, samples_of(model, entries, boundaries, counts))
    reference = next((each.reference(boundaries) for each in entries if each.word == word), None)
    [split] = split_words(model.unmerged(), [word])
    tracer = Tracer(model)
    return [
        Step(
            merge,
            model.result(merge),
            model.merges.index(merge),
            blames.get(merge, Blame()),
            None if reference is None else not reference.isdisjoint(gaps),
        )
        for symbols, all_gaps in pieces_of(split)
        for merge, gaps in tracer.trace(Sample(symbols, all_gaps)).steps
    ]


def blame_samples(model: MergeList, samples: Iterable[Sample]) -> dict[Merge, Blame]:
    tracer, closed, wrong = Tracer(model), Counter[Merge](), Counter[Merge]()
    for sample in samples:
        for merge, gaps in tracer.trace(sample).steps:
            for gap in gaps:
                if gap is not None:
                    closed[merge] += sample.weight
                if gap in sample.reference:
                    wrong[merge] += sample.weight
    return {merge: Blame(count, wrong[merge]) for merge, count in closed.items()}
