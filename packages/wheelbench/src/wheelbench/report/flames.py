"""Lay out a differential flame graph: HEAD's stacks by their cost, coloured by their growth."""

from collections import defaultdict
from dataclasses import dataclass

from wheelbench.report import tables
from wheelbench.results import Comparison
from wheelbench.results.profile import Profile, Stack, read_profiles

_NARROWEST = 0.003
_DEEPEST = 30


@dataclass(frozen=True)
class Flame:
    """One function under its callers. `left` and `width` are in percent, and `heat` is -1 to 1."""

    depth: int
    left: float
    width: float
    heat: float
    name: str
    tip: str


def flames_of(comparison: Comparison) -> list[Flame]:
    """Return the graph of a comparison that has a profile."""
    sides = comparison.profile and read_profiles(comparison.profile)
    if not sides or not (total := sum(sides[1].values())):
        return []
    base, head = map(_with_callees, sides)
    growth = {stack: sides[1][stack] - sides[0][stack] for stack in head}
    largest = max(map(abs, growth.values())) or 1
    flames, edges = [], defaultdict[Stack, float](float)
    for stack in sorted(head):
        edges[stack] = left = edges[stack[:-1]]
        edges[stack[:-1]] += head[stack]
        if head[stack] >= _NARROWEST * total and len(stack) <= _DEEPEST:
            old, new = (tables.figure(side[stack], comparison.metric) for side in (base, head))
            name, where = stack[-1]
            place = round(100 * left / total, 2), round(100 * head[stack] / total, 2)
            heat, tip = round(growth[stack] / largest, 2), f"{name}, in {where}: {old} to {new}"
            flames.append(Flame(len(stack) - 1, *place, heat, name, tip))
    return flames


def _with_callees(profile: Profile) -> Profile:
    totals = Profile()
    for stack, cost in profile.items():
        for end in range(1, len(stack) + 1):
            totals[stack[:end]] += cost
    return totals
