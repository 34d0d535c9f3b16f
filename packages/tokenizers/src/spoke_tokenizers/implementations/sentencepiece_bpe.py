"""The ready-made SentencePieceBPETokenizer. Its methods take a trainer's settings."""

# mypy: disable-error-code="override"

from collections.abc import Sequence

from .._tokenizer import Tokenizer
from ..components import normalizers
from ..components.models import BPE
from ..training.corpus import Files, Texts
from .base_tokenizer import (
    FromMerges,
    Merges,
    TokenLike,
    Tokens,
    Vocab,
    bpe_trainer,
)

__all__ = ["SentencePieceBPETokenizer"]


class SentencePieceBPETokenizer(FromMerges):
    """BPE on words that start with a visible space."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        unk_token: TokenLike = "<unk>",
        replacement: str = "▁",
        add_prefix_space: bool = True,
        dropout: float | None = None,
        fuse_unk: bool | None = False,
    ) -> None:
        model = BPE(vocab, merges, dropout=dropout, unk_token=str(unk_token), fuse_unk=fuse_unk)
        super().__init__(
            Tokenizer(model),
            {
                "model": "SentencePieceBPE",
                "unk_token": unk_token,
                "replacement": replacement,
                "add_prefix_space": add_prefix_space,
                "dropout": dropout,
            },
        )
        self._mark_special(unk_token)
        self.normalizer = normalizers.NFKC()
        self._use_metaspace(replacement, add_prefix_space)

    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        show_progress: bool = True,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = bpe_trainer(vocab_size, min_frequency, show_progress, *given)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        show_progress: bool = True,
        length: int | None = None,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = bpe_trainer(vocab_size, min_frequency, show_progress, *given)
        super().train_from_iterator(iterator, trainer, length)
