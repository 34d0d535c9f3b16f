"""Byte-pair encoding."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from ... import _core
from ..._byte_alphabet import ALPHABET
from ..._checks import Json, Rule, member
from ..._errors import UnsupportedFeatureError, naming
from ..._fields import NO_ID, Field, field_at, pack
from ..._files import PathLike, read_lines
from ..trainers import BpeTrainer, Trainer
from ..vocabulary import Vocabulary
from .base import EXTRAS, Model, is_path, read_vocab_json, stored_kinds

# The key under which a model with tuple merges states the version of their format.
_TUPLE_FORMAT = "tuple_merges_version"
_TUPLE_VERSION = 1


class BPE(Model):
    """Merges a word's characters, pair by pair. `vocab` and `merges` may both be paths.

    A merge from memory may have more than two parts, which `tokenizers` cannot load.
    `cache_capacity` is ignored: the cache has a fixed size.
    """

    _DATA_KEYS = ("vocab", "merges")
    _DATA_FIELDS = 2
    _OPTIONAL = (
        *("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"),
        *("fuse_unk", "byte_fallback", "ignore_merges"),
    )

    dropout: Annotated[float, Rule(lambda p: 0 <= p <= 1, "between 0 and 1")] | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False

    def __init__(
        self,
        vocab: Mapping[str, int] | PathLike | None = None,
        merges: Iterable[tuple[str, ...]] | PathLike | None = None,
        *,
        cache_capacity: int | None = None,
        dropout: float | None = None,
        unk_token: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        fuse_unk: bool | None = False,
        byte_fallback: bool = False,
        ignore_merges: bool = False,
        type: str | None = None,
    ) -> None:
        self._check_type(type)
        if (vocab is None) != (merges is None):
            raise ValueError("`vocab` and `merges` must be both specified")
        if is_path(vocab) != is_path(merges):
            raise ValueError("`vocab` and `merges` must both be from memory or both be files")
        given: Any = vocab, merges
        ids, pairs = self.read_file(*given) if is_path(vocab) else given
        self.dropout, self.unk_token = dropout, unk_token
        self.continuing_subword_prefix = continuing_subword_prefix
        self.end_of_word_suffix = end_of_word_suffix
        self.fuse_unk, self.byte_fallback = bool(fuse_unk), byte_fallback
        self.ignore_merges = ignore_merges
        vocabulary = Vocabulary.of_ids(ids or {})
        prefix = continuing_subword_prefix or ""
        triples = _core.resolve_merges(vocabulary.row, list(pairs or ()), prefix)
        super().__init__(vocabulary, pack(triples, b""))

    @staticmethod
    def read_file(
        vocab: PathLike, merges: PathLike
    ) -> tuple[dict[str, int], list[tuple[str, str]]]:
        """Read a vocab.json and a merges.txt."""
        pairs = []
        with naming(merges):
            for number, line in enumerate(read_lines(merges), 1):
                if line and not line.startswith("#version"):
                    if line.count(" ") != 1:
                        raise ValueError(f"line {number} must be two tokens and a space")
                    left, right = line.split(" ")
                    pairs.append((left, right))
        return read_vocab_json(vocab), pairs

    @classmethod
    def from_file(cls, vocab: PathLike, merges: PathLike, **kwargs: Any) -> Self:
        return cls(vocab, merges, **kwargs)

    @classmethod
    def of_scores(cls, vocabulary: Vocabulary, scores: bytes, **settings: object) -> Self:
        """Any two parts of a normal token may merge, the highest score first."""
        merges = _core.merges_of_scored_tokens(vocabulary.row, scores)
        return cls.assembled(settings, vocabulary, pack(*merges, scores))

    @property
    def scores(self) -> "memoryview[float]":
        """Each token's, if it was read from a format that has them."""
        return field_at(self._data, 2).cast("f")

    @property
    def triples(self) -> memoryview:
        """The left part, the right part and the result of each merge in turn.

        A tuple merge takes several: core/model/tuple_table.hpp has the layout.
        """
        return field_at(self._data, 0).cast("I")

    @property
    def tied(self) -> bytes:
        """Whether each merge has the rank of the one before it; empty if none has."""
        return bytes(field_at(self._data, 1))

    @property
    def has_tuples(self) -> bool:
        return NO_ID in self.triples[2::3]

    def merges(self) -> list[tuple[str | None, ...]]:
        tokens, ids = self.vocabulary.tokens, self.triples
        merges: list[tuple[str | None, ...]] = []
        for left, right in zip(ids[::3], ids[1::3], strict=True):
            earlier = merges.pop() if left == NO_ID else (tokens[left],)
            merges.append((*earlier, tokens[right]))
        return merges

    @classmethod
    def trainer_class(cls) -> type[Trainer]:
        return BpeTrainer

    def _options(self, reads_bytes: bool) -> list[Field]:
        vocabulary = self.vocabulary
        return [
            reads_bytes,
            self.unk_token is not None,
            vocabulary.id_or_none(self.unk_token),
            self.fuse_unk,
            array("I", vocabulary.byte_ids() if self.byte_fallback else ()).tobytes(),
            self.continuing_subword_prefix or "",
            self.end_of_word_suffix or "",
            self.ignore_merges,
            self.dropout or 0.0,
            len(self.scores) > 0,
        ]

    def can_read_bytes(self) -> bool:
        if self.continuing_subword_prefix or self.end_of_word_suffix:
            return False
        drops_the_rest = self.unk_token is None and not self.byte_fallback
        return drops_the_rest or NO_ID not in self.vocabulary.find(list(ALPHABET))

    def is_random(self) -> bool:
        return bool(self.dropout)

    def _files(self) -> Mapping[str, str]:
        if self.has_tuples:
            raise ValueError("merges.txt cannot hold tuple merges: save the whole tokenizer")
        lines = "".join(f"{left} {right}\n" for left, right in self.merges())
        return {**super()._files(), "merges.txt": f"#version: 0.2\n{lines}"}

    def to_json(self) -> Json:
        version = {_TUPLE_FORMAT: _TUPLE_VERSION} if self.has_tuples else {}
        document = {**super().to_json(), **version, "merges": self.merges()}
        if self.tied:
            document[EXTRAS] = {**document.get(EXTRAS, {}), "tied": self.tied.hex()}
        return document

    @classmethod
    def from_json(cls, document: Json) -> Self:
        version = member(document, _TUPLE_FORMAT, int, None)
        if version not in (None, _TUPLE_VERSION):
            cause = f"this library reads version {_TUPLE_VERSION}"
            raise UnsupportedFeatureError(f"{_TUPLE_FORMAT} is {version}, and {cause}")
        vocabulary = Vocabulary.of_ids(member(document, "vocab", dict), stored_kinds(document))
        merges = member(document, "merges", list | memoryview)
        if merges and isinstance(merges[0], str) and merges[0].startswith("#version"):
            merges = merges[1:]
        prefix = member(document, "continuing_subword_prefix", str, "")
        tied = bytes.fromhex(member(member(document, EXTRAS, dict, {}), "tied", str, ""))
        data = pack(_core.resolve_merges(vocabulary.row, merges, prefix), tied)
        model = cls.assembled(document, vocabulary, data)
        if version is None and isinstance(merges, list) and model.has_tuples:
            index = next(index for index, parts in enumerate(model.merges()) if len(parts) > 2)
            raise ValueError(f"merges[{index}] must be a pair of tokens, without {_TUPLE_FORMAT}")
        return model
