"""Pre-tokenizers split a text into the words that the model sees."""

from typing import Annotated, Any

from . import _steps
from ._byte_alphabet import ALPHABET
from ._checks import Char, Rule
from ._component import Chain, Component, Custom, component
from ._layout import Offsets
from ._metaspace import MetaspaceSettings
from ._regex import Regex
from ._steps import Behavior, Step
from ._strings import PreTokenizedString, splitting_hook

__all__ = [
    "BertPreTokenizer",
    "ByteLevel",
    "CharDelimiterSplit",
    "Digits",
    "FixedLength",
    "Metaspace",
    "PreTokenizer",
    "Punctuation",
    "Sequence",
    "Split",
    "UnicodeScripts",
    "Whitespace",
    "WhitespaceSplit",
]


class PreTokenizer(Component):
    """The base of all pre-tokenizers."""

    @staticmethod
    def custom(pretok: Any) -> "PreTokenizer":
        """Wrap an object that has a method `pre_tokenize(PreTokenizedString)`."""
        return _Custom(pretok)

    def pre_tokenize(self, pretok: PreTokenizedString) -> None:
        steps = self._steps()
        pretok.split(lambda _, text: map(text._part, text._run(steps)))

    def pre_tokenize_str(self, s: str) -> list[tuple[str, Offsets]]:
        whole = PreTokenizedString(s)
        self.pre_tokenize(whole)
        return [(text, offsets) for text, offsets, _ in whole.get_splits()]

    def _steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of PreTokenizer, or PreTokenizer.custom")


class _Custom(PreTokenizer, Custom):
    def pre_tokenize(self, pretok: PreTokenizedString) -> None:
        self._inner.pre_tokenize(pretok)

    def _steps(self) -> list[Step]:
        return [splitting_hook(self._inner.pre_tokenize)]


class Sequence(PreTokenizer, Chain[PreTokenizer]):
    """Apply pre-tokenizers in turn."""

    _ITEMS_KEY = "pretokenizers"

    def __init__(self, pretokenizers: list[PreTokenizer]) -> None:
        super().__init__(pretokenizers)

    def _steps(self) -> list[Step]:
        return [step for each in self for step in each._steps()]


@component
class ByteLevel(PreTokenizer):
    """Split as GPT-2 does, and spell each byte as a visible character."""

    _OPTIONAL = ("use_regex",)

    add_prefix_space: bool = True
    trim_offsets: bool = True
    use_regex: bool = True

    @staticmethod
    def alphabet() -> list[str]:
        return list(ALPHABET)

    def _steps(self) -> list[Step]:
        prefix = _steps.prepend(" " if self.add_prefix_space else "", always=False)
        return [*prefix, *[("scan", "gpt2")] * self.use_regex, _steps.SPELL_BYTES]


class Metaspace(PreTokenizer, MetaspaceSettings):
    """Show spaces as `replacement`, put one before the text, and split before each."""

    def _steps(self) -> list[Step]:
        return [("metaspace", self.replacement, self.prepend_scheme, self.split)]


@component
class Split(PreTokenizer):
    """Split at a pattern's matches, or with `invert` at what lies between them."""

    pattern: str | Regex
    behavior: Behavior
    invert: bool = False

    def _steps(self) -> list[Step]:
        return [_steps.split_by_pattern(self.pattern, self.behavior, invert=self.invert)]


class BertPreTokenizer(PreTokenizer):
    """Split at whitespace, and make each punctuation character a word."""

    def _steps(self) -> list[Step]:
        return [("scan", "bert")]


class WhitespaceSplit(PreTokenizer):
    """Split at whitespace."""

    def _steps(self) -> list[Step]:
        return [("scan", "whitespace")]


class Whitespace(PreTokenizer):
    r"""Keep the matches of `\w+|[^\w\s]+`."""

    def _steps(self) -> list[Step]:
        return [_steps.split(("words",), "removed", invert=True)]


class UnicodeScripts(PreTokenizer):
    """Split where the script changes. Han, Hiragana and Katakana count as one."""

    def _steps(self) -> list[Step]:
        return [_steps.split(("scripts",), "removed", invert=True)]


@component
class CharDelimiterSplit(PreTokenizer):
    """Split at one character, which is removed."""

    delimiter: Char

    def _steps(self) -> list[Step]:
        return [_steps.split_by_pattern(self.delimiter, "removed")]


@component
class Digits(PreTokenizer):
    """Split numbers off, whole or digit by digit."""

    individual_digits: bool = False

    def _steps(self) -> list[Step]:
        return [_steps.split(("numeric",), "isolated" if self.individual_digits else "contiguous")]


@component
class Punctuation(PreTokenizer):
    """Split at each punctuation character."""

    _OPTIONAL = ("behavior",)

    behavior: Behavior = "isolated"

    def _steps(self) -> list[Step]:
        return [_steps.split(("punctuation",), self.behavior)]


@component
class FixedLength(PreTokenizer):
    """Split into runs of `length` characters."""

    _OPTIONAL = ("length",)

    length: Annotated[int, Rule(lambda length: 0 < length < 2**64, "at least 1")] = 5

    def _steps(self) -> list[Step]:
        return [_steps.split(("length", self.length), "isolated")]
