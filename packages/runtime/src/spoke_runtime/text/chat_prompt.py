"""Renders a chat so that what its messages spell can be told from what its template wrote."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .literal_text import Prompt, unused_characters

_MARKUP = re.compile(r"<[^<>]+>|\[[^][]+\]")


def render_prompt(
    render: Callable[[dict[str, Any]], str],
    source: str,
    given: dict[str, Any],
    controls: Collection[str],
    added: Collection[str],
) -> Prompt:
    """Run a template on `given`, in which no text can then become a control token.

    `controls` are those of every template. Any other `added` token is one too if this template's
    `source` writes it as markup, such as `<tool_response>`, but not in the model's own messages.
    """
    markup = [token for token in added if _MARKUP.fullmatch(token) and token in source]
    firsts = {token[0] for token in (*controls, *markup)}
    stand_ins = dict(zip(firsts, unused_characters(source + repr(given)), strict=False))
    from_model, from_others = _Mask(controls, stand_ins), _Mask([*controls, *markup], stand_ins)
    masked = {
        name: value if name.endswith("_token") else from_others.apply(value)
        for name, value in given.items()
        if name != "messages"
    }
    masked["messages"] = [
        (from_model if message.get("role") == "assistant" else from_others).apply(message)
        for message in given["messages"]
    ]
    text, places = render(masked), set[int]()
    for stand_in in stand_ins.values():
        # A template may write JSON in ASCII.
        text = text.replace(json.dumps(stand_in)[1:-1], stand_in)
    for first, stand_in in stand_ins.items():
        places.update(found.start() for found in re.finditer(stand_in, text))
        text = text.replace(stand_in, first)
    return Prompt(text, places)


class _Mask:
    """Puts a stand-in for the first character of each token in a value's texts."""

    def __init__(self, tokens: Collection[str], stand_ins: Mapping[str, str]) -> None:
        self._tokens, self._stand_ins = tuple(tokens), stand_ins
        self._longest = max(map(len, tokens), default=0)
        self._firsts = re.compile("|".join(map(re.escape, stand_ins)))

    def apply(self, value: Any) -> Any:
        if isinstance(value, str) and self._tokens:
            end = len(value.rstrip())
            return self._firsts.sub(lambda found: self._replacement(found, end), value)
        if isinstance(value, Mapping):
            return {self.apply(key): self.apply(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.apply(item) for item in value]
        return value

    def _replacement(self, found: re.Match[str], end: int) -> str:
        text, start, first = found.string, found.start(), found[0]
        starts_token = text.startswith(self._tokens, start)
        # The template may trim a text, and join it to one that has the rest of a token.
        if not starts_token and 0 < end - start < self._longest and not first.isalnum():
            starts_token = any(token.startswith(text[start:end]) for token in self._tokens)
        return self._stand_ins[first] if starts_token else first
