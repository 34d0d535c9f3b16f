"""Generates for one prompt or a batch of them, a token at a time."""

import operator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._adapters import Adapters
from ._beams import BeamSearch
from ._continuation import Continuation, FinishReason
from ._errors import require_type
from ._ids import Batch, as_prompts, pad_id
from ._model import Model
from ._params import GeneratorParams
from ._scores import Scores


class Generator:
    """Holds sequences and their caches. It is for one thread at a time.

    Sequence `p * num_return_sequences + i` is answer `i` to prompt `p`.
    """

    def __init__(self, model: Model, params: GeneratorParams) -> None:
        require_type(model, Model, "model")
        require_type(params, GeneratorParams, "params")
        if params._model is not model:
            raise ValueError("these params are for another model")
        self._blank = Continuation(params)
        self._model, self._options = model, self._blank.options
        self._texts: list[Continuation] = []
        self._searches: list[BeamSearch] = []
        self._running: list[Continuation] = []
        # A row for each running text, kept from step to step.
        self._logits: Scores = np.empty((0, model.vocab_size), np.float32)
        self._has_logits = False
        self._ended_earlier: list[int] = []

    def append_tokens(self, tokens: Batch) -> None:
        """Run the model on a prompt, or on one for each row of a batch, and start a new answer.

        After an error or a Ctrl-C, the generator is as it was.
        """
        options = self._options
        known = len(self._texts) // options.num_return_sequences
        prompts = as_prompts(self._model, tokens, known or options.batch_size)
        expected = known or (len(prompts) if options.batch_size == 1 else options.batch_size)
        if len(prompts) != expected:
            raise ValueError(f"the batch has {expected} prompts, and these are {len(prompts)}")
        texts = self._stems() or [self._blank.fork() for _ in prompts]
        for index, text in enumerate(texts):
            text.add_prompt(prompts[index * len(prompts) // len(texts)])
        self._model._require_room(sum(len(text.tokens) for text in texts))
        logits = np.empty((len(texts), self._model.vocab_size), np.float32)
        self._compute(texts, logits)
        self._branch(texts, len(prompts), logits)

    def generate_next_token(self) -> None:
        logits = self._current_logits()
        self._has_logits = False
        try:
            if self._searches:
                for search in self._searches:
                    count = sum(slot is not None for slot in search.slots())
                    search.advance(logits[:count])
                    logits = logits[count:]
            else:
                self._ended_earlier = [
                    index for index, text in enumerate(self._texts) if text.finish_reason
                ]
                for index, text in enumerate(self._running):
                    text.advance(logits[index])
        finally:
            self._take_stock()

    def is_done(self) -> bool:
        return bool(self._texts) and not self._running

    def get_next_tokens(self) -> NDArray[np.int32]:
        """Return each sequence's latest token, or padding if it ended in an earlier step."""
        tokens = np.array([text.latest for text in self._texts], np.int32)
        if self._ended_earlier:
            tokens[self._ended_earlier] = pad_id(self._model)
        return tokens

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
        return max((len(text.tokens) for text in self._texts), default=0)

    def get_logits(self) -> NDArray[np.float32]:
        """Return a copy of the next logits, as (rows, 1, vocabulary). Idle rows hold zeros."""
        is_running = self._running_rows()
        logits = np.zeros((len(is_running), 1, self._model.vocab_size), np.float32)
        if self._running or not self._texts:
            logits[is_running, 0] = self._current_logits()
        else:
            # A caller who scores a text wants these although max_length allows no more tokens.
            self._compute(self._texts[: len(logits)], logits[: len(self._texts), 0])
        return logits

    def set_logits(self, logits: ArrayLike) -> None:
        """Replace the logits from which the next token is chosen."""
        self._require_running()
        is_running, size = self._running_rows(), self._model.vocab_size
        given = np.asarray(logits, np.float32)
        if given.size != len(is_running) * size:
            raise ValueError(
                f"logits must have the shape {(len(is_running), 1, size)}, not {given.shape}"
            )
        self._logits, self._has_logits = given.reshape(-1, size)[is_running], True

    def get_output(self, name: str) -> NDArray[np.float32]:
        if name != "logits":
            raise ValueError(f"the model's one output is 'logits', not {name!r}")
        return self.get_logits()

    def rewind_to(self, new_length: int) -> None:
        """Keep the first `new_length` tokens of each sequence, and their cache."""
        length = operator.index(new_length)
        if not 0 <= length <= self.token_count():
            raise ValueError(f"cannot rewind to {length}: there are {self.token_count()} tokens")
        texts = self._stems() if length else []
        for text in texts:
            if self._searches:
                # The scores of the dropped beams are gone, so what stays is a prompt.
                text.start = len(text.tokens)
            text.rewind(length)
        prompts = len(self._texts) // self._options.num_return_sequences
        self._branch(texts, prompts, None)

    def set_active_adapter(self, adapters: Adapters, adapter_name: str | None) -> None:
        """Run with an adapter, or with none. The tokens so far are computed again with it."""
        require_type(adapters, Adapters, "adapters")
        adapter = adapters._find(adapter_name, self._model)
        beams = [text for search in self._searches for text in search.all_texts()]
        for text in self._blank, *self._texts, *beams:
            if text.adapter is not adapter:
                text.reset_cache(adapter)
                self._has_logits = False

    def _text(self, index: int) -> Continuation:
        if not self._texts and index == 0:
            return self._blank
        if not 0 <= index < len(self._texts):
            raise IndexError(f"there is no sequence {index}: there are {len(self._texts)}")
        return self._texts[index]

    def _stems(self) -> list[Continuation]:
        """Return copies of the texts that go on. Of a beam search, only the best does."""
        step = self._options.num_return_sequences if self._searches else 1
        return [text.fork() for text in self._texts[::step]]

    def _branch(self, texts: list[Continuation], prompts: int, logits: Scores | None) -> None:
        """Start the answers. Those to one prompt share its cache and its row of `logits`."""
        options, stems = self._options, texts
        searches = [BeamSearch(text) for text in texts] if options.num_beams > 1 else []
        if searches:
            shares = [sum(slot is not None for slot in each.slots()) for each in searches]
        else:
            copies = options.num_return_sequences if len(texts) == prompts else 1
            shares = [0 if text.finish_reason else copies for text in texts]
            if copies > 1:
                texts = [text.fork() for text in stems for _ in range(copies)]
                for index, text in enumerate(texts):
                    text.variant = index % copies
        self._has_logits = False
        self._texts, self._searches, self._ended_earlier = texts, searches, []
        self._take_stock()
        if logits is not None:
            self._logits, self._has_logits = np.repeat(logits, shares, axis=0), True

    def _take_stock(self) -> None:
        if self._searches:
            self._texts = [text for search in self._searches for text in search.best()]
            self._running = [slot for each in self._searches for slot in each.slots() if slot]
        else:
            self._running = [text for text in self._texts if not text.finish_reason]

    def _running_rows(self) -> list[bool]:
        if self._searches:
            return [slot is not None for search in self._searches for slot in search.slots()]
        return [not text.finish_reason for text in self._texts]

    def _require_running(self) -> None:
        if not self._texts:
            raise RuntimeError("there is no prompt yet: call append_tokens first")
        if not self._running:
            raise RuntimeError("the answer has ended: check is_done, then append or rewind")

    def _current_logits(self) -> Scores:
        self._require_running()
        if not self._has_logits:
            if len(self._logits) != len(self._running):
                self._logits = np.empty((len(self._running), self._model.vocab_size), np.float32)
            self._compute(self._running, self._logits)
            self._has_logits = True
        return self._logits

    def _compute(self, texts: list[Continuation], logits: Scores) -> None:
        ids, counts = [], []
        for text in texts:
            self._model._require_room(len(text.tokens))
            pending = text.pending()
            while (chunk := text.step_size(len(pending))) < len(pending):
                self._model._forward([text.cache], pending[:chunk], [chunk], logits[:0], [0])
                del pending[:chunk]
            ids += pending
            counts.append(len(pending))
        self._model._forward([text.cache for text in texts], ids, counts, logits, [1] * len(texts))
