"""Lets a byte-level model read bytes, also where steps follow the one that spells them."""

import dataclasses

from ..components.steps import NUMERIC, SPELL_BYTES, SplitStep, Step, TableMatcher, matcher
from ..patterns.regex import Regex


def without_spelling(steps: list[Step]) -> list[Step] | None:
    """Return steps that leave the same words unspelled, or None if there are none."""
    if SPELL_BYTES not in steps:
        return None
    at = steps.index(SPELL_BYTES)
    later = [found for step in steps[at + 1 :] if (found := _over_bytes(step))]
    return steps[:at] + later if at + 1 + len(later) == len(steps) else None


def _over_bytes(step: Step) -> Step | None:
    if not isinstance(step, SplitStep):
        return None
    # Among the characters that spell bytes, NUMERIC and \p{N} agree. To isolate is the fastest.
    if step == SplitStep(NUMERIC, "contiguous"):
        step = SplitStep(matcher(Regex(r"\p{N}+")), "isolated")
    found = matcher(Regex(r"\p{N}")) if step.matcher == NUMERIC else step.matcher
    if not isinstance(found, TableMatcher):
        return None
    return dataclasses.replace(step, matcher=TableMatcher(found.table.over_bytes()))
