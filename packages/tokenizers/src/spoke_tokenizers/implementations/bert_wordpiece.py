"""The ready-made BertWordPieceTokenizer. Its methods take a trainer's settings."""

# mypy: disable-error-code="override"

from collections.abc import Sequence
from typing import Any, Self

from .._files import PathLike
from .._tokenizer import Tokenizer
from ..components import decoders, normalizers, pre_tokenizers, processors
from ..components.models import WordPiece
from ..components.trainers import WordPieceTrainer
from ..training.corpus import Files, Texts
from .base_tokenizer import (
    BaseTokenizer,
    TokenLike,
    Tokens,
    Vocab,
)

__all__ = ["BertWordPieceTokenizer"]
_BERT_TOKENS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"


class BertWordPieceTokenizer(BaseTokenizer):
    """BERT's."""

    def __init__(
        self,
        vocab: Vocab = None,
        unk_token: TokenLike = "[UNK]",
        sep_token: TokenLike = "[SEP]",
        cls_token: TokenLike = "[CLS]",
        pad_token: TokenLike = "[PAD]",
        mask_token: TokenLike = "[MASK]",
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
        wordpieces_prefix: str = "##",
    ) -> None:
        model = WordPiece(vocab, unk_token=str(unk_token))
        super().__init__(
            Tokenizer(model),
            {
                "model": "BertWordPiece",
                "unk_token": unk_token,
                "sep_token": sep_token,
                "cls_token": cls_token,
                "pad_token": pad_token,
                "mask_token": mask_token,
                "clean_text": clean_text,
                "handle_chinese_chars": handle_chinese_chars,
                "strip_accents": strip_accents,
                "lowercase": lowercase,
                "wordpieces_prefix": wordpieces_prefix,
            },
        )
        self._mark_special(unk_token, sep_token, cls_token, pad_token, mask_token)
        flags = clean_text, handle_chinese_chars, strip_accents, lowercase
        self.normalizer = normalizers.BertNormalizer(*flags)
        self.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self.decoder = decoders.WordPiece(wordpieces_prefix)
        if vocab is not None:
            ends = self._with_id(sep_token, "sep_token"), self._with_id(cls_token, "cls_token")
            self.post_processor = processors.BertProcessing(*ends)

    @classmethod
    def from_file(cls, vocab: PathLike, **kwargs: Any) -> Self:
        """Load a vocab.txt."""
        return cls(vocab, **kwargs)

    def _with_id(self, token: TokenLike, name: str) -> tuple[str, int]:
        if (number := self.token_to_id(str(token))) is None:
            raise TypeError(f"{name} not found in the vocabulary")
        return str(token), number

    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        special_tokens: Tokens = _BERT_TOKENS,
        show_progress: bool = True,
        wordpieces_prefix: str = "##",
    ) -> None:
        given: Any = special_tokens, limit_alphabet, initial_alphabet, wordpieces_prefix
        trainer = WordPieceTrainer(vocab_size, min_frequency, show_progress, *given)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        special_tokens: Tokens = _BERT_TOKENS,
        show_progress: bool = True,
        wordpieces_prefix: str = "##",
        length: int | None = None,
    ) -> None:
        given: Any = special_tokens, limit_alphabet, initial_alphabet, wordpieces_prefix
        trainer = WordPieceTrainer(vocab_size, min_frequency, show_progress, *given)
        super().train_from_iterator(iterator, trainer, length)
