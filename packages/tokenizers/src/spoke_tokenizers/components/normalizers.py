"""Normalizers change a text before it is split into words."""

from typing import Any

from .. import _core
from .._checks import checked
from .._fields import pack
from ..patterns.regex import Regex
from .base import Chain, Component, Custom, Kinds, component
from .steps import (
    CLEAN,
    LOWERCASE,
    NMT,
    PAD_CHINESE,
    REMOVE_ACCENTS,
    REMOVE_NONSPACING,
    SPELL_BYTES,
    Hook,
    NormalFormStep,
    PrecompiledStep,
    ReplaceStep,
    SentencePieceStep,
    Step,
    StripStep,
    matcher,
    prepend,
    program,
)
from .strings import NormalizedString, normalizing_hook, own_origins


class Normalizer(Component):
    """The base of all normalizers."""

    @staticmethod
    def custom(obj: Any) -> "Normalizer":
        """Wrap an object that has a method `normalize(NormalizedString)`."""
        return _Custom(obj)

    def normalize(self, normalized: NormalizedString) -> None:
        normalized.apply(self.steps())

    def normalize_str(self, sequence: str) -> str:
        hooks: list[Hook] = []
        row = program(self.steps(), hooks)
        origins = own_origins(sequence) if hooks else None
        pieces = _core.run_steps(row, tuple(hooks), [(sequence, origins)], sequence, 0)
        return "".join(text for text, _ in pieces)

    def steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of Normalizer, or Normalizer.custom")


class _Custom(Normalizer, Custom):
    def steps(self) -> list[Step]:
        return [normalizing_hook(self._inner.normalize)]


class Sequence(Normalizer, Chain[Normalizer]):
    """Apply normalizers in turn."""

    _ITEMS_KEY = "normalizers"

    def __init__(self, normalizers: list[Normalizer]) -> None:
        super().__init__(normalizers)

    @classmethod
    def _kinds(cls) -> Kinds[Normalizer]:
        return KINDS

    def steps(self) -> list[Step]:
        return [step for each in self for step in each.steps()]


@component
class BertNormalizer(Normalizer):
    """BERT's. By default it strips accents if it lowercases."""

    _OPTIONAL = ("strip_accents",)

    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None
    lowercase: bool = True

    def steps(self) -> list[Step]:
        strips = self.lowercase if self.strip_accents is None else self.strip_accents
        steps: list[tuple[bool, Step]] = [
            (self.clean_text, CLEAN),
            (self.handle_chinese_chars, PAD_CHINESE),
            (strips, NormalFormStep(composed=False, compatible=False)),
            (strips, REMOVE_NONSPACING),
            (self.lowercase, LOWERCASE),
        ]
        return [step for is_wanted, step in steps if is_wanted]


class NFD(Normalizer):
    """Canonical decomposition. Like the other normal forms, it follows Unicode 9."""

    def steps(self) -> list[Step]:
        return [NormalFormStep(composed=False, compatible=False)]


class NFKD(Normalizer):
    """Compatibility decomposition."""

    def steps(self) -> list[Step]:
        return [NormalFormStep(composed=False, compatible=True)]


class NFC(Normalizer):
    """Canonical decomposition, then composition."""

    def steps(self) -> list[Step]:
        return [NormalFormStep(composed=True, compatible=False)]


class NFKC(Normalizer):
    """Compatibility decomposition, then composition."""

    def steps(self) -> list[Step]:
        return [NormalFormStep(composed=True, compatible=True)]


class Lowercase(Normalizer):
    """Lowercase each character on its own."""

    def steps(self) -> list[Step]:
        return [LOWERCASE]


class StripAccents(Normalizer):
    """Remove combining marks. Decompose the text first."""

    def steps(self) -> list[Step]:
        return [REMOVE_ACCENTS]


class Nmt(Normalizer):
    """Remove control characters, and turn unusual spaces into plain ones."""

    def steps(self) -> list[Step]:
        return [NMT]


class ByteLevel(Normalizer):
    """Spell each byte of the text as a visible character."""

    def steps(self) -> list[Step]:
        return [SPELL_BYTES]


@component
class Strip(Normalizer):
    """Remove whitespace from the ends."""

    _KEYS = {"left": "strip_left", "right": "strip_right"}  # noqa: RUF012

    left: bool = True
    right: bool = True

    def steps(self) -> list[Step]:
        return [StripStep(self.left, self.right)]


@component
class Prepend(Normalizer):
    """Put a prefix before a text that is not empty."""

    prepend: str = "▁"

    def steps(self) -> list[Step]:
        return prepend(self.prepend)


@component
class Replace(Normalizer):
    """Replace each match with `content`, which is taken literally."""

    pattern: str | Regex
    content: str

    def steps(self) -> list[Step]:
        return [ReplaceStep(self.content, matcher(self.pattern))]


@component
class Precompiled(Normalizer):
    """Apply the rules of a SentencePiece model."""

    precompiled_charsmap: bytes

    def __post_init__(self) -> None:
        self.normalize_str("")  # The core checks the rules.

    def steps(self) -> list[Step]:
        return [PrecompiledStep(self.precompiled_charsmap)]


@component
class SentencePiece(Normalizer):
    """SentencePiece's own, which tokenizer.json can only come close to."""

    _TYPE = "spoke.SentencePiece"

    precompiled_charsmap: bytes
    space: str
    adds_before: bool
    adds_after: bool
    squeezes: bool
    symbols: list[str]

    def steps(self) -> list[Step]:
        spaces = self.space, self.adds_before, self.adds_after, self.squeezes
        symbols = pack(*self.symbols)
        return [SentencePieceStep(self.precompiled_charsmap, *spaces, symbols)]


NORMALIZERS = {"nfc": NFC, "nfd": NFD, "nfkc": NFKC, "nfkd": NFKD}


def unicode_normalizer_from_str(normalizer: str) -> Normalizer:
    """Return the normalizer named "nfc", "nfd", "nfkc" or "nfkd"."""
    if checked(normalizer, str, "normalizer") not in NORMALIZERS:
        known = ", ".join(NORMALIZERS)
        raise ValueError(f"{normalizer} is not a known unicode normalizer: {known}")
    return NORMALIZERS[normalizer]()


KINDS = Kinds(
    Normalizer,
    Sequence,
    BertNormalizer,
    NFD,
    NFKD,
    NFC,
    NFKC,
    Lowercase,
    StripAccents,
    Nmt,
    ByteLevel,
    Strip,
    Prepend,
    Replace,
    Precompiled,
    SentencePiece,
)
