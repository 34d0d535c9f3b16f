"""A chat that keeps its cache from turn to turn, and forgets old turns when it is full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..api.answers import answering, stream
from ..decoding.generation import Generation
from ..decoding.inputs import Input, Insert
from ..decoding.task import Task
from ..media.files import File
from ..media.senses import Attachments, Senses


@dataclass
class _Turn:
    question: str
    attached: Attachments
    answer: str = ""


class Conversation:
    def __init__(self, task: Task, senses: Senses, system: str | None = None) -> None:
        self._senses, self._generation = senses, Generation(answering(task))
        self._opening = [] if system is None else [{"role": "system", "content": system}]
        self._turns: list[_Turn] = []
        # A model that cannot chat should say so before anything is typed.
        self._attached = senses.perceive((), ())
        self._read([_Turn("Hello", self._attached)])

    def clear(self) -> None:
        self._turns, self._attached = [], Attachments()

    def attach(self, images: Sequence[File] = (), audios: Sequence[File] = ()) -> None:
        """Have files go with the next question."""
        self._attached += self._senses.perceive(images, audios)

    def ask(self, question: str) -> int:
        """Read a question, and return how many old turns had to go. A failure changes nothing."""
        turns, options = [*self._turns, _Turn(question, self._attached)], self._generation.options
        given, limit = self._read(turns), options.max_length
        answer_room = min(options.max_new_tokens or limit, limit // 4)
        if len(given.ids) + answer_room > limit:
            # Forgetting costs the cache, so enough goes that it is not needed again soon.
            while len(turns) > 1 and len(given.ids) > limit // 2:
                del turns[0]
                given = self._read(turns)
        if (length := len(given.ids)) >= limit:
            raise ValueError(f"the prompt has {length} tokens, and the context holds {limit}")
        kept = self._known_length(given)
        self._generation.rewind(kept)
        inserts = tuple(Insert(at - kept, each) for at, each in given.inserts if at >= kept)
        self._generation.append([Input(given.ids[kept:], inserts)])
        forgotten = len(self._turns) + 1 - len(turns)
        self._turns, self._attached = turns, Attachments()
        return forgotten

    def answer(self) -> Iterator[str]:
        """Stream the answer. If it is broken off, the history keeps what was given."""
        for piece in stream(self._generation):
            self._turns[-1].answer += piece
            yield piece

    def is_cut_short(self) -> bool:
        return self._generation.texts()[0].finish_reason == "length"

    def _read(self, turns: list[_Turn]) -> Input:
        messages = []
        for turn in turns:
            question = {"role": "user", "content": turn.question}
            messages.append(self._senses.mentioning(question, turn.attached))
            messages.append({"role": "assistant", "content": turn.answer})
        prompt = self._senses.model.chat.prompt([*self._opening, *messages[:-1]])
        return self._senses.read(prompt, sum((turn.attached for turn in turns), Attachments()))

    def _known_length(self, given: Input) -> int:
        """Return how much of a prompt is in the cache. Two images can have the same tokens."""
        text = next(iter(self._generation.texts()), self._generation.blank)
        kept = 0
        while (
            kept < min(len(text.tokens), len(given.ids) - 1)
            and text.tokens[kept] == given.ids[kept]
        ):
            kept += 1
        for insert in *given.inserts, *text.inserts:
            if insert.end > kept or (insert in given.inserts) != (insert in text.inserts):
                kept = min(kept, insert.position)
        return kept
