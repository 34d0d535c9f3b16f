"""Normalizers change a text before it is split into words."""

from typing import Any

from . import _core, _steps
from ._checks import checked
from ._component import Chain, Component, Custom, component
from ._regex import Regex
from ._steps import Step
from ._strings import NormalizedString, normalizing_hook

__all__ = [
    "NFC",
    "NFD",
    "NFKC",
    "NFKD",
    "NORMALIZERS",
    "BertNormalizer",
    "ByteLevel",
    "Lowercase",
    "Nmt",
    "Normalizer",
    "Precompiled",
    "Prepend",
    "Replace",
    "Sequence",
    "Strip",
    "StripAccents",
    "unicode_normalizer_from_str",
]


class Normalizer(Component):
    """The base of all normalizers."""

    @staticmethod
    def custom(obj: Any) -> "Normalizer":
        """Wrap an object that has a method `normalize(NormalizedString)`."""
        return _Custom(obj)

    def normalize(self, normalized: NormalizedString) -> None:
        normalized._apply(self._steps())

    def normalize_str(self, sequence: str) -> str:
        steps, hooks = self._steps(), list[_steps.Hook]()
        program = _steps.program(steps, hooks)
        origins = NormalizedString(sequence)._origins if hooks else None
        pieces = _core.run_steps(program, tuple(hooks), [(sequence, origins)], sequence, 0)
        return "".join(text for text, _ in pieces)

    def _steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of Normalizer, or Normalizer.custom")


class _Custom(Normalizer, Custom):
    def _steps(self) -> list[Step]:
        return [normalizing_hook(self._inner.normalize)]


class Sequence(Normalizer, Chain[Normalizer]):
    """Apply normalizers in turn."""

    _ITEMS_KEY = "normalizers"

    def __init__(self, normalizers: list[Normalizer]) -> None:
        super().__init__(normalizers)

    def _steps(self) -> list[Step]:
        return [step for each in self for step in each._steps()]


@component
class BertNormalizer(Normalizer):
    """BERT's. By default it strips accents if it lowercases."""

    _OPTIONAL = ("strip_accents",)

    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None
    lowercase: bool = True

    def _steps(self) -> list[Step]:
        strips = self.lowercase if self.strip_accents is None else self.strip_accents
        steps: list[tuple[bool, Step]] = [
            (self.clean_text, ("clean",)),
            (self.handle_chinese_chars, ("pad chinese",)),
            (strips, _steps.normal_form("NFD")),
            (strips, ("remove nonspacing",)),
            (self.lowercase, ("lowercase",)),
        ]
        return [step for is_wanted, step in steps if is_wanted]


class NFD(Normalizer):
    """Canonical decomposition. Like the other normal forms, it follows Unicode 9."""

    def _steps(self) -> list[Step]:
        return [_steps.normal_form("NFD")]


class NFKD(Normalizer):
    """Compatibility decomposition."""

    def _steps(self) -> list[Step]:
        return [_steps.normal_form("NFKD")]


class NFC(Normalizer):
    """Canonical decomposition, then composition."""

    def _steps(self) -> list[Step]:
        return [_steps.normal_form("NFC")]


class NFKC(Normalizer):
    """Compatibility decomposition, then composition."""

    def _steps(self) -> list[Step]:
        return [_steps.normal_form("NFKC")]


class Lowercase(Normalizer):
    """Lowercase each character on its own."""

    def _steps(self) -> list[Step]:
        return [("lowercase",)]


class StripAccents(Normalizer):
    """Remove combining marks. Decompose the text first."""

    def _steps(self) -> list[Step]:
        return [("remove accents",)]


class Nmt(Normalizer):
    """Remove control characters, and turn unusual spaces into plain ones."""

    def _steps(self) -> list[Step]:
        return [("nmt",)]


class ByteLevel(Normalizer):
    """Spell each byte of the text as a visible character."""

    def _steps(self) -> list[Step]:
        return [_steps.SPELL_BYTES]


@component
class Strip(Normalizer):
    """Remove whitespace from the ends."""

    _KEYS = {"left": "strip_left", "right": "strip_right"}  # noqa: RUF012

    left: bool = True
    right: bool = True

    def _steps(self) -> list[Step]:
        return [("strip", self.left, self.right)]


@component
class Prepend(Normalizer):
    """Put a prefix before a text that is not empty."""

    prepend: str = "▁"

    def _steps(self) -> list[Step]:
        return _steps.prepend(self.prepend)


@component
class Replace(Normalizer):
    """Replace each match with `content`, which is taken literally."""

    pattern: str | Regex
    content: str

    def _steps(self) -> list[Step]:
        return [_steps.replace(self.pattern, self.content)]


@component
class Precompiled(Normalizer):
    """Apply the rules of a SentencePiece model."""

    precompiled_charsmap: bytes

    def __post_init__(self) -> None:
        self.normalize_str("")  # The core checks the rules.

    def _steps(self) -> list[Step]:
        return [("precompiled", self.precompiled_charsmap)]


@component
class _SentencePiece(Normalizer):
    """SentencePiece's own, which tokenizer.json can only come close to."""

    _TYPE = "spoke.SentencePiece"

    precompiled_charsmap: bytes
    space: str
    adds_before: bool
    adds_after: bool
    squeezes: bool
    symbols: list[str]

    def _steps(self) -> list[Step]:
        spaces = self.space, self.adds_before, self.adds_after, self.squeezes
        symbols = _steps.program([tuple(self.symbols)], [])
        return [("sentencepiece", self.precompiled_charsmap, *spaces, symbols)]


NORMALIZERS = {"nfc": NFC, "nfd": NFD, "nfkc": NFKC, "nfkd": NFKD}


def unicode_normalizer_from_str(normalizer: str) -> Normalizer:
    """Return the normalizer named "nfc", "nfd", "nfkc" or "nfkd"."""
    if checked(normalizer, str, "normalizer") not in NORMALIZERS:
        known = ", ".join(NORMALIZERS)
        raise ValueError(f"{normalizer} is not a known unicode normalizer: {known}")
    return NORMALIZERS[normalizer]()
