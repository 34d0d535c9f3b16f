"""Decoders turn tokens back into text."""

from collections.abc import Iterable
from typing import Any, Self

from .. import _core
from .._checks import Char, Count, Json
from ..patterns.regex import Regex
from .base import Chain, Component, Custom, Kinds, component
from .decoder_steps import (
    BYTE_FALLBACK,
    FUSE,
    UNSPELL_BYTES,
    CtcStep,
    JoinPiecesStep,
    RestoreSpacesStep,
    StripEndsStep,
    SuffixStep,
    WordPieceStep,
)
from .metaspace import MetaspaceSettings
from .steps import (
    Hook,
    HookStep,
    ReplaceStep,
    Step,
    matcher,
    program,
)


class Decoder(Component):
    """The base of all decoders."""

    @staticmethod
    def custom(decoder: Any) -> "Decoder":
        """Wrap an object that has a method `decode_chain(tokens)`, or else `decode(tokens)`."""
        return _Custom(decoder)

    def decode(self, tokens: Iterable[str]) -> str:
        hooks: list[Hook] = []
        row = program(self.steps(), hooks)
        return _core.run_decoder(row, tuple(hooks), tokens)

    def steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of Decoder, or Decoder.custom")


class _Custom(Decoder, Custom):
    def steps(self) -> list[Step]:
        inner = self._inner
        return [HookStep(getattr(inner, "decode_chain", lambda tokens: [inner.decode(tokens)]))]


class Sequence(Decoder, Chain[Decoder]):
    """Apply decoders in turn."""

    _ITEMS_KEY = "decoders"

    def __init__(self, decoders: list[Decoder]) -> None:
        super().__init__(decoders)

    @classmethod
    def _kinds(cls) -> Kinds[Decoder]:
        return KINDS

    def steps(self) -> list[Step]:
        return [step for each in self for step in each.steps()]


class ByteLevel(Decoder):
    """Read each character as the byte that it spells. It takes and ignores any settings."""

    def __init__(self, **_: object) -> None:
        self.unused = {"add_prefix_space": True, "trim_offsets": True, "use_regex": True}

    def to_json(self) -> Json:
        return {"type": "ByteLevel", **self.unused}

    @classmethod
    def from_json(cls, document: Json) -> Self:
        decoder = cls()
        decoder.unused = {key: bool(document.get(key, True)) for key in decoder.unused}
        return decoder

    def steps(self) -> list[Step]:
        return [UNSPELL_BYTES]


class Metaspace(Decoder, MetaspaceSettings):
    """Turn `replacement` into spaces, but for the one that was put before the text."""

    def steps(self) -> list[Step]:
        return [RestoreSpacesStep(self.replacement, self.prepend_scheme != "never")]


@component
class WordPiece(Decoder):
    """Join tokens with spaces, but those that start with `prefix` without one."""

    prefix: str = "##"
    cleanup: bool = True

    def steps(self) -> list[Step]:
        return [WordPieceStep(self.prefix, self.cleanup)]


@component
class BPEDecoder(Decoder):
    """Turn the suffix that ends a word into a space."""

    suffix: str = "</w>"

    def steps(self) -> list[Step]:
        return [SuffixStep(self.suffix)]


@component
class CTC(Decoder):
    """Drop repeated tokens, then the padding."""

    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True

    def steps(self) -> list[Step]:
        return [CtcStep(self.pad_token, self.word_delimiter_token, self.cleanup)]


@component
class Replace(Decoder):
    """Replace each match within a token."""

    pattern: str | Regex
    content: str

    def steps(self) -> list[Step]:
        return [ReplaceStep(self.content, matcher(self.pattern))]


class Strip(Decoder):
    """Remove up to `left` and `right` of one character from the ends of each token."""

    content: Char
    start: Count
    stop: Count

    def __init__(self, content: str = " ", left: int = 0, right: int = 0) -> None:
        self.content, self.start, self.stop = content, left, right

    def steps(self) -> list[Step]:
        return [StripEndsStep(self.content, self.start, self.stop)]


class ByteFallback(Decoder):
    """Turn runs of tokens such as `<0x61>` into the text that they spell."""

    def steps(self) -> list[Step]:
        return [BYTE_FALLBACK]


class Fuse(Decoder):
    """Join all tokens into one."""

    def steps(self) -> list[Step]:
        return [FUSE]


@component
class SentencePiece(Decoder):
    """SentencePiece's own, which tokenizer.json can only come close to."""

    _TYPE = "spoke.SentencePiece"

    unknown: str
    unknown_surface: str
    has_bytes: bool
    drops_first_space: bool
    drops_all_first_spaces: bool

    def steps(self) -> list[Step]:
        spaces = self.drops_first_space, self.drops_all_first_spaces
        return [JoinPiecesStep(self.unknown, self.unknown_surface, self.has_bytes, *spaces)]


KINDS = Kinds(
    Decoder,
    Sequence,
    ByteLevel,
    Metaspace,
    WordPiece,
    BPEDecoder,
    CTC,
    Replace,
    Strip,
    ByteFallback,
    Fuse,
    SentencePiece,
)
