"""A loaded model. It alone puts sequences into passes, and runs them."""

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .. import _core, _folder
from .._errors import naming
from .._weights_layout import mapped
from ..text.chat import Chat
from ..text.vocabulary import Vocabulary
from . import limits
from .cache import Cache, Step
from .log import log_pass
from .scores import Scores

if TYPE_CHECKING:
    from ..text.guidance import GrammarCompiler

# The interpreter, its modules and the activations. The weights are mapped, so they can be evicted.
_PROCESS_BYTES = 60_000_000


class Text(Protocol):
    def next_step(self, room: int, may_draft: bool) -> Step | None:
        """Return the next step towards its logits, with up to `room` tokens of a prompt."""


class LoadedModel:
    def __init__(self, folder: Path, card: _folder.Card, threads: int) -> None:
        self.folder, self.card, self.threads = folder, card, threads
        with naming(folder / _folder.WEIGHTS):
            self.native = _core.Model(mapped(folder / _folder.WEIGHTS), threads)
        self.vocab_size = self.native.vocabulary_size
        self.context_length = self.native.context_length
        self.end_ids = [id for id in card.eos_token_ids if 0 <= id < self.vocab_size]
        pads = [card.pad_token_id, *self.end_ids, 0]
        self.pad_id = next(id for id in pads if id is not None and 0 <= id < self.vocab_size)
        self._memory = limits.usable_memory()

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.folder / _folder.TOKENIZER, self.vocab_size)

    @functools.cached_property
    def chat(self) -> Chat:
        return Chat(self.folder, self.card, self.vocabulary)

    @functools.cached_property
    def grammars(self) -> "GrammarCompiler":
        from ..text.guidance import GrammarCompiler

        return GrammarCompiler(self.vocabulary, self.end_ids)

    def new_cache(self, adapter: _core.Adapter | None = None) -> Cache:
        return Cache(_core.Sequence(self.native, adapter))

    def plan(self, texts: Sequence[Text], room: int = sys.maxsize) -> list[Step]:
        """Return the steps of one pass. Prompts share `room` tokens, the first text's first."""
        steps = []
        for text in texts:
            # Among other texts, a draft would take time that they can use better.
            if step := text.next_step(room, may_draft=len(texts) == 1):
                steps.append(step)
                room = max(room - step.reads_prompt * len(step.ids), 0)
        return steps

    def run(self, steps: Sequence[Step]) -> Scores:
        """Run one pass. Return all its logits, of which each cache also keeps its own."""
        rows = [step.rows for step in steps]
        ids = np.array([id for step in steps for id in step.ids], np.int32)
        logits = np.empty((sum(rows), self.vocab_size), np.float32)
        for step in steps:
            step.cache.logits = None
        sequences = [step.cache.sequence for step in steps]
        self.native.forward(sequences, ids, [len(step.ids) for step in steps], logits, rows)
        log_pass(ids, logits)
        first = 0
        for step in steps:
            step.cache.logits = logits[first : first + step.rows]
            first += step.rows
        return logits

    def compute(self, texts: Sequence[Text]) -> None:
        """Run passes until every text has its next logits."""
        while steps := self.plan(texts):
            self.run(steps)

    def step_size(self, cached: int, wanted: int) -> int:
        """Past the trained length of dynamic RoPE, only single tokens have one right result."""
        return min(wanted, max(self.native.fixed_rope_length - cached, 1))

    def draft_room(self, length: int) -> int:
        """Return how many tokens a pass may add after `length`, and change no earlier logits."""
        short, fixed = self.native.short_rope_length, self.native.fixed_rope_length
        return (min(short, fixed) if length <= short else fixed) - length

    def has_room(self, tokens: int) -> bool:
        return tokens * self.native.cache_bytes_per_token + _PROCESS_BYTES <= self._memory

    def require_room(self, tokens: int) -> None:
        """Linux and macOS grant memory that they lack, and end the process when it is used."""
        if not self.has_room(tokens):
            needed = tokens * self.native.cache_bytes_per_token
            raise MemoryError(
                f"there is too little memory for the KV cache of {tokens} tokens: it takes "
                f"{needed / 1e6:.1f} MB, the program {_PROCESS_BYTES / 1e6:.0f} MB, and this "
                f"machine or container has {self._memory / 1e6:.0f} MB"
            )
