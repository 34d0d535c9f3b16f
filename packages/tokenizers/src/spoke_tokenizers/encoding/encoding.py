"""The result of encoding a text or a pair."""

import itertools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from .._checks import Count, Direction, Id, checked
from .._core import PackedIds
from .layout import Details, Layout, Offsets, Run, Source, joined

_COLUMNS = ("ids", "tokens", "offsets", "word_ids", "type_ids")
_MASKS = ("special_tokens_mask", "attention_mask")
_PACKED: dict[str, Callable[[Layout], list[Any]]] = {
    "ids": lambda layout: layout.column(lambda source: source.ids),
    "offsets": lambda layout: layout.column(lambda source: source.details.offsets),
    "type_ids": lambda layout: layout.mask(lambda run: run.type_id),
    "attention_mask": lambda layout: layout.mask(lambda run: run.source.attended),
    "special_tokens_mask": lambda layout: layout.mask(lambda run: run.source.special),
}


class Encoding(PackedIds):
    """Tokens, with their ids and their places. Each property is worked out when it is read."""

    # It starts out packed, and its base then gives the columns of `_PACKED` without Python.
    __slots__ = ("_laid_out",)

    def __init__(self) -> None:
        self.layout = Layout()

    @classmethod
    def of(cls, layout: Layout) -> "Encoding":
        encoding = cls.__new__(cls)
        encoding.layout = layout
        return encoding

    @property
    def layout(self) -> Layout:
        if self._is_packed:
            self.layout = self._plan.lay_out(*self._unpacked())
        return self._laid_out

    @layout.setter
    def layout(self, layout: Layout) -> None:
        self._laid_out = layout
        self._is_packed = False

    def _laid_out_column(self, name: str) -> list[Any]:
        return _PACKED[name](self.layout)

    @property
    def tokens(self) -> list[str]:
        return self.layout.column(lambda source: source.details.tokens)

    @property
    def word_ids(self) -> list[int | None]:
        return self.layout.column(lambda source: source.details.words)

    @property
    def words(self) -> list[int | None]:
        warnings.warn("Encoding.words is deprecated: use word_ids", DeprecationWarning, 2)
        return self.word_ids

    @property
    def sequence_ids(self) -> list[int | None]:
        values: list[int | None] = [None] * len(self)
        for index in range(self.n_sequences):
            start, stop = self._range(index)
            values[start:stop] = [index] * (stop - start)
        return values

    @property
    def n_sequences(self) -> int:
        return len(self.layout.ranges) or 1

    @property
    def overflowing(self) -> "list[Encoding]":
        """What truncation has cut off, in parts of the same length."""
        return list(map(Encoding.of, self.layout.overflowing))

    def token_to_sequence(self, token_index: int) -> int | None:
        ranges = self.layout.ranges or {0: (0, len(self) + 1)}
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
        self.layout = self.layout.as_sequence(checked(sequence_id, Count, "sequence_id"))

    def pad(
        self,
        length: int,
        direction: Direction = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
    ) -> None:
        self.layout = self.layout.padded(
            checked(length, Count, "length"),
            checked(direction, Direction, "direction"),
            checked(pad_id, Id, "pad_id"),
            checked(pad_type_id, Id, "pad_type_id"),
            checked(pad_token, str, "pad_token"),
        )

    def truncate(self, max_length: int, stride: int = 0, direction: Direction = "right") -> None:
        self.layout = self.layout.truncated(
            checked(max_length, Count, "max_length"),
            checked(stride, Count, "stride"),
            checked(direction, Direction, "direction"),
        )

    @staticmethod
    def merge(encodings: "Iterable[Encoding]", growing_offsets: bool = True) -> "Encoding":
        """Join encodings. With `growing_offsets`, each one's offsets go on from the last one's."""
        return Encoding.of(joined((each.layout for each in encodings), growing_offsets))

    def __len__(self) -> int:
        return self._packed_size() if self._is_packed else self._laid_out.size

    def __repr__(self) -> str:
        attributes = "ids, type_ids, tokens, offsets, attention_mask, special_tokens_mask"
        return f"Encoding(num_tokens={len(self)}, attributes=[{attributes}, overflowing])"

    def __reduce__(self) -> tuple[object, ...]:
        state = {name: getattr(self, name) for name in (*_COLUMNS, *_MASKS, "overflowing")}
        return Encoding, (), {**state, "ranges": dict(self.layout.ranges)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        details = Details(state["tokens"], state["offsets"], state["word_ids"])
        kinds = zip(state["type_ids"], *(state[name] for name in _MASKS), strict=True)
        runs, start = [], 0
        for (type_id, special, attended), alike in itertools.groupby(kinds):
            source = Source(state["ids"], lambda: details, special, attended)
            runs.append(Run(source, start, start := start + len(list(alike)), type_id))
        parts = [part.layout for part in state["overflowing"]]
        self.layout = Layout(tuple(runs), state["ranges"], parts.copy if parts else None)

    def _range(self, sequence_index: int) -> Offsets:
        return self.layout.ranges.get(sequence_index, (0, len(self)))

    def _locate(self, token_index: int) -> tuple[Details, int] | None:
        """Find a token of an input sequence, without copying all the others."""
        if self.token_to_sequence(token_index) is not None:
            for run in self.layout.runs:
                if run.start + token_index < run.stop:
                    return run.source.details, run.start + token_index
                token_index -= run.stop - run.start
        return None
