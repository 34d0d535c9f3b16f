"""The ready-made SentencePieceUnigramTokenizer. Its methods take a trainer's settings."""

# mypy: disable-error-code="override"

from collections.abc import Iterable, Sequence
from typing import Any, Self

from .._files import PathLike
from .._tokenizer import Tokenizer
from ..components import normalizers
from ..components.models import Unigram
from ..components.trainers import UnigramTrainer
from ..patterns.known import SPACES
from ..patterns.regex import Regex
from ..training.corpus import Files, Texts
from .base_tokenizer import (
    BaseTokenizer,
    Tokens,
)

__all__ = ["SentencePieceUnigramTokenizer"]


class SentencePieceUnigramTokenizer(BaseTokenizer):
    """Unigram on words that start with a visible space."""

    def __init__(
        self,
        vocab: Iterable[tuple[str, float]] | None = None,
        replacement: str = "▁",
        add_prefix_space: bool = True,
    ) -> None:
        super().__init__(
            Tokenizer(Unigram(vocab)),
            {
                "model": "SentencePieceUnigram",
                "replacement": replacement,
                "add_prefix_space": add_prefix_space,
            },
        )
        squeeze = normalizers.Replace(Regex(SPACES), " ")
        self.normalizer = normalizers.Sequence([normalizers.Nmt(), normalizers.NFKC(), squeeze])
        self._use_metaspace(replacement, add_prefix_space)

    @classmethod
    def from_spm(cls, filename: PathLike) -> Self:
        """Take a Unigram model's pieces and rules. `from_sentencepiece` follows it exactly."""
        source = Tokenizer.from_sentencepiece(filename)
        model = source.model
        if not isinstance(model, Unigram):
            raise ValueError(f"{filename} is not a Unigram model")
        rules = getattr(source.normalizer, "precompiled_charsmap", b"")
        tokenizer = cls()
        tokenizer.model = Unigram(model.to_json()["vocab"], model.unk_id, model.byte_fallback)
        tokenizer.normalizer = normalizers.Sequence(
            [
                *[normalizers.Precompiled(rules)] * bool(rules),
                normalizers.Replace(Regex(SPACES), " "),
            ]
        )
        return tokenizer

    def train(
        self,
        files: Files,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: Tokens | None = None,
        initial_alphabet: Sequence[str] | None = None,
        unk_token: str | None = None,
    ) -> None:
        given: tuple[Any, Any] = special_tokens or (), initial_alphabet or ()
        trainer = UnigramTrainer(vocab_size, show_progress, *given, unk_token=unk_token)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: Tokens | None = None,
        initial_alphabet: Sequence[str] | None = None,
        unk_token: str | None = None,
        length: int | None = None,
    ) -> None:
        given: tuple[Any, Any] = special_tokens or (), initial_alphabet or ()
        trainer = UnigramTrainer(vocab_size, show_progress, *given, unk_token=unk_token)
        super().train_from_iterator(iterator, trainer, length)
