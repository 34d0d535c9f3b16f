"""What the ready-made tokenizers share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from .._checks import Direction
from .._files import PathLike
from .._tokenizer import Tokenizer
from ..components import decoders, normalizers, pre_tokenizers
from ..components.added_token import AddedToken
from ..components.trainers import BpeTrainer
from ..encoding.encoding import Encoding
from ..encoding.inputs import EncodeInput

__all__ = ["BaseTokenizer"]

Vocab = Mapping[str, int] | PathLike | None
Merges = Iterable[tuple[str, str]] | PathLike | None
TokenLike = str | AddedToken
Tokens = Sequence[TokenLike]


class BaseTokenizer(Tokenizer):
    """A `Tokenizer` with a few more conveniences. A change to it is one to `tokenizer` too."""

    def __init__(self, tokenizer: Tokenizer, parameters: Mapping[str, Any] | None = None) -> None:
        self.state = tokenizer.state
        self._parameters = dict(parameters or {})

    @property
    def _tokenizer(self) -> Tokenizer:
        """Programs reach for this, since the class of `tokenizers` only wraps a `Tokenizer`."""
        wrapped = Tokenizer.__new__(Tokenizer)
        wrapped.state = self.state
        return wrapped

    # In `tokenizers`, the next four name or order their arguments otherwise than `Tokenizer`'s.

    def encode_batch(
        self,
        inputs: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        return super().encode_batch(inputs, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self,
        inputs: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        return await super().async_encode_batch(inputs, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch  # type: ignore[assignment]

    def add_special_tokens(self, special_tokens: Iterable[TokenLike]) -> int:
        return super().add_special_tokens(special_tokens)

    def enable_padding(  # type: ignore[override]
        self,
        direction: Direction = "right",
        pad_to_multiple_of: int | None = None,
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
    ) -> None:
        super().enable_padding(
            direction, pad_id, pad_type_id, pad_token, length, pad_to_multiple_of
        )

    def normalize(self, sequence: str) -> str:
        return sequence if self.normalizer is None else self.normalizer.normalize_str(sequence)

    def save_model(self, directory: PathLike, prefix: str | None = None) -> list[str]:
        return self.model.save(directory, prefix)

    def __repr__(self) -> str:
        shown = {"vocabulary_size": self.get_vocab_size(), **getattr(self, "_parameters", {})}
        return f"Tokenizer({', '.join(f'{key}={value}' for key, value in shown.items())})"

    __str__ = __repr__

    def _mark_special(self, *tokens: TokenLike) -> None:
        known = [token for token in map(str, tokens) if self.token_to_id(token) is not None]
        self.add_special_tokens(known)

    def _use_metaspace(self, replacement: str, add_prefix_space: bool) -> None:
        scheme: Any = "always" if add_prefix_space else "never"
        self.pre_tokenizer = pre_tokenizers.Metaspace(replacement, scheme)
        self.decoder = decoders.Metaspace(replacement, scheme)


class FromMerges(BaseTokenizer):
    @classmethod
    def from_file(cls, vocab_filename: PathLike, merges_filename: PathLike, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a vocab.json and a merges.txt."""
        return cls(vocab_filename, merges_filename, **kwargs)  # type: ignore[arg-type]


def normalizer_of(form: str | None, bert: bool, lowercase: bool) -> normalizers.Normalizer | None:
    steps = [normalizers.unicode_normalizer_from_str(form)] if form else []
    steps += [normalizers.BertNormalizer(lowercase=False)] if bert else []
    steps += [normalizers.Lowercase()] if lowercase else []
    return normalizers.Sequence(steps) if len(steps) > 1 else next(iter(steps), None)


def bpe_trainer(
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
