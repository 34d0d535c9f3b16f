"""One growing sequence: its tokens, its cache, and the rules that choose and end its answer."""

import copy
import math
import time
from array import array
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..text.stops import StopScanner
from . import penalties, scores
from .cache import Step
from .drafts import draft
from .inputs import Input, Insert, Rows
from .scores import Scores
from .task import Task

if TYPE_CHECKING:
    from ..text.guidance import Guide

FinishReason = Literal["end", "length", "stop", "error"]


class Continuation:
    """`tokens[start:]` is the answer. `cache` may lag behind `tokens`, or end in a draft."""

    def __init__(self, task: Task) -> None:
        self.model, self.options, self._task = task.model, task.options(), task
        self.adapter: _core.Adapter | None = None
        self.cache = self.model.new_cache()
        self.inserts: tuple[Insert, ...] = ()
        self.source: Rows | None = None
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
        cache = self.model.new_cache(adapter)
        if self.source is not None:
            cache.sequence.attend_to(self.source)
        self.adapter, self.cache = adapter, cache

    def logits(self) -> Scores | None:
        """Return a copy of the next logits, if a pass has computed them."""
        known = self.cache.logits_after(self._view())
        return None if known is None else known.copy()

    def next_step(self, room: int, may_draft: bool) -> Step | None:
        cache, length = self.cache, len(self.tokens)
        if cache.logits_after(self._view()) is not None:
            return None
        cache.truncate(min(cache.common_prefix(self._view()), length - 1))
        cached = len(cache)
        for position, each in self.inserts:
            if position >= cached:
                cache.sequence.insert(position, each.rows, each.places, each.is_joint)
        pending = self.tokens[cached:].tolist()
        if len(pending) == 1:
            guesses = self._draft() if may_draft else []
            return Step(cache, pending + guesses, 1 + len(guesses))
        if not room:
            return None
        count = self._step_size(min(len(pending), room))
        return Step(cache, pending[:count], int(count == len(pending)))

    def require_fit(self, added: int) -> None:
        length, context = len(self.tokens) + added, self.model.context_length
        if length > context:
            raise ValueError(f"{length} tokens do not fit the model's context of {context}")
        if length > self.options.max_length:
            raise ValueError(f"{length} tokens do not fit max_length={self.options.max_length}")

    def add_prompt(self, given: Input) -> None:
        self.require_fit(len(given.ids))
        known = len(self.tokens)
        if given.source is not None:
            self.source = given.source
            self.reset_cache(self.adapter)
        self.cache.truncate(known)
        self.inserts += tuple(Insert(known + at, each) for at, each in given.inserts)
        self.tokens.extend(given.ids)
        self._begin_answer()

    def rewind(self, length: int) -> None:
        """The part of the answer that stays is replayed, for the grammar and the stop strings."""
        if any(each.position < length < each.end for each in self.inserts):
            raise ValueError(f"cannot rewind to {length}: that is within an image or a sound")
        self.inserts = tuple(each for each in self.inserts if each.position < length)
        self.cache.truncate(length)
        kept, logprobs = self.tokens[self.start : length], self.logprobs
        del self.tokens[min(self.start, length) :]
        self._begin_answer()
        for token in kept:
            self.accept(token)
        self.logprobs = logprobs[: len(kept)]

    def constrain(self, scores: Scores) -> None:
        """Apply the penalties, the bans and the grammar, in place."""
        ends, options = self.model.end_ids, self.options
        penalties.adjust(scores, self._view(), self.start, options, ends)
        banned = penalties.banned(self._view(), self.start, options, ends)
        forced = penalties.forced(len(self.tokens), self.limit, options)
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
        if self._task.rules:
            self._task.rules(self.tokens[self.start :], scores)

    def advance(self, logits: Scores) -> None:
        """Choose the next token. It overwrites `logits`."""
        logprobs = scores.log_softmax(logits) if self.options.logprobs else None
        self.constrain(logits)
        position = len(self.tokens)
        token = scores.draw(self.model.native, logits, self.options, self.variant, position)
        self.accept(token, math.nan if logprobs is None else float(logprobs[token]))
        if self._guide and not self.finish_reason:
            for forced in self._guide.forced():
                if not self.finish_reason:
                    self.accept(forced)

    def accept(self, token: int, logprob: float = math.nan) -> None:
        self.latest = token
        if token in self.model.end_ids:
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

    def _step_size(self, wanted: int) -> int:
        """Return how many pending tokens the next pass takes, where it has room for `wanted`."""
        cached = len(self.cache)
        if cached < self.rope_length:
            # As in transformers, the whole prompt is turned for its own length.
            return self.rope_length - cached
        end = cached + self.model.step_size(cached, min(wanted, self.options.chunk_size or wanted))
        for insert in self.inserts:
            if insert.embeddings.is_joint and insert.position < end < insert.end:
                end = insert.end
        return end - cached

    def _draft(self) -> list[int]:
        """Return tokens to check in this pass. Their logits do not depend on the pass."""
        length, options = len(self.tokens), self.options
        most = min(self.model.draft_room(length), self.limit - length - 1)
        most = min(most, options.prompt_lookup_num_tokens)
        is_answering = length > self.start and options.num_beams == 1
        return draft(self.tokens, most) if is_answering and most > 0 else []

    def _view(self) -> NDArray[np.int32]:
        """`tokens` cannot grow while this lives."""
        return np.frombuffer(self.tokens, np.int32)

    def _begin_answer(self) -> None:
        options = self.options
        self.start, self.logprobs = len(self.tokens), []
        self.latest = self.tokens[-1] if self.tokens else -1
        rope_length = self.start if self.start > self.model.native.fixed_rope_length else 0
        if rope_length != self.rope_length:
            self.rope_length = rope_length
            self.reset_cache(self.adapter)
        self._deadline = time.perf_counter() + (options.max_time or math.inf)
        room = options.max_new_tokens or options.max_length
        self.limit = min(options.max_length, self.start + room)
        self.finish_reason = "length" if self.start >= self.limit else None
        self._guide = self._task.guide.copy() if self._task.guide else None
        if options.stop_strings and self.tokens:
            self._stops = StopScanner(self.model.vocabulary, options.stop_strings, self.latest)
