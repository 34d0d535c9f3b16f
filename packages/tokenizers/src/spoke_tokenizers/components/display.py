"""Shows a component's JSON as `tokenizers` does in `repr` and `str`."""

import decimal
import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from .._checks import Json

# The keys whose strings are the names of choices, and have no quotes.
_CHOICES = {"behavior", "prepend_scheme", "direction", "strategy", "progress_format"}
_STRUCTS = {"truncation": "TruncationParams", "padding": "PaddingParams"}
_STRUCTS |= {"bpe_trainer": "BpeTrainer", "special_tokens[]": "AddedToken"}
_STRUCTS |= {"special_tokens{}": "SpecialToken"}
_TUPLES = {"sep", "cls", "merges[]", "vocab[]"}


@dataclass(frozen=True)
class Display:
    most_items: int
    longest_text: int | None = None

    def struct(self, name: str, fields: Json) -> str:
        kept = ((key, value) for key, value in fields.items() if key != "type")
        # A template names its sequences without quotes.
        shown = (
            f"{key}={value if (name, key) == ('Sequence', 'id') else self.value(key, value)}"
            for key, value in kept
        )
        return f"{name}({', '.join(shown)})"

    def value(self, key: str, value: object) -> str:
        """`key` is where it stands. That of an item ends in [] or {}."""
        if isinstance(value, str):
            cut = value[: self.longest_text]
            return value if key in _CHOICES else f'"{cut}{"..." * (cut != value)}"'
        if isinstance(value, float):
            single = struct.unpack("f", struct.pack("f", value))[0] if key == "dropout" else value
            return f"{decimal.Decimal(repr(single)).normalize():f}"
        if isinstance(value, list | tuple):
            items = self.listed(self.value(f"{key}[]", item) for item in value)
            return f"({items})" if key in _TUPLES else f"[{items}]"
        return self._object(key, value) if isinstance(value, dict) else str(value)

    def _object(self, key: str, fields: Json) -> str:
        if key in ("pattern", "strategy", "single[]", "pair[]"):
            [(name, inner)] = fields.items()
            is_struct = isinstance(inner, dict)
            return self.struct(name, inner) if is_struct else f"{name}({self.value('', inner)})"
        if key in _STRUCTS or (key not in ("vocab", "special_tokens") and "type" in fields):
            return self.struct(_STRUCTS.get(key) or fields["type"], fields)
        items = (f"{self.value('', k)}:{self.value(key + '{}', v)}" for k, v in fields.items())
        return f"{{{self.listed(items)}}}"

    def listed(self, items: Iterator[str]) -> str:
        first = list(itertools.islice(items, self.most_items))
        return ", ".join([*first, *("..." for _ in itertools.islice(items, 1))])


REPR, STR = Display(99), Display(5, 100)
