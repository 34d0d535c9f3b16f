"""Models turn one word into tokens."""

from .components.models.base import Model
from .components.models.bpe import BPE
from .components.models.unigram import Unigram
from .components.models.whole_words import WordLevel, WordPiece

__all__ = ["BPE", "Model", "Unigram", "WordLevel", "WordPiece"]
