"""The settings that the Metaspace pre-tokenizer and decoder share."""

from typing import Literal, Self

from .._checks import Char, Json
from .base import Component, component


@component
class MetaspaceSettings(Component):
    _OPTIONAL = ("prepend_scheme", "split")

    replacement: Char = "▁"
    prepend_scheme: Literal["always", "first", "never"] = "always"
    split: bool = True

    @classmethod
    def from_json(cls, document: Json) -> Self:
        """Older files have `add_prefix_space` in place of the scheme."""
        scheme = {"prepend_scheme": "never"} if document.get("add_prefix_space") is False else {}
        given = {key: value for key, value in document.items() if value is not None}
        return super().from_json({**given, **scheme})
