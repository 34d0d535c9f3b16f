"""Turns a conversation into a prompt, with a built model's chat template."""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _folder
from .._errors import ModelError, naming
from .chat_prompt import render_prompt
from .literal_text import Prompt
from .vocabulary import Vocabulary

Messages = Sequence[Mapping[str, Any]]


class Chat:
    def __init__(self, folder: Path, card: _folder.Card, vocabulary: Vocabulary) -> None:
        self._folder, self._card, self._vocabulary = folder, card, vocabulary

    @property
    def has_template(self) -> bool:
        return (self._folder / _folder.CHAT_TEMPLATE).is_file()

    def prompt(
        self, messages: Messages, template: str | None = None, /, **variables: Any
    ) -> Prompt:
        from .chat_template import render

        usual = {"messages": messages, "tools": None, "add_generation_prompt": True}
        given = {**self._card.special_tokens, **usual, **variables}
        name, source = "template_str", template
        if not source:
            name, source = self._template(has_tools=bool(given["tools"]))
        added = {id: token.content for id, token in self._vocabulary.added_tokens.items()}
        controls = [*self._vocabulary.special_tokens.values()]
        controls += [added[id] for id in self._card.eos_token_ids if id in added]
        run = functools.partial(render, source, name)
        return render_prompt(run, source, given, controls, added.values())

    def _template(self, has_tools: bool) -> tuple[str, str]:
        """Return the path and the text of the model's template."""
        path = self._folder / _folder.TOOL_TEMPLATE
        if not (has_tools and path.is_file()):
            path = self._folder / _folder.CHAT_TEMPLATE
        if not path.is_file():
            raise ModelError(f"{path} is missing, so this model continues text and cannot chat")
        with naming(path):
            return str(path), path.read_text(encoding="utf-8-sig")


def objects(given: str | Messages, name: str = "messages") -> Messages:
    """Check a list of objects, which may come as JSON."""
    try:
        items = json.loads(given) if isinstance(given, str) else given
    except json.JSONDecodeError as error:
        raise ValueError(f"{name} is not JSON: {error}") from error
    if not (isinstance(items, Sequence) and all(isinstance(item, Mapping) for item in items)):
        raise ValueError(f"{name} must be a list of objects")
    return items
