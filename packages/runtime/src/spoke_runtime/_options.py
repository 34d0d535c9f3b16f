"""The search options, and the values that each may take."""

import dataclasses
import difflib
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


def _within(default: float, least: float, most: float = 2**31 - 1) -> Any:
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True, slots=True)
class SearchOptions:
    batch_size: int = _within(1, 1)
    chunk_size: int = _within(0, 0)
    diversity_penalty: float = _within(0.0, 0)
    do_sample: bool = False
    early_stopping: bool = True
    length_penalty: float = _within(1.0, -32, 32)
    logprobs: bool = False
    max_length: int = _within(0, 0)
    max_new_tokens: int = _within(0, 0)
    min_length: int = _within(0, 0)
    min_p: float = _within(0.0, 0, 1)
    no_repeat_ngram_size: int = _within(0, 0)
    num_beams: int = _within(1, 1, 1024)
    num_return_sequences: int = _within(1, 1, 1024)
    past_present_share_buffer: bool = False
    random_seed: int = _within(-1, -1, 2**64 - 1)
    repetition_penalty: float = _within(1.0, 0.001)
    stop_strings: tuple[str, ...] = ()
    temperature: float = _within(1.0, 0)
    top_k: int = _within(50, 0)
    top_p: float = _within(1.0, 0, 1)

    @property
    def samples(self) -> bool:
        return self.do_sample and self.top_k != 1 and self.temperature > 0

    def updated(self, changes: Mapping[str, object]) -> Self:
        checked = {name: _checked(name, value) for name, value in changes.items()}
        return dataclasses.replace(self, **checked)

    def check_together(self) -> None:
        """Options are set one by one, so their combination is only judged when it is used."""
        if self.num_beams > 1 and self.samples:
            raise ValueError("beam search does not sample: set do_sample=False or num_beams=1")
        if self.num_return_sequences > self.num_beams and not self.samples:
            raise ValueError(
                f"num_return_sequences={self.num_return_sequences} needs as many beams, "
                "or do_sample=True"
            )
        if self.diversity_penalty and self.num_beams == 1:
            raise ValueError("diversity_penalty needs num_beams of 2 or more")


_FIELDS = {each.name: each for each in dataclasses.fields(SearchOptions)}


def _checked(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        hint = "".join(f"; try {each}" for each in difflib.get_close_matches(name, _FIELDS, 1))
        raise ValueError(f"{name!r} is not a search option{hint}")
    option = _FIELDS[name]
    if name == "stop_strings":
        strings = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(each, str) and each for each in strings):
            raise ValueError(f"stop_strings must be texts that are not empty, not {value!r}")
        return tuple(strings)
    if option.type is bool:
        if value not in (False, True):
            raise ValueError(f"{name} must be True or False, not {value!r}")
        return bool(value)
    least, most = option.metadata["range"]
    if not isinstance(value, numbers.Real) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least} to {most}, not {value!r}")
    if option.type is float:
        return float(value)
    # onnxruntime-genai gives every option back as a float.
    if value != math.floor(value):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return math.floor(value)
