"""Fast tokenizers for every common format, with the API and the ids of `tokenizers` 0.23."""

import sys

from . import (
    _pickles,
    decoders,
    implementations,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from ._choices import OffsetReferential, OffsetType, SplitDelimiterBehavior
from ._core import active_isa, supported_isas
from ._errors import ConversionWarning, TokenizerFileError, UnsupportedFeatureError
from ._installation import get_cmake_dir, get_include, get_library_dir
from ._tokenizer import Tokenizer
from ._transformers import use_in_transformers
from .components.added_token import AddedToken
from .components.strings import NormalizedString, PreTokenizedString, Token
from .encoding.encoding import Encoding
from .encoding.inputs import (
    EncodeInput,
    InputSequence,
    PreTokenizedEncodeInput,
    PreTokenizedInputSequence,
    TextEncodeInput,
    TextInputSequence,
)
from .encoding.layout import Offsets
from .implementations import (
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    CharBPETokenizer,
    SentencePieceBPETokenizer,
    SentencePieceUnigramTokenizer,
)
from .patterns.regex import Regex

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
    "use_in_transformers",
]

_pickles.name_classes(sys.modules[__name__])
