"""Counts the tokens of a text of any size, in bounded memory."""

from collections.abc import Iterable
from typing import NamedTuple

from .._threads import thread_limit
from .plan import Plan

# In characters. A text is held until a cut turns up, but no longer than this.
LONGEST_HELD = 32 << 20
_SEARCHED = 1 << 16


class Count(NamedTuple):
    tokens: int
    # How often the text was cut where that may change the tokens on either side.
    forced_cuts: int


def count_tokens(plan: Plan, blocks: Iterable[str]) -> Count:
    """Count as `encode_ids` would for the blocks joined."""
    tokens = forced_cuts = 0
    held, continues = "", False

    def count(text: str) -> int:
        return len(plan.native.encode_all((text,), thread_limit(), continues)[0])

    for block in blocks:
        held += block
        tail = held[-_SEARCHED:]
        cut = len(held) - len(tail) + plan.native.first_cut(tail)
        if cut == len(held):
            if len(held) < LONGEST_HELD:
                continue
            cut = max(held.rfind(" ", 1), held.rfind("\n", 1), len(held) - _SEARCHED)
            forced_cuts += 1
        tokens += count(held[:cut])
        held, continues = held[cut:], True
    return Count(tokens + count(held), forced_cuts)
