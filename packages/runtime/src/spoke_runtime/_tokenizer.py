"""The tokenizer of a model, with its chat template."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _folder
from ._chat_prompt import render_prompt
from ._errors import ModelError, naming, require_type
from ._ids import Batch, Tensor, as_ids, pad_id
from ._model import Model
from ._vocabulary import TokenizerStream

Messages = Sequence[Mapping[str, Any]]
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Tokenizer:
    """Turns text into a model's ids, and back."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model, self._vocabulary = model, model._vocabulary
        self._options = {"add_special_tokens": False, "skip_special_tokens": True}

    @property
    def bos_token_id(self) -> int | None:
        return self._model._card.bos_token_id

    @property
    def eos_token_ids(self) -> NDArray[np.int32]:
        return np.array(self._model._end_ids, np.int32)

    @property
    def pad_token_id(self) -> int:
        return pad_id(self._model)

    def update_options(self, **options: bool | str) -> None:
        """Set `add_special_tokens` (off at first) or `skip_special_tokens` (on at first)."""
        for name, value in options.items():
            if name not in self._options:
                raise ValueError(f"{name!r} is no option: there are {' and '.join(self._options)}")
            if str(value).lower() not in _FLAGS:
                raise ValueError(f"{name} must be True or False, not {value!r}")
            self._options[name] = _FLAGS[str(value).lower()]

    def encode(self, text: str) -> NDArray[np.int32]:
        return np.array(self._encode(text), np.int32)

    def encode_batch(self, texts: Iterable[str]) -> Tensor:
        if isinstance(texts, str):
            raise TypeError("texts must be a list, not one str")
        return Tensor([self._encode(text) for text in texts], self.pad_token_id)

    def decode(self, tokens: ArrayLike) -> str:
        spelled = self._vocabulary.spell(as_ids(tokens), self._options["skip_special_tokens"])
        return spelled.decode(errors="replace")

    def decode_batch(self, tokens: Batch) -> list[str]:
        rows: Any = tokens._rows() if isinstance(tokens, Tensor) else tokens
        return [self.decode(row) for row in rows]

    def to_token_id(self, token: str) -> int:
        if (id := self._vocabulary.tokenizer.token_to_id(token)) is None:
            raise ValueError(f"{token!r} is not a token")
        return id

    def create_stream(self) -> TokenizerStream:
        return TokenizerStream(self._vocabulary, self._options["skip_special_tokens"])

    def apply_chat_template(
        self,
        messages: str | Messages,
        *,
        template_str: str | None = None,
        tools: str | Messages | None = None,
        add_generation_prompt: bool = True,
        **variables: Any,
    ) -> str:
        """Return the prompt for a conversation. `messages` and `tools` are lists, or their JSON.

        When `encode` gets the result, a control token that they spell stays ordinary text.
        """
        from ._chat_template import render

        given = {
            **self._model._card.special_tokens,
            "messages": _objects(messages, "messages"),
            "tools": _objects(tools, "tools") if tools else None,
            "add_generation_prompt": add_generation_prompt,
            **variables,
        }
        name, source = "template_str", template_str
        if not source:
            name, source = self._template(has_tools=bool(given["tools"]))
        added = {id: token.content for id, token in self._vocabulary.added_tokens.items()}
        controls = [*self._vocabulary.special_tokens.values()]
        controls += [added[id] for id in self._model._end_ids if id in added]
        run = functools.partial(render, source, name)
        return render_prompt(run, source, given, controls, added.values())

    def _template(self, has_tools: bool) -> tuple[str, str]:
        """Return the path and the text of the model's template."""
        path = self._model._folder / _folder.TOOL_TEMPLATE
        if not (has_tools and path.is_file()):
            path = self._model._folder / _folder.CHAT_TEMPLATE
        if not path.is_file():
            raise ModelError(f"{path} is missing, so this model continues text and cannot chat")
        with naming(path):
            return str(path), path.read_text(encoding="utf-8-sig")

    def _encode(self, text: str) -> list[int]:
        return self._vocabulary.encode(text, self._options["add_special_tokens"])


def _objects(given: str | Messages, name: str) -> Messages:
    try:
        items = json.loads(given) if isinstance(given, str) else given
    except json.JSONDecodeError as error:
        raise ValueError(f"{name} is not JSON: {error}") from error
    if not (isinstance(items, Sequence) and all(isinstance(item, Mapping) for item in items)):
        raise ValueError(f"{name} must be a list of objects")
    return items
