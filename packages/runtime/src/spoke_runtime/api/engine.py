"""Runs many requests in shared forward passes."""

import threading

from .._errors import require_type
from ..decoding.continuation import Continuation
from ..decoding.schedule import Schedule
from .model import Model
from .request import Request


class Engine:
    """Requests join and leave at any time, from any thread, also while `step` runs."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model = model._loaded
        self._schedule = Schedule(self._model)
        self._requests: dict[Continuation, Request] = {}
        self._ready: dict[Request, None] = {}
        # A pass holds only the first, so that other threads do not wait for it to add or remove.
        self._stepping = threading.Lock()
        self._changing = threading.Lock()

    def add_request(self, request: Request) -> None:
        require_type(request, Request, "request")
        if request._text.model is not self._model:
            raise ValueError("this request is for another model")
        if not request._text.tokens:
            raise ValueError("the request has no prompt: call add_tokens first")
        with self._changing:
            request._require_idle()
            if request.is_done():
                self._ready[request] = None
            else:
                self._schedule.add(request._text)
                self._requests[request._text], request._is_in_engine = request, True

    def remove_request(self, request: Request) -> None:
        """Stop working on a request. One that is done has already left."""
        with self._changing:
            self._ready.pop(request, None)
            if request._text in self._requests:
                self._release(request._text)

    def has_pending_requests(self) -> bool:
        with self._changing:
            return bool(self._ready or self._schedule)

    def step(self) -> Request | None:
        """Return a request that has a new token or has just ended, or None if none is left."""
        with self._stepping:
            while True:
                with self._changing:
                    if self._ready:
                        request = next(iter(self._ready))
                        del self._ready[request]
                        return request
                    if not self._schedule:
                        return None
                    steps = self._schedule.plan()
                if steps:
                    self._model.run(steps)
                with self._changing:
                    self._choose()

    def _choose(self) -> None:
        for text in self._schedule.running():
            if (logits := text.logits()) is None:
                continue
            try:
                text.advance(logits)
            except ValueError:
                # It would fail in every pass, and so hold up the others.
                text.finish_reason = "error"
                raise
            finally:
                self._ready[self._requests[text]] = None
                if text.finish_reason:
                    self._release(text)

    def _release(self, text: Continuation) -> None:
        self._schedule.remove(text)
        self._requests.pop(text)._is_in_engine = False
