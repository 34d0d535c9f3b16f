"""Decoders turn tokens back into text."""

from collections.abc import Iterable
from typing import Any, Self

from . import _core, _steps
from ._checks import Char, Count
from ._component import Chain, Component, Custom, Json, component
from ._decode_stream import DecodeStream
from ._metaspace import MetaspaceSettings
from ._regex import Regex
from ._steps import Step

__all__ = [
    "CTC",
    "BPEDecoder",
    "ByteFallback",
    "ByteLevel",
    "DecodeStream",
    "Decoder",
    "Fuse",
    "Metaspace",
    "Replace",
    "Sequence",
    "Strip",
    "WordPiece",
]


class Decoder(Component):
    """The base of all decoders."""

    @staticmethod
    def custom(decoder: Any) -> "Decoder":
        """Wrap an object that has a method `decode_chain(tokens)`, or else `decode(tokens)`."""
        return _Custom(decoder)

    def decode(self, tokens: Iterable[str]) -> str:
        hooks: list[_steps.Hook] = []
        program = _steps.program(self._steps(), hooks)
        return _core.run_decoder(program, tuple(hooks), tokens)

    def _steps(self) -> list[Step]:
        raise NotImplementedError("use a subclass of Decoder, or Decoder.custom")


class _Custom(Decoder, Custom):
    def _steps(self) -> list[Step]:
        inner = self._inner
        return [("hook", getattr(inner, "decode_chain", lambda tokens: [inner.decode(tokens)]))]


class Sequence(Decoder, Chain[Decoder]):
    """Apply decoders in turn."""

    _ITEMS_KEY = "decoders"

    def __init__(self, decoders: list[Decoder]) -> None:
        super().__init__(decoders)

    def _steps(self) -> list[Step]:
        return [step for each in self for step in each._steps()]


class ByteLevel(Decoder):
    """Read each character as the byte that it spells. It takes and ignores any settings."""

    def __init__(self, **_: object) -> None:
        self._unused = {"add_prefix_space": True, "trim_offsets": True, "use_regex": True}

    def _json(self) -> Json:
        return {"type": "ByteLevel", **self._unused}

    @classmethod
    def _from_json(cls, document: Json) -> Self:
        decoder = cls()
        decoder._unused = {key: bool(document.get(key, True)) for key in decoder._unused}
        return decoder

    def _steps(self) -> list[Step]:
        return [("bytes",)]


class Metaspace(Decoder, MetaspaceSettings):
    """Turn `replacement` into spaces, but for the one that was put before the text."""

    def _steps(self) -> list[Step]:
        return [("metaspace", self.replacement, self.prepend_scheme != "never")]


@component
class WordPiece(Decoder):
    """Join tokens with spaces, but those that start with `prefix` without one."""

    prefix: str = "##"
    cleanup: bool = True

    def _steps(self) -> list[Step]:
        return [("word piece", self.prefix, self.cleanup)]


@component
class BPEDecoder(Decoder):
    """Turn the suffix that ends a word into a space."""

    suffix: str = "</w>"

    def _steps(self) -> list[Step]:
        return [("suffix", self.suffix)]


@component
class CTC(Decoder):
    """Drop repeated tokens, then the padding."""

    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True

    def _steps(self) -> list[Step]:
        return [("ctc", self.pad_token, self.word_delimiter_token, self.cleanup)]


@component
class Replace(Decoder):
    """Replace each match within a token."""

    pattern: str | Regex
    content: str

    def _steps(self) -> list[Step]:
        return [_steps.replace(self.pattern, self.content)]


class Strip(Decoder):
    """Remove up to `left` and `right` of one character from the ends of each token."""

    content: Char
    start: Count
    stop: Count

    def __init__(self, content: str = " ", left: int = 0, right: int = 0) -> None:
        self.content, self.start, self.stop = content, left, right

    def _steps(self) -> list[Step]:
        return [("strip", self.content, self.start, self.stop)]


class ByteFallback(Decoder):
    """Turn runs of tokens such as `<0x61>` into the text that they spell."""

    def _steps(self) -> list[Step]:
        return [("byte fallback",)]


class Fuse(Decoder):
    """Join all tokens into one."""

    def _steps(self) -> list[Step]:
        return [("fuse",)]


@component
class _SentencePiece(Decoder):
    """SentencePiece's own, which tokenizer.json can only come close to."""

    _TYPE = "spoke.SentencePiece"

    unknown: str
    unknown_surface: str
    has_bytes: bool
    drops_first_space: bool
    drops_all_first_spaces: bool

    def _steps(self) -> list[Step]:
        spaces = self.drops_first_space, self.drops_all_first_spaces
        return [("sentencepiece", self.unknown, self.unknown_surface, self.has_bytes, *spaces)]
