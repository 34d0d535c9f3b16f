"""Fast tokenizers for every common format, with the API and the ids of `tokenizers` 0.23."""

from . import decoders, implementations, models, normalizers, pre_tokenizers, processors, trainers
from ._added_token import AddedToken
from ._choices import OffsetReferential, OffsetType, SplitDelimiterBehavior
from ._core import active_isa, supported_isas
from ._encoding import Encoding
from ._errors import ConversionWarning, TokenizerFileError, UnsupportedFeatureError
from ._inputs import (
    EncodeInput,
    InputSequence,
    PreTokenizedEncodeInput,
    PreTokenizedInputSequence,
    TextEncodeInput,
    TextInputSequence,
)
from ._installation import get_cmake_dir, get_include, get_library_dir
from ._layout import Offsets
from ._regex import Regex
from ._strings import NormalizedString, PreTokenizedString, Token
from ._tokenizer import Tokenizer
from .implementations import (
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    CharBPETokenizer,
    SentencePieceBPETokenizer,
    SentencePieceUnigramTokenizer,
)

__version__ = "0.1.0"

__all__ = [
    "AddedToken",
    "BertWordPieceTokenizer",
    "ByteLevelBPETokenizer",
    "CharBPETokenizer",
    "ConversionWarning",
    "EncodeInput",
    "Encoding",
    "InputSequence",
    "NormalizedString",
    "OffsetReferential",
    "OffsetType",
    "Offsets",
    "PreTokenizedEncodeInput",
    "PreTokenizedInputSequence",
    "PreTokenizedString",
    "Regex",
    "SentencePieceBPETokenizer",
    "SentencePieceUnigramTokenizer",
    "SplitDelimiterBehavior",
    "TextEncodeInput",
    "TextInputSequence",
    "Token",
    "Tokenizer",
    "TokenizerFileError",
    "UnsupportedFeatureError",
    "active_isa",
    "decoders",
    "get_cmake_dir",
    "get_include",
    "get_library_dir",
    "implementations",
    "models",
    "normalizers",
    "pre_tokenizers",
    "processors",
    "supported_isas",
    "trainers",
]
