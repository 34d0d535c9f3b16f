"""The search options, and the values that each may take."""

import dataclasses
import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from . import option_values as values
from .option_values import Run

# They have an effect only on sampling.
SAMPLING = (
    "epsilon_cutoff",
    "eta_cutoff",
    "min_p",
    "temperature",
    "top_h",
    "top_k",
    "top_p",
    "typical_p",
)


def _option(default: object, check: values.Check) -> Any:
    return field(default=default, metadata={"check": check})


@dataclass(frozen=True, slots=True)
class SearchOptions:
    bad_words_ids: tuple[Run, ...] = _option((), values.runs)
    batch_size: int = _option(1, values.whole(1))
    begin_suppress_tokens: tuple[int, ...] = _option((), values.ids)
    chunk_size: int = _option(0, values.whole(0))
    diversity_penalty: float = _option(0.0, values.real(0))
    do_sample: bool = _option(False, values.flag)
    early_stopping: bool | Literal["never"] = _option(True, values.flag_or_never)
    encoder_no_repeat_ngram_size: int = _option(0, values.whole(0))
    encoder_repetition_penalty: float = _option(1.0, values.real(0.001))
    epsilon_cutoff: float = _option(0.0, values.real(0, 1))
    eta_cutoff: float = _option(0.0, values.real(0, 1))
    exponential_decay_length_penalty: tuple[int, float] | tuple[()] = _option((), values.decay)
    forced_bos_token_id: tuple[int, ...] = _option((), values.ids)
    forced_eos_token_id: tuple[int, ...] = _option((), values.ids)
    length_penalty: float = _option(1.0, values.real(-32, 32))
    logprobs: bool = _option(False, values.flag)
    max_length: int = _option(0, values.whole(0))
    max_new_tokens: int = _option(0, values.whole(0))
    max_time: float = _option(0.0, values.real(0))
    min_length: int = _option(0, values.whole(0))
    min_new_tokens: int = _option(0, values.whole(0))
    min_p: float = _option(0.0, values.real(0, 1))
    no_repeat_ngram_size: int = _option(0, values.whole(0))
    num_beams: int = _option(1, values.whole(1, 1024))
    num_return_sequences: int = _option(1, values.whole(1, 1024))
    past_present_share_buffer: bool = _option(False, values.flag)
    prompt_lookup_num_tokens: int = _option(11, values.whole(0))
    random_seed: int = _option(-1, values.whole(-1, 2**64 - 1))
    renormalize_logits: bool = _option(False, values.flag)
    repetition_penalty: float = _option(1.0, values.real(0.001))
    sequence_bias: tuple[tuple[Run, float], ...] = _option((), values.biases)
    stop_strings: tuple[str, ...] = _option((), values.texts)
    suppress_tokens: tuple[int, ...] = _option((), values.ids)
    temperature: float = _option(1.0, values.real(0))
    top_h: float = _option(0.0, values.real(0, 1))
    top_k: int = _option(50, values.whole(0))
    top_p: float = _option(1.0, values.real(0, 1))
    typical_p: float = _option(1.0, values.real(0, 1))

    @property
    def samples(self) -> bool:
        return self.do_sample and self.top_k != 1 and self.temperature > 0

    def updated(self, changes: Mapping[str, object]) -> Self:
        return dataclasses.replace(self, **checked(changes))

    def check_ids(self, vocab_size: int) -> None:
        named = {
            "bad_words_ids": [id for run in self.bad_words_ids for id in run],
            "begin_suppress_tokens": self.begin_suppress_tokens,
            "forced_bos_token_id": self.forced_bos_token_id,
            "forced_eos_token_id": self.forced_eos_token_id,
            "sequence_bias": [id for run, _ in self.sequence_bias for id in run],
            "suppress_tokens": self.suppress_tokens,
        }
        for name, listed in named.items():
            if (id := max(listed, default=0)) >= vocab_size:
                raise ValueError(f"{name} has the id {id}, and the model has {vocab_size} tokens")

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


_CHECKS = {each.name: each.metadata["check"] for each in dataclasses.fields(SearchOptions)}
NAMES = tuple(_CHECKS)


def checked(options: Mapping[str, object]) -> dict[str, Any]:
    for name in options:
        if name not in NAMES:
            hint = "".join(f"; try {each}" for each in difflib.get_close_matches(name, NAMES, 1))
            raise ValueError(f"{name!r} is not a search option{hint}")
    return {name: _CHECKS[name](name, value) for name, value in options.items()}
