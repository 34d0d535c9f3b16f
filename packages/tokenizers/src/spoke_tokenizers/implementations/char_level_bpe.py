"""The ready-made CharBPETokenizer. Its methods take a trainer's settings."""

# mypy: disable-error-code="override"

from collections.abc import Sequence

from .._tokenizer import Tokenizer
from ..components import decoders, pre_tokenizers
from ..components.models import BPE
from ..training.corpus import Files, Texts
from .base_tokenizer import (
    FromMerges,
    Merges,
    TokenLike,
    Tokens,
    Vocab,
    bpe_trainer,
    normalizer_of,
)

__all__ = ["CharBPETokenizer"]


class CharBPETokenizer(FromMerges):
    """The original BPE of Sennrich, Haddow and Birch, in which a suffix ends each word."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        unk_token: TokenLike = "<unk>",
        suffix: str = "</w>",
        dropout: float | None = None,
        lowercase: bool = False,
        unicode_normalizer: str | None = None,
        bert_normalizer: bool = True,
        split_on_whitespace_only: bool = False,
    ) -> None:
        unknown = str(unk_token)
        model = BPE(vocab, merges, dropout=dropout, unk_token=unknown, end_of_word_suffix=suffix)
        super().__init__(
            Tokenizer(model),
            {
                "model": "BPE",
                "unk_token": unk_token,
                "suffix": suffix,
                "dropout": dropout,
                "lowercase": lowercase,
                "unicode_normalizer": unicode_normalizer,
                "bert_normalizer": bert_normalizer,
                "split_on_whitespace_only": split_on_whitespace_only,
            },
        )
        self._mark_special(unknown)
        self.normalizer = normalizer_of(unicode_normalizer, bert_normalizer, lowercase)
        self.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        if split_on_whitespace_only:
            self.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        self.decoder = decoders.BPEDecoder(suffix)

    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        suffix: str | None = "</w>",
        show_progress: bool = True,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = bpe_trainer(vocab_size, min_frequency, show_progress, *given, suffix)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        suffix: str | None = "</w>",
        show_progress: bool = True,
        length: int | None = None,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = bpe_trainer(vocab_size, min_frequency, show_progress, *given, suffix)
        super().train_from_iterator(iterator, trainer, length)
