"""Sorts the many shapes of input into sequences of texts."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

_Item = TypeVar("_Item")

TextInputSequence = str
PreTokenizedInputSequence = Sequence[str]
InputSequence = TextInputSequence | PreTokenizedInputSequence
TextEncodeInput = TextInputSequence | Sequence[TextInputSequence]
PreTokenizedEncodeInput = PreTokenizedInputSequence | Sequence[PreTokenizedInputSequence]
EncodeInput = TextEncodeInput | PreTokenizedEncodeInput


def as_sequence(given: Any, is_pretokenized: bool) -> Sequence[str]:
    """The core checks that each text is a str."""
    if not is_pretokenized:
        return Single(given)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"a pre-tokenized sequence is a list of str, not {type(given).__name__}")
    return tuple(given)


def as_sequences(given: Any, is_pretokenized: bool) -> list[Sequence[str]]:
    """Return the one or two sequences of an item of a batch."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    items = tuple(given) if is_list else ()
    if len(items) == 2 and not (is_pretokenized and isinstance(items[0], str)):
        return [as_sequence(item, is_pretokenized) for item in items]
    return [as_sequence(items if is_list and is_pretokenized else given, is_pretokenized)]


def as_batch(items: Iterable[_Item]) -> tuple[_Item, ...]:
    if isinstance(items, str):
        raise TypeError("a batch is a list, not one str")
    return tuple(items)


class Single(tuple[str]):
    """A sequence that is one text, which the tokenizer splits into words."""

    def __new__(cls, text: str) -> "Single":
        return super().__new__(cls, (text,))
