"""Decides which tokens an engine's next pass holds, and which caches requests share."""

from collections import deque
from typing import NamedTuple

import numpy as np

from .. import _core
from .cache import Cache, Step
from .continuation import Continuation
from .loaded import LoadedModel

_MOST_RUNNING = 32
# A pass with this many prompt tokens is efficient, and delays the running answers little.
_PROMPT_TOKENS = 96
# A shorter prefix is computed sooner than it is waited for.
_WORTH_WAITING = 16
_KEPT_CACHES = 4


class _Kept(NamedTuple):
    cache: Cache
    adapter: _core.Adapter | None


class Schedule:
    """Every running answer is in each pass, and prompts take turns at the rest of it."""

    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._waiting: dict[Continuation, None] = {}
        self._running: list[Continuation] = []
        # Whose prompt a request waits for, and up to which token.
        self._leaders: dict[Continuation, tuple[Continuation, int]] = {}
        self._kept: deque[_Kept] = deque(maxlen=_KEPT_CACHES)

    def __bool__(self) -> bool:
        return bool(self._waiting or self._running)

    def add(self, text: Continuation) -> None:
        self._waiting[text] = None

    def remove(self, text: Continuation) -> None:
        """The request gives up its cache, as its owner may keep it for long."""
        if text in self._running:
            self._running.remove(text)
            if not text.rope_length:
                self._kept.append(_Kept(text.cache, text.adapter))
        self._waiting.pop(text, None)
        self._leaders.pop(text, None)
        text.reset_cache(text.adapter)

    def running(self) -> list[Continuation]:
        return list(self._running)

    def plan(self) -> list[Step]:
        self._admit()
        ready = [
            each for each in self._running if each not in self._leaders or self._catch_up(each)
        ]
        steps = self._model.plan(ready, _PROMPT_TOKENS)
        # Those that have had a turn at the prompts' room go to the back.
        served = [step.cache for step in steps if step.reads_prompt]
        self._running.sort(key=lambda text: text.cache in served)
        return steps

    def _admit(self) -> None:
        while self._waiting and len(self._running) < _MOST_RUNNING:
            text = next(iter(self._waiting))
            tokens = sum(len(each.tokens) for each in (text, *self._running))
            if self._running and not self._model.has_room(tokens):
                return
            self._borrow(text)
            if not self._model.has_room(tokens + sum(len(kept.cache) for kept in self._kept)):
                self._kept.clear()
            shared = {other: _common_length(text, other) for other in self._running}
            leader = max(shared, key=shared.__getitem__, default=None)
            if leader and shared[leader] >= len(text.cache) + _WORTH_WAITING:
                self._leaders[text] = leader, shared[leader]
            self._running.append(text)
            del self._waiting[text]

    def _catch_up(self, text: Continuation) -> bool:
        """Return whether the wait for the leader's prompt is over."""
        leader, length = self._leaders[text]
        if leader in self._running and len(leader.cache) < length:
            return False
        del self._leaders[text]
        self._borrow(text)
        return True

    def _borrow(self, text: Continuation) -> None:
        """Start from the cache that holds most of the prompt. The last token gives the logits."""
        if text.rope_length:
            return
        ids = text.ids()[:-1]
        running = [each for each in self._running if not each.rope_length]
        lenders: list[_Kept | Continuation] = [*self._kept, *running]
        caches = [lender.cache for lender in lenders if lender.adapter is text.adapter]
        best = max([text.cache, *caches], key=lambda cache: cache.common_prefix(ids))
        if best is not text.cache:
            cache = best.copy()
            cache.truncate(best.common_prefix(ids))
            text.cache = cache


def _common_length(text: Continuation, other: Continuation) -> int:
    if text.adapter is not other.adapter or text.rope_length or other.rope_length:
        return 0
    length = min(len(text.tokens) - 1, len(other.tokens))
    differences = np.flatnonzero(text.ids()[:length] != other.ids()[:length])
    return int(differences[0]) if len(differences) else length
