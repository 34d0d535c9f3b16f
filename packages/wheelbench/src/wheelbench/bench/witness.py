"""Tell a slowdown that comes only from where the linker has put unchanged code."""

from collections.abc import Sequence

from wheelbench.bench.counting import Counted
from wheelbench.results import Comparison

# What callgrind's events cost, in instructions: misses of the first and the last data cache, and
# mispredicted branches. Those of the instruction cache depend on the very layout.
_WEIGHTS = {"Ir": 1, "D1mr": 10, "D1mw": 10, "DLmr": 100, "DLmw": 100, "Bcm": 10, "Bim": 10}
# The simulation has no prefetcher, so the same misses may take very different times. Past this
# ratio, the layout is only blamed if not even misses that all went to memory would explain it.
_LARGEST_UNEXPLAINED = 1.15
_MEMORY_SECONDS = 100e-9


def has_only_moved(timed: Comparison, counts: Sequence[Counted], threshold: float) -> bool:
    """Whether a simulated CPU finds no more work in HEAD, whose running code is the same."""
    base, head = (each.events() for each in counts)
    ratio, allowed = timed.ratio or 1, 1 + threshold / 2
    added = (timed.base or 0) * (ratio - 1)
    old, new = (sum(each[event] * _WEIGHTS[event] for event in _WEIGHTS) for each in (base, head))
    waits_longer = (head["sysTime"] - base["sysTime"]) / 1e6 > added / 4
    if head["Ir"] > allowed * base["Ir"] or new > allowed * old or waits_longer:
        return False
    misses = head["D1mr"] + head["D1mw"]
    return ratio < _LARGEST_UNEXPLAINED or misses * _MEMORY_SECONDS < added
