"""The core's steps, which every normalizer, pre-tokenizer and decoder is a list of."""

import functools
import typing
from collections.abc import Callable, Iterable
from typing import Literal

from ._fields import Field, pack
from ._patterns import SCANNERS
from ._regex import SPACES, Regex, find_bounds

Hook = Callable[..., object]
# Its name, then its settings, as core/text/steps.cpp and core/decoder.cpp read them.
Step = tuple[Field | Hook, ...]
# In the order of `Behavior` in core/text/split.cpp.
Behavior = Literal["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]

SPELL_BYTES: Step = ("spell bytes",)


def program(steps: Iterable[Step], hooks: list[Hook]) -> bytes:
    """Pack steps. Each function goes to `hooks`, and its index takes its place."""
    fields: list[Field] = []
    for step in steps:
        for field in step:
            fields.append(len(hooks) if callable(field) else field)
            if callable(field):
                hooks.append(field)
    return pack(*fields)


def matcher(pattern: str | Regex) -> Step:
    if pattern == Regex(SPACES):
        return ("spaces",)
    if isinstance(pattern, str) and pattern:
        return "literal", pattern
    return "hook", functools.partial(find_bounds, getattr(pattern, "pattern", ""))


def replace(pattern: str | Regex, content: str) -> Step:
    return "replace", content, *matcher(pattern)


def split(found: Step, behavior: Behavior, *, invert: bool = False) -> Step:
    return "split", typing.get_args(Behavior).index(behavior), invert, *found


def split_by_pattern(pattern: str | Regex, behavior: Behavior, *, invert: bool = False) -> Step:
    keeps_matches = behavior == "isolated" or (behavior == "removed" and invert)
    if isinstance(pattern, Regex) and pattern.pattern in SCANNERS and keeps_matches:
        return "scan", *SCANNERS[pattern.pattern]
    return split(matcher(pattern), behavior, invert=invert)


def prepend(prefix: str, *, always: bool = True) -> list[Step]:
    return [("prepend", prefix, always)] if prefix else []


def normal_form(name: str) -> Step:
    return "normal form", name.endswith("C"), "K" in name
