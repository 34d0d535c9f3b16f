"""One prompt and its answer, for an engine."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import require_type
from ..decoding.continuation import Continuation, FinishReason
from ..decoding.inputs import Input
from .adapters import Adapters
from .ids import as_prompt
from .params import GeneratorParams


class Request:
    """Gets the text that a `Generator` with the same params would give."""

    def __init__(self, params: GeneratorParams) -> None:
        require_type(params, GeneratorParams, "params")
        self._text = Continuation(params._task.for_one_answer())
        options = self._text.options
        if max(options.num_beams, options.num_return_sequences) > 1:
            raise ValueError("a request has one sequence: use a Generator for beams or several")
        self._seen = 0
        self._is_in_engine = False
        self._opaque_data: Any = None

    def add_tokens(self, tokens: ArrayLike) -> None:
        """Add to the prompt. A request that is done can take more, and join an engine again."""
        self._require_idle()
        text = self._text
        ids = as_prompt(text.model, tokens)
        text.model.require_room(min(len(text.tokens) + len(ids), text.options.max_length))
        text.add_prompt(Input(ids))
        self._seen = len(text.tokens)

    def set_active_adapter(self, adapters: Adapters, adapter_name: str | None) -> None:
        require_type(adapters, Adapters, "adapters")
        self._require_idle()
        self._text.reset_cache(adapters._find(adapter_name, self._text.model))

    def has_unseen_tokens(self) -> bool:
        return self._seen < len(self._text.tokens)

    def get_unseen_token(self) -> int:
        if not self.has_unseen_tokens():
            raise RuntimeError("every token has been seen: check has_unseen_tokens")
        self._seen += 1
        return self._text.tokens[self._seen - 1]

    def is_done(self) -> bool:
        return self._text.finish_reason is not None

    def get_finish_reason(self) -> FinishReason | None:
        """Return "end", "length", "stop" or "error", or None while the answer goes on."""
        return self._text.finish_reason

    def get_logprobs(self) -> NDArray[np.float32]:
        """Return the model's log-probability of each token of the answer, before any penalty."""
        return self._text.answer_logprobs()

    def set_opaque_data(self, data: Any) -> None:
        self._opaque_data = data

    def get_opaque_data(self) -> Any:
        return self._opaque_data

    def _require_idle(self) -> None:
        if self._is_in_engine:
            raise RuntimeError("the request is in an engine: let it end, or remove it first")
