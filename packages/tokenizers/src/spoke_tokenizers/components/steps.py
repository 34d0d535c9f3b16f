"""The core's steps, which every normalizer, pre-tokenizer and decoder is a list of.

A step is packed as its name and then its fields, in the order in which core/text/steps.cpp,
core/text/matcher.cpp and core/decoder.cpp read them.
"""

import typing
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from .._fields import Field, pack
from ..patterns.known import SCANNERS, SPACES
from ..patterns.regex import Regex, compiled
from ..patterns.table import Table

Hook = Callable[..., object]
# In the order of `Behavior` in core/text/split.cpp.
Behavior = Literal["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]


class Step:
    NAME: ClassVar[str]

    def fields(self) -> Iterator[Field | Hook]:
        yield self.NAME
        for value in vars(self).values():
            yield from value.fields() if isinstance(value, Step) else [value]


@dataclass(frozen=True)
class Plain(Step):
    """A step, or a matcher, that has no settings."""

    name: str

    def fields(self) -> Iterator[Field]:
        yield self.name


CLEAN, LOWERCASE, NMT = Plain("clean"), Plain("lowercase"), Plain("nmt")
PAD_CHINESE, SPELL_BYTES = Plain("pad chinese"), Plain("spell bytes")
REMOVE_ACCENTS, REMOVE_NONSPACING = Plain("remove accents"), Plain("remove nonspacing")
NUMERIC, PUNCTUATION, SCRIPTS = Plain("numeric"), Plain("punctuation"), Plain("scripts")
SPACE_RUNS, WORDS = Plain("spaces"), Plain("words")


@dataclass(frozen=True)
class HookStep(Step):
    """A step, or a matcher, that calls Python."""

    NAME = "hook"
    function: Hook


@dataclass(frozen=True)
class LiteralMatcher(Step):
    NAME = "literal"
    text: str


@dataclass(frozen=True)
class LengthMatcher(Step):
    NAME = "length"
    length: int


@dataclass(frozen=True)
class TableMatcher(Step):
    table: Table

    def fields(self) -> Iterator[Field]:
        yield from ("table", self.table.row)


Matcher = Plain | HookStep | LiteralMatcher | LengthMatcher | TableMatcher


@dataclass(frozen=True)
class ReplaceStep(Step):
    NAME = "replace"
    content: str
    matcher: Matcher


@dataclass(frozen=True)
class SplitStep(Step):
    matcher: Matcher
    behavior: Behavior
    invert: bool = False

    def fields(self) -> Iterator[Field | Hook]:
        yield from ("split", typing.get_args(Behavior).index(self.behavior), self.invert)
        yield from self.matcher.fields()


@dataclass(frozen=True)
class ScanStep(Step):
    """`options` are the `PatternOptions` of core/scan/patterns.hpp."""

    scanner: str
    options: tuple[int, ...] = ()

    def fields(self) -> Iterator[Field]:
        yield from ("scan", self.scanner)
        yield from self.options


@dataclass(frozen=True)
class StripStep(Step):
    NAME = "strip"
    left: bool
    right: bool


@dataclass(frozen=True)
class PrependStep(Step):
    """Unless `always`, a text that starts with the prefix stays as it is."""

    NAME = "prepend"
    prefix: str
    always: bool = True


@dataclass(frozen=True)
class NormalFormStep(Step):
    NAME = "normal form"
    composed: bool
    compatible: bool


@dataclass(frozen=True)
class MetaspaceStep(Step):
    NAME = "metaspace"
    symbol: str
    scheme: str
    splits: bool


@dataclass(frozen=True)
class PrecompiledStep(Step):
    NAME = "precompiled"
    charsmap: bytes


@dataclass(frozen=True)
class SentencePieceStep(Step):
    NAME = "sentencepiece"
    charsmap: bytes
    space: str
    adds_before: bool
    adds_after: bool
    squeezes: bool
    # A row of the user-defined symbols.
    symbols: bytes


def program(steps: Iterable[Step], hooks: list[Hook]) -> bytes:
    """Pack steps. Each function goes to `hooks`, and its index takes its place."""
    fields: list[Field] = []
    for step in steps:
        for field in step.fields():
            fields.append(len(hooks) if callable(field) else field)
            if callable(field):
                hooks.append(field)
    return pack(*fields)


def matcher(pattern: str | Regex) -> Matcher:
    if isinstance(pattern, str) and pattern:
        return LiteralMatcher(pattern)
    text = pattern if isinstance(pattern, str) else pattern.pattern
    if text == SPACES:
        return SPACE_RUNS
    engine = compiled(text)
    return TableMatcher(engine) if isinstance(engine, Table) else HookStep(engine)


def split_by_pattern(pattern: str | Regex, behavior: Behavior, *, invert: bool = False) -> Step:
    keeps_matches = behavior == "isolated" or (behavior == "removed" and invert)
    if isinstance(pattern, Regex) and pattern.pattern in SCANNERS and keeps_matches:
        return ScanStep(*SCANNERS[pattern.pattern])
    return SplitStep(matcher(pattern), behavior, invert)


def prepend(prefix: str, *, always: bool = True) -> list[Step]:
    return [PrependStep(prefix, always)] if prefix else []
