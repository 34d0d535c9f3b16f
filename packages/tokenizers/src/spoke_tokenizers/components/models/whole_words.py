"""WordPiece and WordLevel, for which a word that does not fit is one unknown token."""

from array import array
from collections.abc import Mapping
from typing import Any, Self

from ..._checks import Count
from ..._errors import naming
from ..._fields import Field
from ..._files import PathLike, read_lines
from ..display import Display
from ..trainers import Trainer, WordLevelTrainer, WordPieceTrainer
from ..vocabulary import Vocabulary
from .base import Model, read_vocab_json


class WordPiece(Model):
    """Takes the longest token that fits, again and again. `vocab` may be a path."""

    unk_token: str
    continuing_subword_prefix: str
    max_input_chars_per_word: Count

    def __init__(
        self,
        vocab: Mapping[str, int] | PathLike | None = None,
        *,
        unk_token: str = "[UNK]",
        max_input_chars_per_word: int = 100,
        continuing_subword_prefix: str = "##",
        type: str | None = None,
    ) -> None:
        self._check_type(type)
        ids = vocab if vocab is None or isinstance(vocab, Mapping) else self.read_file(vocab)
        super().__init__(Vocabulary.of_ids(ids or {}))
        self.unk_token, self.continuing_subword_prefix = unk_token, continuing_subword_prefix
        self.max_input_chars_per_word = max_input_chars_per_word

    @staticmethod
    def read_file(vocab: PathLike) -> dict[str, int]:
        """Read a vocab.txt, in which a token's line is its id."""
        with naming(vocab):
            return {line.rstrip(): number for number, line in enumerate(read_lines(vocab))}

    @classmethod
    def from_file(cls, vocab: PathLike, **kwargs: Any) -> Self:
        return cls(vocab, **kwargs)

    def _options(self, reads_bytes: bool) -> list[Field]:
        unknown = self.vocabulary.id_or_none(self.unk_token)
        return [unknown, self.continuing_subword_prefix, self.max_input_chars_per_word]

    @classmethod
    def trainer_class(cls) -> type[Trainer]:
        return WordPieceTrainer

    def _files(self) -> Mapping[str, str]:
        return {"vocab.txt": "".join(f"{token or ''}\n" for token in self.vocabulary.tokens)}


class WordLevel(Model):
    """Looks each word up whole. `vocab` may be a path."""

    unk_token: str

    def __init__(
        self, vocab: Mapping[str, int] | PathLike | None = None, unk_token: str | None = None
    ) -> None:
        ids = vocab if vocab is None or isinstance(vocab, Mapping) else self.read_file(vocab)
        super().__init__(Vocabulary.of_ids(ids or {}))
        self.unk_token = "<unk>" if unk_token is None else unk_token

    @staticmethod
    def read_file(vocab: PathLike) -> dict[str, int]:
        """Read a vocab.json."""
        return read_vocab_json(vocab)

    @classmethod
    def from_file(cls, vocab: PathLike, unk_token: str | None = None) -> Self:
        return cls(vocab, unk_token)

    @classmethod
    def trainer_class(cls) -> type[Trainer]:
        return WordLevelTrainer

    def shown(self, display: Display) -> str:
        return display.struct(
            "WordLevel", {"vocab": self.vocabulary.ids, **super().settings_json()}
        )

    def _options(self, reads_bytes: bool) -> list[Field]:
        return [self.vocabulary.id_or_none(self.unk_token)]


class SentencePieceWords(WordLevel):
    """SentencePiece's word model, which splits a text itself and joins unknown words."""

    _TYPE = "spoke.SentencePieceWords"

    byte_fallback: bool

    def _options(self, reads_bytes: bool) -> list[Field]:
        fallback = array("I", self.vocabulary.byte_ids() if self.byte_fallback else ())
        return [*super()._options(reads_bytes), fallback.tobytes()]
