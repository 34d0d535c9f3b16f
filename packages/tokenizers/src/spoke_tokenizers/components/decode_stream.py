"""Decodes ids as they arrive."""

import operator
from collections.abc import Iterable
from typing import Protocol, SupportsIndex

_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"


class Decodes(Protocol):
    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool, /) -> str: ...


class DecodeStream:
    """Gives the text that each new id adds, which can depend on the ids before it.

    `ids` are those of a prompt, whose own text is not wanted.
    """

    def __init__(
        self, ids: Iterable[SupportsIndex] | None = None, skip_special_tokens: bool | None = False
    ) -> None:
        self._skips = bool(skip_special_tokens)
        # The ids whose text has been given out, as far back as the next text depends on them.
        self._context: tuple[int, ...] = ()
        self._context_text = ""
        self._pending = tuple(map(operator.index, () if ids is None else ids))

    def step(self, tokenizer: Decodes, id: SupportsIndex | Iterable[SupportsIndex]) -> str | None:
        """Add one id or several. Return their text, or None until they end a character."""
        new = tuple(map(operator.index, id if isinstance(id, Iterable) else [id]))
        context, known, pending = self._context, self._context_text, self._pending
        if not known and (context or pending):
            text = tokenizer.decode(context + pending, self._skips)
            if not text.endswith(_REPLACEMENT):
                context, known, pending = context + pending, text, ()
        pending += new
        text = tokenizer.decode(context + pending, self._skips)
        if len(text.encode()) <= len(known.encode()) or text.endswith(_REPLACEMENT):
            self._context, self._context_text, self._pending = context, known, pending
            return None
        if not text.startswith(known):
            raise ValueError(
                f"Invalid prefix: id {pending[-1]} turns the earlier text {known!r} into {text!r}"
            )
        self._context, self._pending = pending, ()
        self._context_text = tokenizer.decode(pending, self._skips)
        return text[len(known) :]
