"""A parsed pattern. Flags are gone from it, and anchors are looks at one character."""

from dataclasses import dataclass
from typing import Union

from .classes import ANY, Chars

Node = Union[Chars, "Series", "Choice", "Repeat", "Look", "Group", "Verbatim"]


@dataclass(frozen=True)
class Series:
    items: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Choice:
    """An earlier item is preferred."""

    items: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    body: Node
    least: int
    most: int | None
    is_lazy: bool = False


@dataclass(frozen=True)
class Look:
    body: Node
    is_behind: bool = False
    is_negated: bool = False


@dataclass(frozen=True)
class Group:
    """One that captures, is atomic or has a condition. The regex package reads its `opening`."""

    opening: str
    body: Node


@dataclass(frozen=True)
class Verbatim:
    """What only the regex package can do, such as a backreference, in that package's syntax."""

    text: str


CAPTURE, ATOMIC = "(", "(?>"
NEWLINE = Chars.of("\n")
TEXT_START, TEXT_END = Look(ANY, is_behind=True, is_negated=True), Look(ANY, is_negated=True)
# In Oniguruma, no line starts after a line feed that ends the text.
LINE_START = Choice((TEXT_START, Series((Look(NEWLINE, is_behind=True), Look(ANY)))))
LINE_END = Look(~NEWLINE, is_negated=True)


def boundary(word: Chars, is_negated: bool) -> Node:
    after_word = Series((Look(word, True), Look(word, False, not is_negated)))
    after_other = Series((Look(word, True, True), Look(word, False, is_negated)))
    return Choice((after_word, after_other))


def can_be_empty(node: Node) -> bool:
    match node:
        case Series(items):
            return all(map(can_be_empty, items))
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(body, least):
            return least == 0 or can_be_empty(body)
        case Group(_, body):
            return can_be_empty(body)
    return not isinstance(node, Chars)


def unrolled_size(node: Node, counts_ranges: bool = False) -> int:
    """How many parts it has, once each repeat is written out as often as it must match."""
    match node:
        case Series(items) | Choice(items):
            return 1 + sum(unrolled_size(each, counts_ranges) for each in items)
        case Repeat(body, least):
            return max(least, 1) * unrolled_size(body, counts_ranges)
        case Group(_, body) | Look(body):
            return 1 + unrolled_size(body, counts_ranges)
        case Chars(bounds) if counts_ranges:
            return max(len(bounds) // 2, 1)
    return 1
