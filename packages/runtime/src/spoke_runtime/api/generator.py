"""Generates for one prompt or a batch of them, a token at a time."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import require_type
from ..decoding.continuation import Continuation, FinishReason
from ..decoding.generation import Generation
from ..decoding.inputs import Input
from .adapters import Adapters
from .ids import Batch, as_prompts
from .model import Model
from .params import GeneratorParams
from .tensors import Tensor


class Generator:
    """Holds sequences and their caches. It is for one thread at a time.

    Sequence `p * num_return_sequences + i` is answer `i` to prompt `p`.
    """

    def __init__(self, model: Model, params: GeneratorParams) -> None:
        require_type(model, Model, "model")
        require_type(params, GeneratorParams, "params")
        if params._task.model is not model._loaded:
            raise ValueError("these params are for another model")
        self._model, self._generation = model, Generation(params._task)
        # The arrays that go with the next tokens, and all that were last given.
        self._waiting: dict[str, NDArray[Any]] = {}
        self._inputs: dict[str, NDArray[Any]] = {}

    def append_tokens(self, tokens: Batch) -> None:
        """Run the model on a prompt, or on one for each row of a batch, and start a new answer.

        After an error or a Ctrl-C, the generator is as it was.
        """
        self._append(tokens, {})

    def set_inputs(self, inputs: Mapping[str, Tensor | ArrayLike]) -> None:
        """Append the "input_ids" that a multimodal processor has made, with their media."""
        arrays = {name: np.asarray(inputs[name]) for name in inputs if name != "input_ids"}
        if "input_ids" in inputs:
            self._append(inputs["input_ids"], arrays)
        else:
            self._waiting |= arrays

    def set_model_input(self, name: str, value: Tensor | ArrayLike) -> None:
        """Give one array, such as "pixel_values". It goes with the next tokens."""
        self.set_inputs({name: value})

    def get_input(self, name: str) -> NDArray[Any]:
        """Return a copy of an array that was last given under this name."""
        inputs = self._inputs | self._waiting
        if name not in inputs:
            raise ValueError(f"{name!r} has not been given. These have: {', '.join(inputs)}")
        return inputs[name].copy()

    def generate_next_token(self) -> None:
        self._generation.step()

    def is_done(self) -> bool:
        return self._generation.is_done()

    def get_next_tokens(self) -> NDArray[np.int32]:
        """Return each sequence's latest token, or padding if it ended in an earlier step."""
        return np.array(
            [id for each in self._generation.searches for id in each.latest()], np.int32
        )

    def get_sequence(self, index: int) -> NDArray[np.int32]:
        """Return a copy of a prompt and its answer, without padding or the token that ended it."""
        return self._text(index).ids()

    def get_logprobs(self, index: int) -> NDArray[np.float32]:
        """Return the model's log-probability of each token of an answer, before any penalty."""
        return self._text(index).answer_logprobs()

    def get_finish_reason(self, index: int) -> FinishReason | None:
        """Return "end", "length" or "stop", or None while the answer goes on."""
        return self._text(index).finish_reason

    def token_count(self) -> int:
        """Return the length of the longest sequence."""
        return max((len(text.tokens) for text in self._generation.texts()), default=0)

    def get_logits(self) -> NDArray[np.float32]:
        """Return a copy of the next logits, as (rows, 1, vocabulary). Idle rows hold zeros."""
        generation = self._generation
        is_running = [slot is not None for slot in generation.slots()]
        logits = np.zeros((len(is_running), 1, self._model.vocab_size), np.float32)
        if generation.is_done():
            # A caller who scores a text wants these although max_length allows no more tokens.
            texts = generation.texts()
            logits[: len(texts), 0] = generation.logits_of(texts)
        else:
            logits[is_running, 0] = generation.next_logits()
        return logits

    def set_logits(self, logits: ArrayLike) -> None:
        """Replace the logits from which the next token is chosen."""
        self._generation.running()
        is_running = [slot is not None for slot in self._generation.slots()]
        size = self._model.vocab_size
        given = np.asarray(logits, np.float32)
        if given.size != len(is_running) * size:
            raise ValueError(
                f"logits must have the shape {(len(is_running), 1, size)}, not {given.shape}"
            )
        self._generation.given = given.reshape(-1, size)[is_running]

    def get_output(self, name: str) -> NDArray[np.float32]:
        if name != "logits":
            raise ValueError(f"the model's one output is 'logits', not {name!r}")
        return self.get_logits()

    def rewind_to(self, new_length: int) -> None:
        """Keep the first `new_length` tokens of each sequence, and their cache."""
        length = operator.index(new_length)
        if not 0 <= length <= self.token_count():
            raise ValueError(f"cannot rewind to {length}: there are {self.token_count()} tokens")
        self._generation.rewind(length)

    def set_active_adapter(self, adapters: Adapters, adapter_name: str | None) -> None:
        """Run with an adapter, or with none. The tokens so far are computed again with it."""
        require_type(adapters, Adapters, "adapters")
        self._generation.use_adapter(adapters._find(adapter_name, self._model._loaded))

    def _append(self, tokens: Batch, arrays: dict[str, NDArray[Any]]) -> None:
        generation, arrays = self._generation, self._waiting | arrays
        size = len(generation.searches) or generation.options.batch_size
        prompts = as_prompts(generation.model, tokens, size)
        # Encoders take far longer than this check.
        if arrays:
            generation.blank.require_fit(max(map(len, prompts)))
        senses = self._model._senses
        generation.append(senses.inputs(prompts, arrays) if arrays else list(map(Input, prompts)))
        ids = Tensor._padded(prompts, generation.model.pad_id).as_numpy()
        self._waiting, self._inputs = {}, arrays | {"input_ids": ids}

    def _text(self, index: int) -> Continuation:
        texts = self._generation.texts()
        if not texts and index == 0:
            return self._generation.blank
        if not 0 <= index < len(texts):
            raise IndexError(f"there is no sequence {index}: there are {len(texts)}")
        return texts[index]
