"""A pattern as a table of states. core/text/pattern_table.cpp runs it.

A state is the instructions that are still alive, best first, and what they ask about the character
before. A cell says whether a match ends before its character, so a look at that one is free.
"""

import bisect
import functools
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._byte_alphabet import ALPHABET
from .._fields import pack
from .classes import END, Chars
from .program import MATCH, Consume, Fork, NoTable, Peek, Program
from .tree import Node

MOST_CLASSES = 255
MOST_CELLS = 250_000
# The instructions that may be visited while a table is made, which bounds the time.
MOST_VISITS = 1_000_000
DEAD = 0

_State = tuple[tuple[int, ...], int]


@dataclass(frozen=True)
class Table:
    """A row has a cell for each class of characters, and a last one for an end of the text."""

    # The first code point of each run of one class, and that class.
    run_starts: tuple[int, ...]
    run_classes: bytes
    # The first state, by the class of the character before.
    starts: tuple[int, ...]
    targets: tuple[tuple[int, ...], ...]
    matches: tuple[bytes, ...]
    # Each byte of the text is a character.
    reads_bytes: bool = False

    @property
    def edge(self) -> int:
        return len(self.starts) - 1

    def class_of(self, character: str) -> int:
        return self.run_classes[bisect.bisect(self.run_starts, ord(character)) - 1]

    def classes_in(self, chars: Chars) -> set[int]:
        find = functools.partial(bisect.bisect, self.run_starts)
        runs = (self.run_classes[find(a) - 1 : find(b - 1)] for a, b in chars.ranges())
        return set(b"".join(runs))

    def over_bytes(self) -> "Table":
        """Return the table that does to bytes what this one does to their spelling."""
        classes = bytes(map(self.class_of, ALPHABET))
        return replace(self, run_starts=tuple(range(256)), run_classes=classes, reads_bytes=True)

    @functools.cached_property
    def row(self) -> bytes:
        targets = [target for cells in self.targets for target in cells]
        numbers = (array("I", each).tobytes() for each in (self.run_starts, self.starts, targets))
        return pack(*numbers, self.run_classes, b"".join(self.matches), self.reads_bytes)


def tabulate(node: Node) -> Table | None:
    try:
        return _Builder(Program(node)).table()
    except (NoTable, RecursionError):
        return None


class _Builder:
    def __init__(self, program: Program) -> None:
        self._program, self._visits = program, 0
        looks = {
            each.chars for each in program.instructions if isinstance(each, Peek) and each.is_behind
        }
        self._remembered = sum(looks)
        self._states: list[_State] = [((), 0)]
        self._numbers: dict[_State, int] = {}

    def table(self) -> Table:
        run_starts, run_sets = zip(*self._runs(), strict=True)
        classes = {sets: number for number, sets in enumerate(dict.fromkeys(run_sets))}
        if len(classes) > MOST_CLASSES:
            raise NoTable
        # An end of the text is in no set.
        columns = [*classes, 0]
        starts = tuple(self._number((self._program.start,), sets) for sets in columns)
        targets, matches = [], []
        for state in self._states:  # It grows meanwhile.
            if len(self._states) * len(columns) > MOST_CELLS:
                raise NoTable
            cells = [self._step(state, sets) for sets in columns]
            targets.append(tuple(target for target, _ in cells))
            matches.append(bytes(is_match for _, is_match in cells))
        run_classes = bytes(map(classes.__getitem__, run_sets))
        return Table(run_starts, run_classes, starts, tuple(targets), tuple(matches))

    def _runs(self) -> Iterator[tuple[int, int]]:
        """Yield each code point at which some set begins or ends, and the sets that it is in."""
        changes = defaultdict(int, {0: 0})
        for chars, bit in self._program.bits.items():
            for bound in chars.bounds:
                changes[bound] ^= bit
        sets = 0
        for code in sorted(changes.keys() - {END}):
            sets ^= changes[code]
            yield code, sets

    def _number(self, alive: tuple[int, ...], sets: int) -> int:
        if not alive:
            return DEAD
        state = alive, sets & self._remembered
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
        return self._numbers[state]

    def _step(self, state: _State, sets: int) -> tuple[int, bool]:
        """Return the state after a character that is in these sets, and if a match ends first."""
        alive, before = state
        waiting, seen, after = list(reversed(alive)), set[int](), dict[int, None]()
        # A match drops all that it is preferred to.
        while waiting and waiting[-1] != MATCH:
            self._visits += 1
            if (index := waiting.pop()) in seen:
                continue
            seen.add(index)
            each = self._program.instructions[index]
            if isinstance(each, Fork):
                waiting += reversed(each.ways)
            elif isinstance(each, Consume):
                if each.chars & sets:
                    after[each.then] = None
            elif bool(each.chars & (before if each.is_behind else sets)) != each.is_negated:
                waiting.append(each.then)
        self._visits += len(waiting)
        if self._visits > MOST_VISITS:
            raise NoTable
        return self._number(tuple(after), sets), bool(waiting)
