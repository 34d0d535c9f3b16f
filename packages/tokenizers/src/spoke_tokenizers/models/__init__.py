"""Models turn one word into tokens."""

from ._base import Model
from ._bpe import BPE
from ._unigram import Unigram
from ._whole_words import WordLevel, WordPiece

__all__ = ["BPE", "Model", "Unigram", "WordLevel", "WordPiece"]
