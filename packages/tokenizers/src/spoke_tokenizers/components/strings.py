"""Text that knows where each of its characters came from, for components written in Python."""

import builtins
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from .. import _core
from .._checks import checked
from ..encoding.encoding import Encoding
from ..encoding.layout import Details, Layout, Offsets, Source
from ..patterns.regex import Regex
from .steps import (
    LOWERCASE,
    Behavior,
    Hook,
    HookStep,
    NormalFormStep,
    ReplaceStep,
    Step,
    StripStep,
    matcher,
    prepend,
    program,
    split_by_pattern,
)

Piece = tuple[str, list[Offsets]]
_Range = int | tuple[int, int] | slice


@dataclasses.dataclass(frozen=True)
class Token:
    """A model's token. `offsets` counts the bytes of the word that it was cut from."""

    id: int
    value: str
    offsets: Offsets

    def as_tuple(self) -> tuple[int, str, Offsets]:
        return self.id, self.value, self.offsets


class NormalizedString:
    """A text that is being changed in place, and the original that it stays aligned with."""

    def __init__(self, sequence: str) -> None:
        self._text: str = checked(sequence, str, "sequence")
        self._origins = own_origins(sequence)
        # Origins count from the start of an input, of which this is the part from `_input_start`.
        self._input, self._input_start = sequence, 0
        self._span = 0, len(sequence)

    @property
    def normalized(self) -> str:
        return self._text

    @property
    def original(self) -> str:
        start, end = self._span
        return self._input[start - self._input_start : end - self._input_start]

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f'NormalizedString(original="{self.original}", normalized="{self._text}")'

    def __getitem__(self, range: _Range) -> "NormalizedString | None":
        return self.slice(range)

    def nfd(self) -> None:
        self.apply([NormalFormStep(composed=False, compatible=False)])

    def nfkd(self) -> None:
        self.apply([NormalFormStep(composed=False, compatible=True)])

    def nfc(self) -> None:
        self.apply([NormalFormStep(composed=True, compatible=False)])

    def nfkc(self) -> None:
        self.apply([NormalFormStep(composed=True, compatible=True)])

    def lowercase(self) -> None:
        self.apply([LOWERCASE])

    def uppercase(self) -> None:
        self._replace_each([character.upper() for character in self._text])

    def prepend(self, s: str) -> None:
        self.apply(prepend(s))

    def append(self, s: str) -> None:
        self._origins += (self._origins[-1:] or [(self._span[0], self._span[0])]) * len(s)
        self._text += s

    def lstrip(self) -> None:
        self.apply([StripStep(True, False)])

    def rstrip(self) -> None:
        self.apply([StripStep(False, True)])

    def strip(self) -> None:
        self.apply([StripStep(True, True)])

    def clear(self) -> None:
        self._text, self._origins = "", []

    def replace(self, pattern: str | Regex, content: str) -> None:
        if pattern != "":
            self.apply([ReplaceStep(content, matcher(checked(pattern, str | Regex, "pattern")))])

    def filter(self, func: Callable[[str], bool]) -> None:
        """Keep the characters for which `func` is true."""
        self._replace_each([character if func(character) else "" for character in self._text])

    def map(self, func: Callable[[str], str]) -> None:
        """Replace each character by the first that `func` returns for it."""
        self._replace_each([func(character)[0] for character in self._text])

    def for_each(self, func: Callable[[str], object]) -> None:
        for character in self._text:
            func(character)

    def slice(self, range: _Range) -> "NormalizedString | None":
        """Return these characters of the normalized text, or None if it has none of them."""
        if isinstance(range, int):
            range = builtins.slice(range, range + 1 or None)
        chosen = builtins.slice(*range) if isinstance(range, tuple) else range
        text = self._text[chosen]
        is_at_start = chosen.stop == 0 and not chosen.start
        return self._part((text, self._origins[chosen])) if text or is_at_start else None

    def split(self, pattern: str | Regex, behavior: Behavior) -> "list[NormalizedString]":
        pattern = checked(pattern, str | Regex, "pattern")
        step = split_by_pattern(pattern, checked(behavior, Behavior, "behavior"))
        return self.parts_after([step] if pattern else [])

    def parts_after(self, steps: Iterable[Step]) -> "list[NormalizedString]":
        return [self._part(piece) for piece in self._run(steps)]

    def _replace_each(self, replacements: list[str]) -> None:
        pairs = zip(replacements, self._origins, strict=True)
        self._origins = [origin for replacement, origin in pairs for _ in replacement]
        self._text = "".join(replacements)

    def _run(self, steps: Iterable[Step]) -> list[Piece]:
        hooks: list[Hook] = []
        row, whole = program(steps, hooks), [(self._text, self._origins)]
        return _core.run_steps(row, tuple(hooks), whole, self._input, self._input_start)

    def apply(self, steps: Iterable[Step]) -> None:
        [(self._text, self._origins)] = self._run(steps) or [("", [])]

    def _part(self, piece: Piece) -> "NormalizedString":
        return part_of(self._input, self._input_start, piece)


