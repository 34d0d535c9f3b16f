"""Runs a search for each prompt of a batch."""

from collections.abc import Sequence
from typing import cast

from .. import _core
from .beams import BeamSearch
from .continuation import Continuation
from .inputs import Input
from .scores import Scores
from .search import Sampling, Search
from .task import Task


class Generation:
    def __init__(self, task: Task) -> None:
        self.blank = Continuation(task)
        self.model, self.options = task.model, self.blank.options
        self.searches: list[Search] = []
        # A caller's logits, which take the place of the model's in the next step.
        self.given: Scores | None = None

    def texts(self) -> list[Continuation]:
        return [text for search in self.searches for text in search.best()]

    def slots(self) -> list[Continuation | None]:
        return [slot for search in self.searches for slot in search.slots()]

    def is_done(self) -> bool:
        return bool(self.searches) and not any(self.slots())

    def append(self, inputs: Sequence[Input]) -> None:
        """Read a prompt for each search, and start new answers. A failure changes nothing."""
        size = self.options.batch_size
        expected = len(self.searches) or (len(inputs) if size == 1 else size)
        if len(inputs) != expected:
            raise ValueError(f"the batch has {expected} prompts, and these are {len(inputs)}")
        stems = [each.stems() for each in self.searches] or [[self.blank.fork()] for _ in inputs]
        for texts, given in zip(stems, inputs, strict=True):
            for text in texts:
                text.add_prompt(given)
        self.model.require_room(sum(len(text.tokens) for texts in stems for text in texts))
        self.model.compute([text for texts in stems for text in texts])
        self._start(stems)

    def rewind(self, length: int) -> None:
        stems = [search.stems() for search in self.searches] if length else []
        for texts in stems:
            for text in texts:
                text.rewind(length)
        self._start(stems)

    def step(self) -> None:
        logits, self.given = self.next_logits(), None
        for search in self.searches:
            count = sum(slot is not None for slot in search.slots())
            search.advance(logits[:count])
            del logits[:count]

    def running(self) -> list[Continuation]:
        if not self.searches:
            raise RuntimeError("there is no prompt yet: call append_tokens first")
        if not (running := [slot for slot in self.slots() if slot]):
            raise RuntimeError("the answer has ended: check is_done, then append or rewind")
        return running

    def next_logits(self) -> list[Scores]:
        """Return a row for each running text."""
        running = self.running()
        return self.logits_of(running) if self.given is None else list(self.given)

    def logits_of(self, texts: list[Continuation]) -> list[Scores]:
        self.model.require_room(max(len(text.tokens) for text in texts))
        self.model.compute(texts)
        return [cast(Scores, text.logits()) for text in texts]

    def use_adapter(self, adapter: _core.Adapter | None) -> None:
        for text in self.blank, *(text for each in self.searches for text in each.all_texts()):
            if text.adapter is not adapter:
                text.reset_cache(adapter)
                self.given = None

    def _start(self, stems: list[list[Continuation]]) -> None:
        has_beams = self.options.num_beams > 1
        self.searches = [BeamSearch(each[0]) if has_beams else Sampling(each) for each in stems]
        self.given = None
