"""The result of encoding a text or a pair."""

import itertools
import warnings
from collections.abc import Iterable
from typing import Any

from ._checks import Count, Direction, Id, checked
from ._core import PackedIds, id_list
from ._layout import Details, Layout, Offsets, Run, Source, joined

_COLUMNS = ("ids", "tokens", "offsets", "word_ids", "type_ids")
_MASKS = ("special_tokens_mask", "attention_mask")


class Encoding(PackedIds):
    """Tokens, with their ids and their places. Each property is worked out when it is read."""

    # An encoding of one text starts out as its `_packed` ids, and what is needed to lay it out.
    __slots__ = ("_laid_out",)

    def __init__(self) -> None:
        self._laid_out = Layout()

    @classmethod
    def _of(cls, layout: Layout) -> "Encoding":
        encoding = cls.__new__(cls)
        encoding._laid_out = layout
        return encoding

    @property
    def _layout(self) -> Layout:
        if (packed := self._packed) is not None:
            self._layout = self._plan.lay_out(id_list(packed), self._text, self._special)
        return self._laid_out

    @_layout.setter
    def _layout(self, layout: Layout) -> None:
        self._laid_out = layout
        del self._packed

    def _laid_out_ids(self) -> list[int]:
        return self._laid_out.column(lambda source: source.ids)

    @property
    def tokens(self) -> list[str]:
        return self._layout.column(lambda source: source.details.tokens)

    @property
    def offsets(self) -> list[Offsets]:
        """The characters of its input that each token stands for."""
        return self._layout.column(lambda source: source.details.offsets)

    @property
    def word_ids(self) -> list[int | None]:
        return self._layout.column(lambda source: source.details.words)

    @property
    def words(self) -> list[int | None]:
        warnings.warn("Encoding.words is deprecated: use word_ids", DeprecationWarning, 2)
        return self.word_ids

    @property
    def type_ids(self) -> list[int]:
        return self._layout.mask(lambda run: run.type_id)

    @property
    def attention_mask(self) -> list[int]:
        return self._layout.mask(lambda run: run.source.attended)

    @property
    def special_tokens_mask(self) -> list[int]:
        """1 for padding, and for the tokens that the post-processor has put in."""
        return self._layout.mask(lambda run: run.source.special)

    @property
    def sequence_ids(self) -> list[int | None]:
        values: list[int | None] = [None] * len(self)
        for index in range(self.n_sequences):
            start, stop = self._range(index)
            values[start:stop] = [index] * (stop - start)
        return values

    @property
    def n_sequences(self) -> int:
        return len(self._layout.ranges) or 1

    @property
    def overflowing(self) -> "list[Encoding]":
        """What truncation has cut off, in parts of the same length."""
        return list(map(Encoding._of, self._layout.overflowing))

    def token_to_sequence(self, token_index: int) -> int | None:
        ranges = self._layout.ranges or {0: (0, len(self) + 1)}
        return next((key for key, (a, b) in ranges.items() if a <= token_index < b), None)

    def token_to_chars(self, token_index: int) -> Offsets | None:
        found = self._locate(token_index)
        return found[0].offsets[found[1]] if found else None

    def token_to_word(self, token_index: int) -> int | None:
        found = self._locate(token_index)
        return found[0].words[found[1]] if found else None

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Offsets | None:
        start, stop = self._range(sequence_index)
        words = enumerate(self.word_ids[start:stop], start)
        so_far = itertools.takewhile(lambda each: (each[1] or 0) <= word_index, words)
        found = [index for index, word in so_far if word == word_index]
        return (found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Offsets | None:
        found, offsets = self.word_to_tokens(word_index, sequence_index), self.offsets
        return (offsets[found[0]][0], offsets[found[1] - 1][1]) if found else None

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        start, stop = self._range(sequence_index)
        offsets = enumerate(self.offsets[start:stop], start)
        return next((index for index, (a, b) in offsets if a <= char_pos < b), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def set_sequence_id(self, sequence_id: int) -> None:
        self._layout = self._layout.as_sequence(checked(sequence_id, Count, "sequence_id"))

    def pad(
        self,
        length: int,
        direction: Direction = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
    ) -> None:
        self._layout = self._layout.padded(
            checked(length, Count, "length"),
            checked(direction, Direction, "direction"),
            checked(pad_id, Id, "pad_id"),
            checked(pad_type_id, Id, "pad_type_id"),
            checked(pad_token, str, "pad_token"),
        )

    def truncate(self, max_length: int, stride: int = 0, direction: Direction = "right") -> None:
        self._layout = self._layout.truncated(
            checked(max_length, Count, "max_length"),
            checked(stride, Count, "stride"),
            checked(direction, Direction, "direction"),
        )

    @staticmethod
    def merge(encodings: "Iterable[Encoding]", growing_offsets: bool = True) -> "Encoding":
        """Join encodings. With `growing_offsets`, each one's offsets go on from the last one's."""
        return Encoding._of(joined((each._layout for each in encodings), growing_offsets))

    def __len__(self) -> int:
        packed = self._packed
        return self._laid_out.size if packed is None else memoryview(packed).nbytes // 4

    def __repr__(self) -> str:
        attributes = "ids, type_ids, tokens, offsets, attention_mask, special_tokens_mask"
        return f"Encoding(num_tokens={len(self)}, attributes=[{attributes}, overflowing])"

    def __reduce__(self) -> tuple[object, ...]:
        state = {name: getattr(self, name) for name in (*_COLUMNS, *_MASKS, "overflowing")}
        return Encoding, (), {**state, "ranges": dict(self._layout.ranges)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        details = Details(state["tokens"], state["offsets"], state["word_ids"])
        kinds = zip(state["type_ids"], *(state[name] for name in _MASKS), strict=True)
        runs, start = [], 0
        for (type_id, special, attended), alike in itertools.groupby(kinds):
            source = Source(state["ids"], lambda: details, special, attended)
            runs.append(Run(source, start, start := start + len(list(alike)), type_id))
        parts = [part._layout for part in state["overflowing"]]
        self._layout = Layout(tuple(runs), state["ranges"], parts.copy if parts else None)

    def _range(self, sequence_index: int) -> Offsets:
        return self._layout.ranges.get(sequence_index, (0, len(self)))

    def _locate(self, token_index: int) -> tuple[Details, int] | None:
        """Find a token of an input sequence, without copying all the others."""
        if self.token_to_sequence(token_index) is not None:
            for run in self._layout.runs:
                if run.start + token_index < run.stop:
                    return run.source.details, run.start + token_index
                token_index -= run.stop - run.start
        return None
