"""A chat that keeps its cache from turn to turn, and forgets old turns when it is full."""

from collections.abc import Iterator

from ._answers import answering, stream
from ._generator import Generator
from ._params import GeneratorParams
from ._tokenizer import Tokenizer

_Message = dict[str, str]


class Conversation:
    def __init__(self, params: GeneratorParams, system: str | None = None) -> None:
        self._tokenizer = Tokenizer(params._model)
        self._generator = Generator(params._model, answering(params))
        self._options = self._generator._options
        self._opening = [] if system is None else [{"role": "system", "content": system}]
        self._history: list[_Message] = []
        # A model that cannot chat should say so before anything is typed.
        self._encode([{"role": "user", "content": "Hello"}])

    def clear(self) -> None:
        self._history = []

    def ask(self, question: str) -> int:
        """Read a question, and return how many old turns had to go. A failure changes nothing."""
        messages = [*self._history, {"role": "user", "content": question}]
        ids, limit = self._encode(messages), self._options.max_length
        answer_room = min(self._options.max_new_tokens or limit, limit // 4)
        if len(ids) + answer_room > limit:
            # Forgetting costs the cache, so enough goes that it is not needed again soon.
            while len(messages) > 1 and len(ids) > limit // 2:
                del messages[:2]
                ids = self._encode(messages)
        if len(ids) >= limit:
            raise ValueError(f"the prompt has {len(ids)} tokens, and the context holds {limit}")
        known = self._generator.get_sequence(0).tolist()
        kept = 0
        while kept < min(len(known), len(ids) - 1) and known[kept] == ids[kept]:
            kept += 1
        self._generator.rewind_to(kept)
        self._generator.append_tokens([ids[kept:]])
        forgotten = (len(self._history) + 1 - len(messages)) // 2
        self._history = [*messages, {"role": "assistant", "content": ""}]
        return forgotten

    def answer(self) -> Iterator[str]:
        """Stream the answer. If it is broken off, the history keeps what was given."""
        for piece in stream(self._generator):
            self._history[-1]["content"] += piece
            yield piece

    def is_cut_short(self) -> bool:
        return self._generator.get_finish_reason(0) == "length"

    def _encode(self, messages: list[_Message]) -> list[int]:
        return self._tokenizer._encode(
            self._tokenizer.apply_chat_template(self._opening + messages)
        )
