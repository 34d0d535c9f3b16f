"""An encoding as runs of tokens. It is cut, joined and padded without working out their details."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

Offsets = tuple[int, int]


class Details(NamedTuple):
    tokens: list[str]
    offsets: list[Offsets]
    words: list[int | None]
    # The tokens that follow an added token, and start with a space that the text does not have.
    padded: frozenset[int] = frozenset()


class Source:
    """Tokens whose details are worked out when they are first read."""

    def __init__(
        self, ids: list[int], find: Callable[[], Details], special: int = 0, attended: int = 1
    ) -> None:
        self.ids, self.special, self.attended = ids, special, attended
        self._find, self._details = find, list[Details]()

    @classmethod
    def special_tokens(cls, ids: list[int], tokens: list[str], attended: int = 1) -> "Source":
        count = len(ids)
        return cls(ids, lambda: Details(tokens, [(0, 0)] * count, [None] * count), 1, attended)

    @property
    def details(self) -> Details:
        if not self._details:
            self._details.append(self._find())
        return self._details[0]


class Run(NamedTuple):
    source: Source
    start: int
    stop: int
    type_id: int

    def details(self) -> Details:
        whole, part = self.source.details, slice(self.start, self.stop)
        padded = frozenset(index - self.start for index in whole.padded)
        return Details(whole.tokens[part], whole.offsets[part], whole.words[part], padded)

    def as_text(self) -> "Run":
        old = self.source
        return self._replace(source=Source(old.ids, lambda: old.details)) if old.special else self

    def with_offsets(self, change: Callable[[Details], list[Offsets]]) -> "Run":
        def find() -> Details:
            details = self.details()
            return details._replace(offsets=change(details))

        ids, old = self.source.ids[self.start : self.stop], self.source
        return Run(Source(ids, find, old.special, old.attended), 0, len(ids), self.type_id)


@dataclass(frozen=True)
class Layout:
    """`ranges` says where each input sequence lies. `more` gives what truncation has cut off."""

    runs: tuple[Run, ...] = ()
    ranges: Mapping[int, Offsets] = field(default_factory=dict)
    more: "Callable[[], list[Layout]] | None" = None

    @classmethod
    def of(cls, source: Source, type_id: int) -> "Layout":
        return cls((Run(source, 0, len(source.ids), type_id),))

    @functools.cached_property
    def size(self) -> int:
        return sum(run.stop - run.start for run in self.runs)

    @property
    def overflowing(self) -> "list[Layout]":
        return self.more() if self.more else []

    def column(self, read: Callable[[Source], Sequence[Any]]) -> list[Any]:
        """Join the runs' parts of a list that each source has."""
        values: list[Any] = []
        for run in self.runs:
            values += read(run.source)[run.start : run.stop]
        return values

    def mask(self, read: Callable[[Run], int]) -> list[int]:
        """Repeat a value of each run for each of its tokens."""
        values: list[int] = []
        for run in self.runs:
            values += [read(run)] * (run.stop - run.start)
        return values

    def typed(self, type_id: int) -> "Layout":
        return replace(self, runs=tuple(run._replace(type_id=type_id) for run in self.runs))

    def as_sequence(self, index: int) -> "Layout":
        return replace(self, ranges={**self.ranges, index: (0, self.size)})

    def with_overflow_changed(self, change: "Callable[[Layout], Layout]") -> "Layout":
        more = self.more
        return replace(self, more=lambda: list(map(change, more()))) if more else self

    def throughout(self, change: "Callable[[Layout], Layout]") -> "Layout":
        """Change it, and each part of its overflow."""
        return change(self.with_overflow_changed(change))

    def followed_by(self, other: "Layout", growing_offsets: bool = False) -> "Layout":
        """The overflow is every other pairing of the parts of both."""

        def more() -> list[Layout]:
            rights = other.overflowing
            pairs = [(left, right) for left in self.overflowing for right in (other, *rights)]
            pairs += [(self, right) for right in rights]
            return [left.followed_by(right, growing_offsets) for left, right in pairs]

        runs = other._shifted(self._last_offset()) if growing_offsets else other.runs
        ranges = {key: (a + self.size, b + self.size) for key, (a, b) in other.ranges.items()}
        has_more = self.more or other.more
        return Layout((*self.runs, *runs), {**self.ranges, **ranges}, more if has_more else None)

    def truncated(self, length: int, stride: int, direction: str) -> "Layout":
        size = self.size
        if length >= size:
            return self
        if length == 0:
            return Layout(more=lambda: [self])
        check_stride(stride, length)

        def window(distance: int) -> Layout:
            start = distance if direction == "right" else size - distance - length
            return Layout(tuple(self._between(start, start + length)))

        distances = range(length - stride, size - stride, length - stride)
        return replace(window(0), more=lambda: list(map(window, distances)))

    def padded(self, length: int, direction: str, id: int, type_id: int, token: str) -> "Layout":
        layout = self.with_overflow_changed(
            lambda part: part.padded(length, direction, id, type_id, token)
        )
        if (count := length - self.size) <= 0:
            return layout
        padding = Layout.of(Source.special_tokens([id] * count, [token] * count, 0), type_id)
        joined = padding.followed_by(layout) if direction == "left" else layout.followed_by(padding)
        return replace(joined, more=layout.more)

    def _between(self, start: int, stop: int) -> Iterator[Run]:
        shift = 0
        for run in self.runs:
            shift -= run.start
            first, last = max(run.start, start - shift), min(run.stop, stop - shift)
            if first < last:
                yield run._replace(start=first, stop=last)
            shift += run.stop

    def _last_offset(self) -> int:
        filled = (run for run in reversed(self.runs) if run.stop > run.start)
        return next((run.source.details.offsets[run.stop - 1][1] for run in filled), 0)

    def _shifted(self, by: int) -> list[Run]:
        def shift(details: Details) -> list[Offsets]:
            return [(start + by, end + by) for start, end in details.offsets]

        return [run.with_offsets(shift) for run in self.runs]


def joined(layouts: Iterable[Layout], growing_offsets: bool = False) -> Layout:
    return functools.reduce(lambda a, b: a.followed_by(b, growing_offsets), layouts, Layout())


def check_stride(stride: int, length: int) -> None:
    if 0 < length <= stride:
        raise ValueError(f"the stride, {stride}, must be less than the {length} tokens kept")
