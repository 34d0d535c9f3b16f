"""Runs many requests in shared forward passes."""

import threading

import numpy as np

from ._errors import require_type
from ._model import Model
from ._request import Request
from ._schedule import Schedule, Step
from ._scores import Scores


class Engine:
    """Requests join and leave at any time, from any thread, also while `step` runs."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model = model
        self._schedule = Schedule(model)
        self._ready: dict[Request, None] = {}
        self._logits: Scores = np.empty((0, model.vocab_size), np.float32)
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
                self._schedule.add(request)

    def remove_request(self, request: Request) -> None:
        """Stop working on a request. One that is done has already left."""
        with self._changing:
            self._ready.pop(request, None)
            if request in self._schedule:
                self._schedule.remove(request)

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
                logits = self._run(steps)
                with self._changing:
                    self._choose([step for step in steps if step.gives_logits], logits)

    def _run(self, steps: list[Step]) -> Scores:
        rows = [int(step.gives_logits) for step in steps]
        if len(self._logits) < sum(rows):
            self._logits = np.empty((sum(rows), self._model.vocab_size), np.float32)
        logits = self._logits[: sum(rows)]
        ids = [id for step in steps for id in step.ids]
        counts = [len(step.ids) for step in steps]
        self._model._forward([step.cache for step in steps], ids, counts, logits, rows)
        return logits

    def _choose(self, steps: list[Step], logits: Scores) -> None:
        for index, (request, cache, _, _) in enumerate(steps):
            text = request._text
            if text.cache is not cache:
                # It was removed during the pass.
                continue
            try:
                text.advance(logits[index])
            except ValueError:
                # It would fail in every pass, and so hold up the others.
                text.finish_reason = "error"
                raise
            finally:
                self._ready[request] = None
                if text.finish_reason:
                    self._schedule.remove(request)
