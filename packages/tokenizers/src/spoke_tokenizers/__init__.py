"""A fast byte-level BPE tokenizer with the API, and the ids, of `tokenizers` 0.23."""

from ._added_token import AddedToken
from ._core import active_isa, supported_isas
from ._encoding import Encoding
from ._errors import TokenizerFileError, UnsupportedFeatureError
from ._tokenizer import Tokenizer

__all__ = [
    "AddedToken",
    "Encoding",
    "Tokenizer",
    "TokenizerFileError",
    "UnsupportedFeatureError",
    "active_isa",
    "supported_isas",
]
