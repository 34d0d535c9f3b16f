"""How each ready-made tokenizer trains. Its methods take a trainer's settings, not a trainer."""

# mypy: disable-error-code="override"

from collections.abc import Sequence
from typing import Any

from ._added_token import AddedToken
from ._byte_alphabet import ALPHABET
from ._corpus import Files, Texts
from ._tokenizer import Tokenizer
from .trainers import BpeTrainer, UnigramTrainer, WordPieceTrainer

_Tokens = Sequence[str | AddedToken]
_BERT_TOKENS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"


class BertWordPieceRecipe(Tokenizer):
    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        special_tokens: _Tokens = _BERT_TOKENS,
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
        special_tokens: _Tokens = _BERT_TOKENS,
        show_progress: bool = True,
        wordpieces_prefix: str = "##",
        length: int | None = None,
    ) -> None:
        given: Any = special_tokens, limit_alphabet, initial_alphabet, wordpieces_prefix
        trainer = WordPieceTrainer(vocab_size, min_frequency, show_progress, *given)
        super().train_from_iterator(iterator, trainer, length)


class ByteLevelBpeRecipe(Tokenizer):
    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        show_progress: bool = True,
        special_tokens: _Tokens = (),
    ) -> None:
        trainer = _bpe(vocab_size, min_frequency, show_progress, special_tokens, None, [*ALPHABET])
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        show_progress: bool = True,
        special_tokens: _Tokens = (),
        length: int | None = None,
    ) -> None:
        trainer = _bpe(vocab_size, min_frequency, show_progress, special_tokens, None, [*ALPHABET])
        super().train_from_iterator(iterator, trainer, length)


class CharBpeRecipe(Tokenizer):
    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: _Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        suffix: str | None = "</w>",
        show_progress: bool = True,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = _bpe(vocab_size, min_frequency, show_progress, *given, suffix)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: _Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        suffix: str | None = "</w>",
        show_progress: bool = True,
        length: int | None = None,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = _bpe(vocab_size, min_frequency, show_progress, *given, suffix)
        super().train_from_iterator(iterator, trainer, length)


class SentencePieceBpeRecipe(Tokenizer):
    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: _Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        show_progress: bool = True,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = _bpe(vocab_size, min_frequency, show_progress, *given)
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: _Tokens = ("<unk>",),
        limit_alphabet: int | None = 1000,
        initial_alphabet: Sequence[str] = (),
        show_progress: bool = True,
        length: int | None = None,
    ) -> None:
        given = special_tokens, limit_alphabet, initial_alphabet
        trainer = _bpe(vocab_size, min_frequency, show_progress, *given)
        super().train_from_iterator(iterator, trainer, length)


class UnigramRecipe(Tokenizer):
    def train(
        self,
        files: Files,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: _Tokens | None = None,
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
        special_tokens: _Tokens | None = None,
        initial_alphabet: Sequence[str] | None = None,
        unk_token: str | None = None,
        length: int | None = None,
    ) -> None:
        given: tuple[Any, Any] = special_tokens or (), initial_alphabet or ()
        trainer = UnigramTrainer(vocab_size, show_progress, *given, unk_token=unk_token)
        super().train_from_iterator(iterator, trainer, length)


def _bpe(
    vocab_size: int,
    min_frequency: int,
    show_progress: bool,
    special_tokens: Any,
    limit_alphabet: int | None,
    initial_alphabet: Any,
    suffix: str | None = None,
) -> BpeTrainer:
    trainer = BpeTrainer(vocab_size, min_frequency, show_progress, end_of_word_suffix=suffix)
    trainer.special_tokens = special_tokens
    trainer.limit_alphabet, trainer.initial_alphabet = limit_alphabet, initial_alphabet
    return trainer
