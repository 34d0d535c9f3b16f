"""Pre-tokenizers split a text into the words that the model sees."""

from typing import Annotated, Any

from .._byte_alphabet import ALPHABET
from .._checks import Char, Rule
from ..encoding.layout import Offsets
from ..patterns.regex import Regex
from .base import Chain, Component, Custom, Kinds, component
from .metaspace import MetaspaceSettings
from .steps import (
    NUMERIC,
    PUNCTUATION,
    SCRIPTS,
    SPELL_BYTES,
    WORDS,
    Behavior,
    LengthMatcher,
    MetaspaceStep,
    ScanStep,
    SplitStep,
    Step,
    prepend,
    split_by_pattern,
)
from .strings import PreTokenizedString, splitting_hook


class PreTokenizer(Component):
    """The base of all pre-tokenizers."""

    @staticmethod
    def custom(pretok: Any) -> "PreTokenizer":
        """Wrap an object that has a method `pre_tokenize(PreTokenizedString)`."""
        return _Custom(pretok)

    def pre_tokenize(self, pretok: PreTokenizedString) -> None:
        steps = self.steps()
        pretok.split(lambda _, text: text.parts_after(steps))

    def pre_tokenize_str(self, s: str) -> list[tuple[str, Offsets]]:
        whole = PreTokenizedString(s)
        self.pre_tokenize(whole)
        return [(text, offsets) for text, offsets, _ in whole.get_splits()]

    def steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of PreTokenizer, or PreTokenizer.custom")


class _Custom(PreTokenizer, Custom):
    def pre_tokenize(self, pretok: PreTokenizedString) -> None:
        self._inner.pre_tokenize(pretok)

    def steps(self) -> list[Step]:
        return [splitting_hook(self._inner.pre_tokenize)]


class Sequence(PreTokenizer, Chain[PreTokenizer]):
    """Apply pre-tokenizers in turn."""

    _ITEMS_KEY = "pretokenizers"

    def __init__(self, pretokenizers: list[PreTokenizer]) -> None:
        super().__init__(pretokenizers)

    @classmethod
    def _kinds(cls) -> Kinds[PreTokenizer]:
        return KINDS

    def steps(self) -> list[Step]:
        return [step for each in self for step in each.steps()]


class ByteLevel(PreTokenizer):
    """Split as GPT-2 does, and spell each byte as a visible character."""

    _OPTIONAL = ("use_regex",)

    add_prefix_space: bool = True
    trim_offsets: bool = True
    use_regex: bool = True

    def __init__(
        self,
        add_prefix_space: bool = True,
        trim_offsets: bool = True,
        use_regex: bool = True,
        *,
        type: str | None = None,
    ) -> None:
        self._check_type(type)
        self.add_prefix_space, self.trim_offsets = add_prefix_space, trim_offsets
        self.use_regex = use_regex

    @staticmethod
    def alphabet() -> list[str]:
        return list(ALPHABET)

    def steps(self) -> list[Step]:
        prefix = prepend(" " if self.add_prefix_space else "", always=False)
        return [*prefix, *[ScanStep("gpt2")] * self.use_regex, SPELL_BYTES]


class Metaspace(PreTokenizer, MetaspaceSettings):
    """Show spaces as `replacement`, put one before the text, and split before each."""

    def steps(self) -> list[Step]:
        return [MetaspaceStep(self.replacement, self.prepend_scheme, self.split)]


@component
class Split(PreTokenizer):
    """Split at a pattern's matches, or with `invert` at what lies between them."""

    pattern: str | Regex
    behavior: Behavior
    invert: bool = False

    def steps(self) -> list[Step]:
        return [split_by_pattern(self.pattern, self.behavior, invert=self.invert)]


class BertPreTokenizer(PreTokenizer):
    """Split at whitespace, and make each punctuation character a word."""

    def steps(self) -> list[Step]:
        return [ScanStep("bert")]


class WhitespaceSplit(PreTokenizer):
    """Split at whitespace."""

    def steps(self) -> list[Step]:
        return [ScanStep("whitespace")]


class Whitespace(PreTokenizer):
    r"""Keep the matches of `\w+|[^\w\s]+`."""

    def steps(self) -> list[Step]:
        return [SplitStep(WORDS, "removed", invert=True)]


class UnicodeScripts(PreTokenizer):
    """Split where the script changes. Han, Hiragana and Katakana count as one."""

    def steps(self) -> list[Step]:
        return [SplitStep(SCRIPTS, "removed", invert=True)]


@component
class CharDelimiterSplit(PreTokenizer):
    """Split at one character, which is removed."""

    delimiter: Char

    def steps(self) -> list[Step]:
        return [split_by_pattern(self.delimiter, "removed")]


@component
class Digits(PreTokenizer):
    """Split numbers off, whole or digit by digit."""

    individual_digits: bool = False

    def steps(self) -> list[Step]:
        return [SplitStep(NUMERIC, "isolated" if self.individual_digits else "contiguous")]


@component
class Punctuation(PreTokenizer):
    """Split at each punctuation character."""

    _OPTIONAL = ("behavior",)

    behavior: Behavior = "isolated"

    def steps(self) -> list[Step]:
        return [SplitStep(PUNCTUATION, self.behavior)]


@component
class FixedLength(PreTokenizer):
    """Split into runs of `length` characters."""

    _OPTIONAL = ("length",)

    length: Annotated[int, Rule(lambda length: 0 < length < 2**64, "at least 1")] = 5

    def steps(self) -> list[Step]:
        return [SplitStep(LengthMatcher(self.length), "isolated")]


KINDS = Kinds(
    PreTokenizer,
    Sequence,
    ByteLevel,
    Metaspace,
    Split,
    BertPreTokenizer,
    WhitespaceSplit,
    Whitespace,
    UnicodeScripts,
    CharDelimiterSplit,
    Digits,
    Punctuation,
    FixedLength,
)
