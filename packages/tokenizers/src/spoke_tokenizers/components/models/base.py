"""What the four models share."""

import json
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, SupportsIndex

from ... import _core
from ..._checks import Json, checked, member
from ..._errors import naming
from ..._fields import Field, pack, split_off
from ..._files import PathLike, parse_json, write_file
from ..base import Component
from ..display import Display
from ..editing import EDITING
from ..strings import Token
from ..trainers import Trainer
from ..vocabulary import Kind, Vocabulary

# The key of what tokenizer.json has no place for. Only pickles and compiled files hold it.
EXTRAS = "spoke"


class Model(Component):
    """The base of all models."""

    # The keys that a model of this kind has in JSON, apart from its settings.
    _DATA_KEYS: ClassVar[tuple[str, ...]] = ("vocab",)
    _DATA_FIELDS: ClassVar[int] = 0

    def __init__(self, vocabulary: Vocabulary, data: bytes | memoryview = b"") -> None:
        """`data` is the row of fields that follows the vocabulary: merges, or scores."""
        self.vocabulary, self._data = vocabulary, memoryview(data)
        # By whether they read bytes.
        self._natives: dict[bool, _core.Model] = {}

    def tokenize(self, sequence: str) -> list[Token]:
        ids, spans = self.native(reads_bytes=False).tokenize(sequence)
        word, tokens = sequence.encode(), self.vocabulary.tokens
        return [
            Token(id, self._shown(id, word[start:end]) or tokens[id] or "", (start, end))
            for id, (start, end) in zip(ids, spans, strict=True)
        ]

    def token_to_id(self, token: str) -> int | None:
        return self.vocabulary.ids.get(token)

    def id_to_token(self, id: SupportsIndex) -> str | None:
        number, tokens = operator.index(id), self.vocabulary.tokens
        return tokens[number] if 0 <= number < len(tokens) else None

    def save(
        self, folder: PathLike, prefix: str | None = None, name: str | None = None
    ) -> list[str]:
        """Write the model's own files, and return their paths. `name` is the older `prefix`."""
        prefix = name if prefix is None else prefix
        start = f"{prefix}-" if prefix is not None else ""
        files = {
            os.fspath(Path(folder, start + name)): text for name, text in self._files().items()
        }
        for path, text in files.items():
            write_file(path, text.encode())
        return list(files)

    def get_trainer(self) -> Trainer:
        """Return a trainer for this kind of model, with the default settings."""
        return self.trainer_class()()

    @classmethod
    def trainer_class(cls) -> type[Trainer]:
        raise NotImplementedError

    def shown(self, display: Display) -> str:
        fields = {key: value for key, value in self.to_json().items() if key != EXTRAS}
        return display.struct(self.type_name(), fields)

    def _clear_cache(self) -> None:
        self.reset_cache()

    def reset_cache(self) -> None:
        for native in list(self._natives.values()):
            native.reset_cache()

    def _resize_cache(self, capacity: int) -> None:
        """The cache has a fixed size. transformers calls this, and `_clear_cache`."""

    def _note_edit(self) -> None:
        self._natives = {}
        super()._note_edit()

    def native(self, reads_bytes: bool) -> _core.Model:
        with EDITING:
            if reads_bytes not in self._natives:
                head, tail = pack(self.type_name()), pack(*self._options(reads_bytes))
                data, _ = split_off(self._data, self._DATA_FIELDS)
                description = b"".join([head, self.vocabulary.row, data, tail])
                self._natives[reads_bytes] = _core.Model(description, b"")
            return self._natives[reads_bytes]

    def _options(self, reads_bytes: bool) -> list[Field]:
        """The last fields of its description, as the core's model of this name reads them."""
        raise NotImplementedError

    def can_read_bytes(self) -> bool:
        """Whether it can take a word's bytes in place of their spelling in the byte alphabet."""
        return False

    def is_random(self) -> bool:
        return False

    def _shown(self, id: int, covered: bytes) -> str | None:
        """The text of a token, if that is not the vocabulary's."""
        return None

    def _files(self) -> Mapping[str, str]:
        ids = self.vocabulary.ids
        return {"vocab.json": json.dumps(ids, ensure_ascii=False, separators=(",", ":"))}

    def settings_json(self) -> Json:
        """All of its JSON but the vocabulary and its data."""
        return super().to_json()

    def to_json(self) -> Json:
        document = {**self.settings_json(), "vocab": self.vocabulary.ids}
        if max(self.vocabulary.kinds, default=0) > Kind.NORMAL:
            document[EXTRAS] = {**document.get(EXTRAS, {}), "kinds": self.vocabulary.kinds.hex()}
        return document

    @classmethod
    def from_json(cls, document: Json) -> Self:
        vocabulary = Vocabulary.of_ids(member(document, "vocab", dict), stored_kinds(document))
        return cls.assembled(document, vocabulary, b"")

    @classmethod
    def assembled(cls, document: Json, vocabulary: Vocabulary, data: bytes | memoryview) -> Self:
        model = cls.__new__(cls)
        Model.__init__(model, vocabulary, data)
        given = {key: value for key, value in document.items() if value is not None}
        vars(model).update(cls._read_settings(given))
        return model

    @classmethod
    def of_compiled(cls, document: Json, description: memoryview, tables: memoryview) -> Self:
        native = _core.Model(description, tables)
        vocabulary, rest = split_off(split_off(description, 1)[1], 3)
        data, _ = split_off(rest, cls._DATA_FIELDS)
        model = cls.assembled(document, Vocabulary(vocabulary), data)
        model._natives[member(document, "reads_bytes", bool)] = native
        return model

    @classmethod
    def required_keys(cls) -> set[str]:
        return super().required_keys() | set(cls._DATA_KEYS)


def stored_kinds(document: Json) -> bytes | None:
    kinds = member(member(document, EXTRAS, dict, {}), "kinds", str, None)
    return None if kinds is None else bytes.fromhex(kinds)


def read_vocab_json(path: PathLike) -> dict[str, int]:
    with naming(path):
        ids: dict[str, int] = checked(parse_json(Path(path).read_bytes()), dict, "the top level")
        Vocabulary.of_ids(ids)
    return ids


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)
