"""The Unigram model."""

import json
import math
from array import array
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from ... import _core
from ..._checks import Count, Json, Rule, checked, member
from ..._fields import NO_ID, Field, field_at, pack
from ..trainers import Trainer, UnigramTrainer
from ..vocabulary import Kind, Vocabulary
from .base import EXTRAS, Model, stored_kinds

_UNKNOWN_PENALTY = 10


class Unigram(Model):
    """Cuts a word into the tokens whose scores have the highest sum.

    With `alpha`, it draws a cut at random, from the `nbest_size` best if that is given. Neither
    of the two is saved in tokenizer.json.
    """

    _DATA_FIELDS = 1
    _OPTIONAL = ("alpha", "nbest_size")

    alpha: Annotated[float, Rule(math.isfinite, "a finite number")] | None = None
    nbest_size: Count | None = None

    def __init__(
        self,
        vocab: Iterable[tuple[str, float]] | None = None,
        unk_id: int | None = None,
        byte_fallback: bool | None = None,
        alpha: float | None = None,
        nbest_size: int | None = None,
    ) -> None:
        if vocab is None and unk_id is not None:
            raise ValueError("`vocab` and `unk_id` must be both specified")
        entries, unk_id = ([("<unk>", 0.0)], 0) if vocab is None else (list(vocab), unk_id)
        super().__init__(*_read_entries(entries, None))
        self.alpha, self.nbest_size = alpha, nbest_size
        self._set_rest({"unk_id": unk_id, "byte_fallback": byte_fallback})

    def _set_rest(self, document: Json) -> None:
        self.unk_id: int | None = member(document, "unk_id", Count, None)
        self.byte_fallback: bool = member(document, "byte_fallback", bool, False)
        extras = member(document, EXTRAS, dict, {})
        # SentencePiece adds scores in single precision, which decides between close paths.
        self._as_sentencepiece: bool = member(extras, "as_sentencepiece", bool, False)
        if self.unk_id is not None and self.unk_id >= self.vocabulary.id_count:
            raise ValueError(f"unk_id, {self.unk_id}, is not in the vocabulary")

    @property
    def scores(self) -> "memoryview[float]":
        return field_at(self._data, 0).cast("d")

    @classmethod
    def trainer_class(cls) -> type[Trainer]:
        return UnigramTrainer

    def _options(self, reads_bytes: bool) -> list[Field]:
        lowest = _core.lowest_score(self.vocabulary.row, self.scores)
        return [
            NO_ID if self.unk_id is None else self.unk_id,
            lowest - _UNKNOWN_PENALTY,
            array("I", self.vocabulary.byte_ids() if self.byte_fallback else ()).tobytes(),
            self._as_sentencepiece,
            self.alpha or 0.0,
            self.nbest_size or 0,
        ]

    def is_random(self) -> bool:
        return bool(self.alpha)

    def _shown(self, id: int, covered: bytes) -> str | None:
        return covered.decode() if id == self.unk_id else None

    def _files(self) -> Mapping[str, str]:
        document = {key: value for key, value in self.to_json().items() if key != EXTRAS}
        return {"unigram.json": json.dumps(document, ensure_ascii=False, indent=2)}

    def settings_json(self) -> Json:
        extras = {"alpha": self.alpha, "nbest_size": self.nbest_size}
        extras["as_sentencepiece"] = self._as_sentencepiece
        used = {key: value for key, value in extras.items() if value}
        document = {"type": "Unigram", "unk_id": self.unk_id, "vocab": None}
        return {
            **document,
            "byte_fallback": self.byte_fallback,
            **({EXTRAS: used} if used else {}),
        }

    def to_json(self) -> Json:
        entries = list(zip(self.vocabulary.tokens, self.scores, strict=True))
        return {**super().to_json(), "vocab": entries}

    @classmethod
    def from_json(cls, document: Json) -> Self:
        entries = member(document, "vocab", list | memoryview)
        if isinstance(entries, memoryview):
            *tokens, scores = _core.read_scored_tokens(entries)
            kinds = stored_kinds(document) or bytes([Kind.NORMAL]) * (len(scores) // 8)
            return cls.assembled(document, Vocabulary(pack(*tokens, kinds)), pack(scores))
        return cls.assembled(document, *_read_entries(entries, stored_kinds(document)))

    @classmethod
    def assembled(cls, document: Json, vocabulary: Vocabulary, data: bytes | memoryview) -> Self:
        model = super().assembled(member(document, EXTRAS, dict, {}), vocabulary, data)
        model._set_rest(document)
        return model


def _read_entries(entries: list[Any], kinds: bytes | None) -> tuple[Vocabulary, bytes]:
    try:
        tokens = [
            checked(token, str, "") if type(token) is not str else token for token, _ in entries
        ]
        scores = array("d", [score for _, score in entries])
    except (TypeError, ValueError):
        raise TypeError("each entry of vocab must be a token and its score") from None
    return Vocabulary.of_tokens(tokens, kinds), pack(scores.tobytes())
