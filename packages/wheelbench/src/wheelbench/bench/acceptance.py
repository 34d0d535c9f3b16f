"""Slowdowns that a commit or an option accepts, each up to a size and with a reason."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

from wheelbench.errors import UsageError
from wheelbench.results import Comparison
from wheelbench.results.metrics import BYTES

_TRAILER = re.compile(r"^[ \t*-]*Accept-Slowdown:[ \t]*(.*?)\s*$", re.IGNORECASE | re.MULTILINE)
_FORM = re.compile(r"(.+?)( memory)? +\+(\d{1,9}(?:\.\d+)?) ?%[:,]? +(\S.*)")


@dataclass(frozen=True)
class Acceptance:
    """The workload `name` may grow by the fraction `most`, in memory or else in time."""

    name: str
    is_memory: bool
    most: float
    reason: str


def parse_acceptance(text: str, origin: str) -> Acceptance:
    """Read `NAME +20% REASON` or `NAME memory +20% REASON`."""
    found = _FORM.fullmatch(" ".join(text.split())[:1000])
    if not found:
        form = "NAME +PERCENT% REASON, as in 'test_parse +20% it validates now'"
        raise UsageError(f"{origin}: {text[:100]!r} is not {form}.")
    return Acceptance(found[1], bool(found[2]), float(found[3]) / 100, found[4])


def trailers_in(message: str) -> list[str]:
    """Return what a commit's message accepts. A squash may have indented it, or made it a list."""
    return _TRAILER.findall(message)


def accept(comparison: Comparison, acceptances: Sequence[Acceptance]) -> Comparison:
    """Mark a slowdown as accepted, or say that it is larger than that. A new leak never is."""
    own = [
        each
        for each in acceptances
        if each.name in (comparison.name, comparison.test)
        and each.is_memory == (comparison.metric == BYTES.name)
    ]
    if comparison.verdict != "slower" or not own:
        return comparison
    widest = max(own, key=lambda each: each.most)
    if (comparison.ratio or 1) <= 1 + widest.most:
        return dataclasses.replace(comparison, accepted=widest.reason)
    reasons = filter(None, [comparison.reason, f"only {widest.most:+.0%} is accepted"])
    return dataclasses.replace(comparison, reason="; ".join(reasons))
