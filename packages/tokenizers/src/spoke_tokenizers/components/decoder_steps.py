"""The steps that only decoders have. core/decoder.cpp reads them."""

from dataclasses import dataclass

from .steps import Plain, Step

BYTE_FALLBACK, FUSE = Plain("byte fallback"), Plain("fuse")
JOIN_WITH_SPACES, UNSPELL_BYTES = Plain("spaces"), Plain("bytes")


@dataclass(frozen=True)
class RestoreSpacesStep(Step):
    NAME = "metaspace"
    symbol: str
    drops_first: bool


@dataclass(frozen=True)
class WordPieceStep(Step):
    NAME = "word piece"
    prefix: str
    cleans_up: bool


@dataclass(frozen=True)
class SuffixStep(Step):
    NAME = "suffix"
    suffix: str


@dataclass(frozen=True)
class CtcStep(Step):
    NAME = "ctc"
    padding: str
    delimiter: str
    cleans_up: bool


@dataclass(frozen=True)
class StripEndsStep(Step):
    NAME = "strip"
    content: str
    left: int
    right: int


@dataclass(frozen=True)
class JoinPiecesStep(Step):
    NAME = "sentencepiece"
    unknown: str
    unknown_surface: str
    has_bytes: bool
    drops_first_space: bool
    drops_all_first_spaces: bool