class PreTokenizedString:
    """A text that is being split into words, each a `NormalizedString`."""

    def __init__(self, s: str) -> None:
        self._splits: list[tuple[NormalizedString, list[Token] | None]] = [
            (NormalizedString(s), None)
        ]

    def split(self, func: Callable[[int, NormalizedString], Iterable[NormalizedString]]) -> None:
        """Replace each split that has no tokens yet by what `func(index, split)` returns."""
        splits: list[tuple[NormalizedString, list[Token] | None]] = []
        for index, (text, tokens) in enumerate(self._splits):
            parts = list(func(index, text)) if tokens is None else [text]
            parts = checked(parts, list[NormalizedString], "the result of a split")
            splits += ((part, tokens) for part in parts if part.normalized)
        self._splits = splits

    def normalize(self, func: Callable[[NormalizedString], object]) -> None:
        for text, tokens in self._splits:
            if tokens is None:
                func(text)

    def tokenize(self, func: Callable[[str], list[Token]]) -> None:
        self._splits = [
            (text, list(func(text.normalized)) if tokens is None else tokens)
            for text, tokens in self._splits
        ]

    def get_splits(
        self,
        offset_referential: Literal["original", "normalized"] = "original",
        offset_type: Literal["char", "byte"] = "char",
    ) -> list[tuple[str, Offsets, list[Token] | None]]:
        checked(offset_referential, Literal["original", "normalized"], "offset_referential")
        in_bytes = checked(offset_type, Literal["char", "byte"], "offset_type") == "byte"
        texts = [text for text, _ in self._splits]
        spans = [text._span for text in texts]
        if offset_referential == "normalized":
            sizes = (len(each._text.encode() if in_bytes else each._text) for each in texts)
            spans = list(itertools.pairwise(itertools.accumulate(sizes, initial=0)))
        elif in_bytes and texts:
            start, sizes = texts[0]._input_start, (len(each.encode()) for each in texts[0]._input)
            places = list(itertools.accumulate(sizes, initial=start))
            spans = [(places[begin - start], places[end - start]) for begin, end in spans]
        splits = zip(self._splits, spans, strict=True)
        return [(text.normalized, span, tokens) for (text, tokens), span in splits]

    def to_encoding(self, type_id: int = 0, word_idx: int | None = None) -> Encoding:
        ids, details = [], Details([], [], [])
        for word, (text, tokens) in enumerate(self._splits):
            if tokens is None:
                raise ValueError("a split has no tokens: call `tokenize` first")
            pairs = zip(text.normalized, text._origins, strict=True)
            origins = [origin for character, origin in pairs for _ in character.encode()]
            for token in tokens:
                covered = origins[slice(*token.offsets)]
                ids.append(token.id)
                details.tokens.append(token.value)
                details.offsets.append(_spanning(covered) if covered else token.offsets)
                details.words.append(word if word_idx is None else word_idx)
        return Encoding.of(Layout.of(Source(ids, lambda: details), type_id))


def own_origins(text: str) -> list[Offsets]:
    return list(itertools.pairwise(range(len(text) + 1)))


def part_of(input: str, input_start: int, piece: Piece) -> NormalizedString:
    part = NormalizedString("")
    part._text, part._origins = piece
    part._input, part._input_start = input, input_start
    part._span = _spanning(part._origins) if part._origins else (input_start, input_start)
    return part


def normalizing_hook(normalize: Callable[[NormalizedString], object]) -> Step:
    def hook(pieces: list[Piece], input: str, input_start: int) -> list[Piece]:
        texts = [part_of(input, input_start, piece) for piece in pieces]
        for text in texts:
            text._span = input_start, input_start + len(input)
            normalize(text)
        return [(text._text, text._origins) for text in texts]

    return HookStep(hook)


def splitting_hook(pre_tokenize: Callable[[PreTokenizedString], object]) -> Step:
    def hook(pieces: list[Piece], input: str, input_start: int) -> list[Piece]:
        whole = PreTokenizedString("")
        whole._splits = [(part_of(input, input_start, piece), None) for piece in pieces]
        pre_tokenize(whole)
        return [(text._text, text._origins) for text, _ in whole._splits]

    return HookStep(hook)


def _spanning(origins: Sequence[Offsets]) -> Offsets:
    return origins[0][0], origins[-1][1]
