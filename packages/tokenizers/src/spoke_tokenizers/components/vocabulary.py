"""A model's tokens, packed for the core. Python's list and dict of them are made when needed."""

import enum
import functools
import re
from collections.abc import Mapping, Sequence
from typing import Self

from .. import _core
from .._fields import NO_ID, field_at, pack


class Kind(enum.IntEnum):
    """Numbered as SentencePiece numbers them. Text only ever matches NORMAL and USER_DEFINED."""

    ABSENT = 0
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class Vocabulary:
    """It never changes. `row` has its three fields: the bytes, the offsets and the kinds."""

    def __init__(self, row: bytes | memoryview) -> None:
        self.row = memoryview(row)
        self.kinds = bytes(field_at(self.row, 2))

    @classmethod
    def of_tokens(cls, tokens: list[str | None], kinds: Sequence[int] | None = None) -> Self:
        """None stands for an id that has no token."""
        if len(tokens) > _core.ID_LIMIT:
            raise ValueError(f"there must be at most {_core.ID_LIMIT} tokens")
        if kinds is None:
            kinds = [token is not None for token in tokens]
        vocabulary = cls(pack(*_core.pack_tokens(tokens), bytes(kinds)))
        vars(vocabulary)["tokens"] = tokens
        return vocabulary

    @classmethod
    def of_ids(cls, ids: Mapping[str, int], kinds: Sequence[int] | None = None) -> Self:
        numbers = list(ids.values())
        if set(map(type, numbers)) <= {int} and numbers == list(range(len(numbers))):
            return cls.of_tokens(list(ids), kinds)
        for token, number in ids.items():
            is_integer = hasattr(number, "__index__") and not isinstance(number, bool)
            if not (is_integer and 0 <= number < _core.ID_LIMIT):
                limits = f"from 0 to {_core.ID_LIMIT - 1}"
                raise ValueError(f"the id of {token!r:.60} must be an integer {limits}")
        tokens: list[str | None] = [None] * (max(numbers) + 1)
        for token, number in ids.items():
            if tokens[number] is not None:
                raise ValueError(f"{tokens[number]!r:.60} and {token!r:.60} share the id {number}")
            tokens[number] = token
        return cls.of_tokens(tokens, kinds)

    @functools.cached_property
    def tokens(self) -> list[str | None]:
        return _core.unpack_tokens(self.row)

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.tokens) if token is not None}

    @property
    def id_count(self) -> int:
        """One more than the highest id."""
        return len(self.kinds)

    @property
    def size(self) -> int:
        return len(self.kinds) - self.kinds.count(Kind.ABSENT)

    def id_or_none(self, token: str | None) -> int:
        """Return an id as the core takes it."""
        return NO_ID if token is None else self.find([token])[0]

    def find(self, tokens: list[str]) -> list[int]:
        """Look a few tokens up without making the dict of them all."""
        if "ids" in vars(self):
            return [self.ids.get(token, NO_ID) for token in tokens]
        return _core.find_tokens(self.row, tokens)

    def token(self, id: int) -> str:
        start, stop = field_at(self.row, 1).cast("I")[id : id + 2]
        return bytes(field_at(self.row, 0)[start:stop]).decode()

    def of_kind(self, kind: Kind) -> dict[int, str]:
        found = re.finditer(re.escape(bytes([kind])), self.kinds)
        return {each.start(): self.token(each.start()) for each in found}

    def byte_ids(self) -> list[int]:
        return self.find([f"<0x{byte:02X}>" for byte in range(256)])
