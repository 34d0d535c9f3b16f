"""A pattern as a graph of instructions, in which the order of a fork's ways is their priority."""

from dataclasses import dataclass, replace

from .classes import Chars
from .tree import ATOMIC, CAPTURE, Choice, Group, Look, Node, Repeat, Series, can_be_empty

MOST_INSTRUCTIONS = 20_000
MATCH = 0


class NoTable(Exception):
    """A table cannot express the pattern, or would be too large."""


@dataclass(frozen=True)
class Consume:
    """`chars` is the bit of one of the program's sets, as in `Peek`."""

    chars: int
    then: int


@dataclass(frozen=True)
class Peek:
    chars: int
    is_behind: bool
    is_negated: bool
    then: int


@dataclass(frozen=True)
class Fork:
    ways: tuple[int, ...]


class Program:
    """No instruction leads back to `start`. The one at MATCH ends a match."""

    def __init__(self, node: Node) -> None:
        self.instructions: list[Consume | Peek | Fork] = [Fork(())]
        self.bits: dict[Chars, int] = {}
        self.start = self._add(Fork((self._emit(node, MATCH),)))

    def _add(self, instruction: Consume | Peek | Fork) -> int:
        if len(self.instructions) == MOST_INSTRUCTIONS:
            raise NoTable
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def _bit(self, chars: Chars) -> int:
        return self.bits.setdefault(chars, 1 << len(self.bits))

    def _emit(self, node: Node, then: int) -> int:
        """Return the instruction that matches the node, and goes on to `then`."""
        match node:
            case Chars():
                return self._add(Consume(self._bit(node), then))
            case Series(items):
                for item in reversed(items):
                    then = self._emit(item, then)
                return then
            case Choice(items):
                return self._add(Fork(tuple(self._emit(item, then) for item in items)))
            case Repeat():
                return self._repeat(node, then)
            case Look(Chars() as chars, is_behind, is_negated):
                return self._add(Peek(self._bit(chars), is_behind, is_negated, then))
            case Look():
                return self._emit(_simpler_looks(node), then)
            case Group(opening, body) if opening == CAPTURE:
                return self._emit(body, then)
            case Group(opening, Repeat(Chars() as chars, least, most, False)) if opening == ATOMIC:
                # It stops at its limit, or else only where the characters do.
                shorter = Series((Repeat(chars, least, most), Look(chars, is_negated=True)))
                full = () if most is None else (Repeat(chars, most, most),)
                return self._emit(Choice((*full, shorter)), then)
        raise NoTable

    def _repeat(self, repeat: Repeat, then: int) -> int:
        def fork(again: int) -> Fork:
            return Fork((then, again) if repeat.is_lazy else (again, then))

        # Oniguruma leaves a loop after an empty turn, which depends on more than the state.
        if repeat.most not in (0, 1) and can_be_empty(repeat.body):
            raise NoTable
        entry = then
        if repeat.most is None:
            entry = self._add(Fork(()))
            self.instructions[entry] = fork(self._emit(repeat.body, entry))
        for _ in range((repeat.most or repeat.least) - repeat.least):
            entry = self._add(fork(self._emit(repeat.body, entry)))
        for _ in range(repeat.least):
            entry = self._emit(repeat.body, entry)
        return entry


def _simpler_looks(look: Look) -> Node:
    match look.body:
        case Choice(items):
            looks = tuple(replace(look, body=item) for item in items)
            return Series(looks) if look.is_negated else Choice(looks)
        case Series(items) if all(isinstance(item, Look) for item in items):
            looks = tuple(replace(look, body=item) for item in items)
            return Choice(looks) if look.is_negated else Series(looks)
        case Look() as inner:
            return replace(inner, is_negated=inner.is_negated != look.is_negated)
        case Group(opening, body) if opening == CAPTURE:
            return replace(look, body=body)
    raise NoTable
