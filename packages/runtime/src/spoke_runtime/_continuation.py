"""One growing sequence: its tokens, its cache, and the rules that choose and end its answer."""

import copy
import math
import time
from array import array
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _core, _penalties, _scores
from ._params import GeneratorParams
from ._scores import Scores
from ._stops import StopScanner

if TYPE_CHECKING:
    from ._guidance import Guide

FinishReason = Literal["end", "length", "stop", "error"]


class Continuation:
    """`tokens[start:]` is the answer. `cache` holds a prefix of `tokens`, and may lag behind."""

    def __init__(self, params: GeneratorParams) -> None:
        self.model, self.options, self._grammar = params._model, params._settled(), params._guide
        self.adapter: _core.Adapter | None = None
        self.cache = _core.Sequence(self.model._native)
        self.tokens = array("i")
        self.start = 0
        self.variant = 0
        self.latest = -1
        self.logprobs: list[float] = []
        self.finish_reason: FinishReason | None = None
        # The length of a prompt for which dynamic RoPE has grown. No other text can use its cache.
        self.rope_length = 0
        self.limit = self.options.max_length
        self._deadline = math.inf
        self._guide: Guide | None = None
        self._stops: StopScanner | None = None

    def ids(self) -> NDArray[np.int32]:
        return np.array(self.tokens, np.int32)

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin.cache = self.cache.copy()
        twin.tokens, twin.logprobs = self.tokens[:], self.logprobs[:]
        twin._guide = self._guide.copy() if self._guide else None
        twin._stops = self._stops.copy() if self._stops else None
        return twin

    def reset_cache(self, adapter: _core.Adapter | None) -> None:
        self.adapter, self.cache = adapter, _core.Sequence(self.model._native, adapter)

    def pending(self) -> list[int]:
        """Return the tokens that the model must see to give the next logits."""
        if len(self.cache) >= len(self.tokens):
            self.cache.truncate(len(self.tokens) - 1)
        return self.tokens[len(self.cache) :].tolist()

    def step_size(self, wanted: int) -> int:
        """Return how many pending tokens the next pass takes, where it has room for `wanted`."""
        if len(self.cache) < self.rope_length:
            # As in transformers, the whole prompt is turned for its own length.
            return self.rope_length - len(self.cache)
        wanted = min(wanted, self.options.chunk_size or wanted)
        return self.model._step_size(len(self.cache), wanted)

    def add_prompt(self, ids: list[int]) -> None:
        length, context = len(self.tokens) + len(ids), self.model.context_length
        if length > context:
            raise ValueError(f"{length} tokens do not fit the model's context of {context}")
        if length > self.options.max_length:
            raise ValueError(f"{length} tokens do not fit max_length={self.options.max_length}")
        self.tokens.extend(ids)
        self._begin_answer()

    def rewind(self, length: int) -> None:
        """The part of the answer that stays is replayed, for the grammar and the stop strings."""
        self.cache.truncate(length)
        kept, logprobs = self.tokens[self.start : length], self.logprobs
        del self.tokens[min(self.start, length) :]
        self._begin_answer()
        for token in kept:
            self.accept(token)
        self.logprobs = logprobs[: len(kept)]

    def constrain(self, scores: Scores) -> None:
        """Apply the penalties, the bans and the grammar, in place."""
        ends, options = self.model._end_ids, self.options
        _penalties.adjust(scores, self._view(), self.start, options, ends)
        banned = _penalties.banned(self._view(), self.start, options, ends)
        forced = _penalties.forced(len(self.tokens), self.limit, options)
        if forced and not self._guide:
            scores[:] = -np.inf
            scores[forced] = 0
            return
        if self._guide:
            self._guide.mask(scores)
        if banned:
            before = scores[banned]
            scores[banned] = -np.inf
            # A grammar comes first: a ban must not leave it without a token.
            if self._guide and scores.max() == -np.inf:
                scores[banned] = before

    def advance(self, logits: Scores) -> None:
        """Choose the next token. It overwrites `logits`."""
        logprobs = _scores.log_softmax(logits) if self.options.logprobs else None
        self.constrain(logits)
        position = len(self.tokens)
        token = _scores.draw(self.model._native, logits, self.options, self.variant, position)
        self.accept(token, math.nan if logprobs is None else float(logprobs[token]))
        if self._guide and not self.finish_reason:
            for forced in self._guide.forced():
                if not self.finish_reason:
                    self.accept(forced)

    def accept(self, token: int, logprob: float = math.nan) -> None:
        self.latest = token
        if token in self.model._end_ids:
            # As in onnxruntime-genai, the sequence does not take it.
            self.finish_reason = "end"
            return
        self.tokens.append(token)
        if self.options.logprobs:
            self.logprobs.append(logprob)
        if self._stops:
            self._stops.add(token)
        if self._guide and self._guide.advance(token):
            self.finish_reason = "end"
        elif self._stops and self._stops.has_stopped:
            self.finish_reason = "stop"
        elif len(self.tokens) >= self.limit or time.perf_counter() > self._deadline:
            self.finish_reason = "length"

    def answer_logprobs(self) -> NDArray[np.float32]:
        if not self.options.logprobs:
            raise ValueError("log-probabilities are only kept with the search option logprobs=True")
        return np.array(self.logprobs, np.float32)

    def _view(self) -> NDArray[np.int32]:
        """`tokens` cannot grow while this lives."""
        return np.frombuffer(self.tokens, np.int32)

    def _begin_answer(self) -> None:
        options = self.options
        self.start, self.logprobs = len(self.tokens), []
        self.latest = self.tokens[-1] if self.tokens else -1
        rope_length = self.start if self.start > self.model._native.fixed_rope_length else 0
        if rope_length != self.rope_length:
            self.rope_length = rope_length
            self.reset_cache(self.adapter)
        self._deadline = time.perf_counter() + (options.max_time or math.inf)
        room = options.max_new_tokens or options.max_length
        self.limit = min(options.max_length, self.start + room)
        self.finish_reason = "length" if self.start >= self.limit else None
        self._guide = self._grammar.copy() if self._grammar else None
        if options.stop_strings and self.tokens:
            self._stops = StopScanner(self.model._vocabulary, options.stop_strings, self.latest)
