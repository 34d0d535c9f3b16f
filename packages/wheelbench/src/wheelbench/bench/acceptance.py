"""Slowdowns that a commit or an option accepts, each up to a size and with a reason."""

import dataclasses
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Comparison
from wheelbench.results.metrics import BYTES

_TRAILER = re.compile(r"^[ \t*-]*Accept-Slowdown:[ \t]*(.*?)\s*$", re.IGNORECASE | re.MULTILINE)
_FORM = re.compile(r"(.+?)( memory)? +\+(\d{1,9}(?:\.\d+)?) ?%[:,]? +(\S.*)")
_LEAK_FORM = re.compile(r"(.+?) leak[:,]? +(\S.*)")


@dataclass(frozen=True)
class Acceptance:
    """The workload `name` may grow by the fraction `most`. The `fault` is time, memory or leak."""

    name: str
    fault: str
    most: float
    reason: str


def parse_acceptance(text: str, origin: str) -> Acceptance:
    """Read `NAME +20% REASON`, `NAME memory +20% REASON` or `NAME leak REASON`."""
    line = " ".join(text.split())[:1000]
    if found := _FORM.fullmatch(line):
        return Acceptance(
            found[1], "memory" if found[2] else "time", float(found[3]) / 100, found[4]
        )
    if found := _LEAK_FORM.fullmatch(line):
        return Acceptance(found[1], "leak", math.inf, found[2])
    form = "NAME +PERCENT% REASON, as in 'test_parse +20% it validates now'"
    raise UsageError(f"{origin}: {text[:100]!r} is not {form}.")


def trailers_in(message: str) -> list[str]:
    """Return what a commit's message accepts. A squash may have indented it, or made it a list."""
    return _TRAILER.findall(message)


def accept(
    comparison: Comparison, acceptances: Sequence[Acceptance], faults: Collection[str] = ()
) -> Comparison:
    """Mark a slowdown as accepted if each of its faults is, or say that it is larger than that."""
    if comparison.verdict != "slower":
        return comparison
    own = [each for each in acceptances if each.name in (comparison.name, comparison.test)]
    reasons = []
    for fault in sorted(faults) or ["memory" if comparison.metric == BYTES.name else "time"]:
        fitting = (each for each in own if each.fault == fault)
        if not (widest := max(fitting, key=lambda each: each.most, default=None)):
            return comparison
        if (comparison.ratio or 1) > 1 + widest.most:
            parts = filter(None, [comparison.reason, f"only {widest.most:+.0%} is accepted"])
            return dataclasses.replace(comparison, reason="; ".join(parts))
        reasons.append(widest.reason)
    return dataclasses.replace(comparison, accepted="; ".join(dict.fromkeys(reasons)))


def unmatched(acceptances: Sequence[Acceptance], found: Sequence[Comparison]) -> Iterator[str]:
    """Yield a remark on each acceptance that names none of these workloads."""
    names = {name for each in found for name in (each.name, each.test)}
    for name in dict.fromkeys(each.name for each in acceptances if each.name not in names):
        hint = suggestion(name, filter(None, names))
        yield f"a slowdown of '{name}' is accepted, but no workload of that name ran. {hint}"
