"""Decides which tokens an engine's next pass holds, and which caches requests share."""

from collections import deque
from typing import NamedTuple

import numpy as np

from . import _core
from ._continuation import Continuation
from ._model import Model
from ._request import Request

_MOST_RUNNING = 32
# A pass with this many prompt tokens is efficient, and delays the running answers little.
_PROMPT_TOKENS = 96
# A shorter prefix is computed sooner than it is waited for.
_WORTH_WAITING = 16
_KEPT_CACHES = 4


class Step(NamedTuple):
    request: Request
    cache: _core.Sequence
    ids: list[int]
    gives_logits: bool


class _Kept(NamedTuple):
    cache: _core.Sequence
    adapter: _core.Adapter | None


class Schedule:
    """Every running answer is in each pass, and prompts take turns at the rest of it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._waiting: dict[Request, None] = {}
        self._running: list[Request] = []
        # Whose prompt a request waits for, and up to which token.
        self._leaders: dict[Request, tuple[Request, int]] = {}
        self._kept: deque[_Kept] = deque(maxlen=_KEPT_CACHES)

    def __bool__(self) -> bool:
        return bool(self._waiting or self._running)

    def __contains__(self, request: Request) -> bool:
        return request in self._waiting or request in self._running

    def add(self, request: Request) -> None:
        self._waiting[request] = None
        request._is_in_engine = True

    def remove(self, request: Request) -> None:
        """The request gives up its cache, as its owner may keep it for long."""
        text = request._text
        if request in self._running:
            self._running.remove(request)
            if not text.rope_length:
                self._kept.append(_Kept(text.cache, text.adapter))
        self._waiting.pop(request, None)
        self._leaders.pop(request, None)
        text.reset_cache(text.adapter)
        request._is_in_engine = False

    def plan(self) -> list[Step]:
        self._admit()
        steps, room = [], _PROMPT_TOKENS
        for request in list(self._running):
            text = request._text
            if request in self._leaders and not self._catch_up(request):
                continue
            pending = text.pending()
            count = 1
            if len(pending) > 1:
                count = text.step_size(min(len(pending), room)) if room else 0
                room = max(room - count, 0)
                if count:
                    self._running.remove(request)
                    self._running.append(request)
            if count:
                steps.append(Step(request, text.cache, pending[:count], count == len(pending)))
        return steps

    def _admit(self) -> None:
        while self._waiting and len(self._running) < _MOST_RUNNING:
            request = next(iter(self._waiting))
            text = request._text
            tokens = sum(len(each._text.tokens) for each in (request, *self._running))
            if self._running and not self._model._has_room(tokens):
                return
            self._borrow(text)
            if not self._model._has_room(tokens + sum(len(kept.cache) for kept in self._kept)):
                self._kept.clear()
            shared = {other: _common_length(text, other._text) for other in self._running}
            leader = max(shared, key=shared.__getitem__, default=None)
            if leader and shared[leader] >= len(text.cache) + _WORTH_WAITING:
                self._leaders[request] = leader, shared[leader]
            self._running.append(request)
            del self._waiting[request]

    def _catch_up(self, request: Request) -> bool:
        """Return whether the wait for the leader's prompt is over."""
        leader, length = self._leaders[request]
        if leader in self._running and len(leader._text.cache) < length:
            return False
        del self._leaders[request]
        self._borrow(request._text)
        return True

    def _borrow(self, text: Continuation) -> None:
        """Start from the cache that holds most of the prompt. The last token gives the logits."""
        if text.rope_length:
            return
        ids = text.ids()[:-1]
        running = [each._text for each in self._running if not each._text.rope_length]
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
