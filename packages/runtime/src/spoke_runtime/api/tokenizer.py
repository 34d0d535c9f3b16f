"""The tokenizer of a model, with its chat template."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import require_type
from ..text.chat import Messages, objects
from ..text.vocabulary import TokenizerStream
from .ids import Batch, as_ids
from .model import Model
from .tensors import Tensor

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Tokenizer:
    """Turns text into a model's ids, and back."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model, self._vocabulary = model._loaded, model._loaded.vocabulary
        self._options = {"add_special_tokens": False, "skip_special_tokens": True}

    @property
    def bos_token_id(self) -> int | None:
        return self._model.card.bos_token_id

    @property
    def eos_token_ids(self) -> NDArray[np.int32]:
        return np.array(self._model.end_ids, np.int32)

    @property
    def pad_token_id(self) -> int:
        return self._model.pad_id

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
        return Tensor._padded([self._encode(text) for text in texts], self.pad_token_id)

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
        return self._model.chat.prompt(
            objects(messages),
            template_str,
            tools=objects(tools, "tools") if tools else None,
            add_generation_prompt=add_generation_prompt,
            **variables,
        )

    def _encode(self, text: str) -> list[int]:
        return self._vocabulary.encode(text, self._options["add_special_tokens"])
