"""The templates and the special tokens of `TemplateProcessing`, as text and as JSON."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._checks import Id, Json, checked, member

TemplateLike = str | Sequence[str]
SpecialTokenLike = tuple[str, int] | tuple[int, str] | Mapping[str, Any]


class Slot(NamedTuple):
    """Its `kind` is "Sequence", with the id "A" or "B", or "SpecialToken"."""

    kind: str
    id: str
    type_id: int

    def __str__(self) -> str:
        return f"{'$' * (self.kind == 'Sequence')}{self.id}:{self.type_id}"

    def json(self) -> Json:
        return {self.kind: {"id": self.id, "type_id": self.type_id}}


def parse_template(template: TemplateLike) -> list[Slot]:
    words = template.split(" ") if isinstance(template, str) else template
    return list(map(_parse_slot, checked(words, list[str], "a template")))


def read_template(document: Json, key: str) -> list[Slot]:
    slots = []
    for entry in member(document, key, list[dict]):  # type: ignore[type-arg]
        kind = "Sequence" if "Sequence" in entry else "SpecialToken"
        fields = member(entry, kind, dict)
        slots.append(Slot(kind, member(fields, "id", str), member(fields, "type_id", Id)))
    return slots


def special_token(given: SpecialTokenLike) -> Json:
    if isinstance(given, Mapping):
        ids, tokens = member(given, "ids", list[Id]), member(given, "tokens", list[str])
        if len(ids) != len(tokens):
            raise ValueError("a special token's ids and tokens must be of the same length")
        return {"id": member(given, "id", str), "ids": ids, "tokens": tokens}
    pair = given[::-1] if given and isinstance(given[0], int) else given
    token, token_id = checked(pair, tuple[str, Id], "a special token")
    return {"id": token, "ids": [token_id], "tokens": [token]}


def _parse_slot(word: str) -> Slot:
    parts = re.fullmatch(r"(?:\$([ABab]?|[0-9]+)|([^$:][^:]*|))(?::([0-9]+))?", word)
    if parts is None:
        raise ValueError(f'Cannot build a template\'s piece from "{word}"')
    sequence, special, type_id = parts.groups()
    if sequence is None:
        return Slot("SpecialToken", special, int(type_id or 0))
    implied = sequence if sequence.isdigit() else 0
    return Slot("Sequence", "B" if sequence in ("B", "b") else "A", int(type_id or implied))
