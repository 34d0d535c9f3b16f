"""Truncation and padding."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple, Self

from .._checks import Count, Direction, Id, Json, checked, member
from .layout import Layout, check_stride

Strategy = Literal["longest_first", "only_first", "only_second"]


@dataclass(frozen=True)
class _Settings:
    def __post_init__(self) -> None:
        for each in fields(self):
            vars(self)[each.name] = checked(getattr(self, each.name), each.type, each.name)


@dataclass(frozen=True)
class Truncation(_Settings):
    max_length: Count
    stride: Count
    strategy: Strategy
    direction: Direction

    @classmethod
    def from_json(cls, document: Json) -> Self:
        strategy = member(document, "strategy", str).lower().replace("first", "_first")
        return cls(
            member(document, "max_length", Count),
            member(document, "stride", Count),
            strategy.replace("second", "_second"),
            member(document, "direction", str, "right").lower(),
        )

    def json(self) -> Json:
        return {
            "direction": self.direction.title(),
            "max_length": self.max_length,
            "strategy": self.strategy.title().replace("_", ""),
            "stride": self.stride,
        }

    def apply(self, layouts: Sequence[Layout], special_tokens: int) -> list[Layout]:
        sizes = self.kept([layout.size for layout in layouts], special_tokens)
        pairs = zip(layouts, sizes, strict=True)
        return [layout.truncated(size, self.stride, self.direction) for layout, size in pairs]

    def kept(self, sizes: list[int], special_tokens: int) -> list[int]:
        kept = self._sizes(sizes, self.max_length - special_tokens)
        for size, length in zip(sizes, kept, strict=True):
            if length < size:
                check_stride(self.stride, length)
        return kept

    def _sizes(self, sizes: list[int], room: int) -> list[int]:
        """As in `tokenizers`, nothing is cut if the special tokens alone are too many."""
        excess = sum(sizes) - room
        if excess <= 0 or room < 0:
            return sizes
        if room == 0 or (self.strategy == "longest_first" and len(sizes) == 1):
            return [room] * len(sizes)
        if self.strategy == "longest_first":
            shorter = min(*sizes, room // 2)
            return [room - shorter, shorter] if sizes[0] > sizes[1] else [shorter, room - shorter]
        chosen = int(self.strategy == "only_second")
        if chosen == len(sizes):
            raise ValueError("Truncation error: only_second needs a second sequence")
        if sizes[chosen] <= excess:
            raise ValueError(
                "Truncation error: the sequence to truncate is too short for max_length"
            )
        return [size - excess * (index == chosen) for index, size in enumerate(sizes)]


@dataclass(frozen=True)
class Padding(_Settings):
    length: Count | None
    pad_to_multiple_of: Count | None
    pad_id: Id
    pad_token: str
    pad_type_id: Id
    direction: Direction

    @classmethod
    def from_json(cls, document: Json) -> Self:
        strategy = member(document, "strategy", str | dict)
        return cls(
            None if strategy == "BatchLongest" else member(strategy, "Fixed", Count),
            member(document, "pad_to_multiple_of", Count, None),
            member(document, "pad_id", Id),
            member(document, "pad_token", str),
            member(document, "pad_type_id", Id),
            member(document, "direction", str).lower(),
        )

    def json(self) -> Json:
        return {
            "strategy": "BatchLongest" if self.length is None else {"Fixed": self.length},
            "direction": self.direction.title(),
            "pad_to_multiple_of": self.pad_to_multiple_of,
            "pad_id": self.pad_id,
            "pad_type_id": self.pad_type_id,
            "pad_token": self.pad_token,
        }

    def length_for(self, longest: int) -> int:
        length = longest if self.length is None else self.length
        return length + -length % (self.pad_to_multiple_of or 1)

    def apply(self, layout: Layout, length: int) -> Layout:
        return layout.padded(length, self.direction, self.pad_id, self.pad_type_id, self.pad_token)


class Lengths(NamedTuple):
    truncation: Truncation | None
    padding: Padding | None


NO_LENGTHS = Lengths(None, None)
