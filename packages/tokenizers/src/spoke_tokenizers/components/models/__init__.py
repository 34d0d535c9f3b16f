"""The four models."""

from ..base import Kinds
from .base import Model
from .bpe import BPE
from .unigram import Unigram
from .whole_words import SentencePieceWords, WordLevel, WordPiece

__all__ = ["BPE", "KINDS", "Model", "SentencePieceWords", "Unigram", "WordLevel", "WordPiece"]

KINDS = Kinds(Model, BPE, Unigram, WordLevel, WordPiece, SentencePieceWords)
