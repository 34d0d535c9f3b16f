"""Applies merges to a lexicon's words one at a time, to see which merge closes which gap."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ._entry import Boundaries, Entry, entries_of
from ._merges import Merge, MergeList
from ._splitting import Split, split_words


class Sample(NamedTuple):
    """Symbols that merges can join, the gaps between them, and the gaps that should stay open."""

    symbols: Sequence[str]
    gaps: Sequence[int | None]
    reference: frozenset[int] = frozenset()
    weight: int = 1


class Trace(NamedTuple):
    tokens: list[str]
    gaps: list[int | None]
    # Each merge that was applied, with the gaps that it closed.
    steps: list[tuple[Merge, list[int | None]]]


def samples_of(
    model: MergeList, lexicon: Iterable[Entry], kind: Boundaries, counts: Mapping[str, int] | None
) -> list[Sample]:
    entries = entries_of(lexicon)
    splits = split_words(model.unmerged(), (entry.word for entry in entries))
    return [
        Sample(symbols, gaps, entry.reference(kind), weight_of(entry, counts))
        for entry, split in zip(entries, splits, strict=True)
        for symbols, gaps in pieces_of(split)
    ]


def weight_of(entry: Entry, counts: Mapping[str, int] | None) -> int:
    return (counts or {}).get(entry.word) or 1


def pieces_of(split: Split) -> Iterable[tuple[list[str], list[int | None]]]:
    start = 0
    for _, members in itertools.groupby(split.pieces):
        end = start + len(list(members))
        yield split.tokens[start:end], split.gaps[start : end - 1]
        start = end


class Tracer:
    """The lowest-ranked merge whose parts are all adjacent goes first, from the left."""

    def __init__(self, model: MergeList) -> None:
        self._by_first_pair: dict[Merge, list[tuple[int, Merge, str]]] = {}
        for rank, merge in enumerate(model.merges):
            self._by_first_pair.setdefault(merge[:2], []).append((rank, merge, model.result(merge)))
        self._no_rank = len(model.merges)

    def trace(self, sample: Sample) -> Trace:
        tokens, gaps, steps = list(sample.symbols), list(sample.gaps), []
        while found := self._best(tokens):
            start, merge, token = found
            end = start + len(merge)
            steps.append((merge, gaps[start : end - 1]))
            tokens[start:end] = [token]
            del gaps[start : end - 1]
        return Trace(tokens, gaps, steps)

    def _best(self, tokens: list[str]) -> tuple[int, Merge, str] | None:
        best, best_rank = None, self._no_rank
        for start, listed in enumerate(map(self._by_first_pair.get, itertools.pairwise(tokens))):
            for rank, merge, token in listed or ():
                if rank >= best_rank:
                    break
                if len(merge) == 2 or tuple(tokens[start : start + len(merge)]) == merge:
                    best, best_rank = (start, merge, token), rank
        return best
