"""What a figure measures: how it is shown, which way is better, and what it says of the work."""

import re
from dataclasses import dataclass
from typing import Literal

_IS_RATE = re.compile(r"(/|per )(m?s|sec|second|min|minute)$|^[a-z]?(ops|bps|fps|hz)$", re.I)


@dataclass(frozen=True)
class Metric:
    """`kind` is its group on the dashboard. `units` has each unit's size, the largest first."""

    name: str
    kind: Literal["time", "memory", "instructions", "throughput", "value"]
    units: tuple[tuple[str, float], ...] = ()

    @property
    def more_is_better(self) -> bool:
        """Whether a larger figure is a gain."""
        return self.kind == "throughput"

    def show(self, value: float) -> str:
        """Return a figure with three digits, in the largest unit that it fills."""
        units = self.units or ((self.name, 1),)
        unit, size = next((each for each in units if value >= each[1]), units[-1])
        value /= size
        digits = (
            f"{value:,.0f}" if abs(value) >= 100 or unit == "B" else f"{value:#.3g}".rstrip(".")
        )
        return f"{digits} {unit}"

    def for_work(self, value: float, work: float | None, unit: str) -> tuple[float, str] | None:
        """Return a time as a throughput, or a count for each unit of work, with its new metric."""
        if work and self == INSTRUCTIONS:
            return value / work, f"instructions/{unit.removesuffix('s')}"
        if work and value and self == SECONDS:
            return (work / value / 1e6, "MB/s") if unit == "bytes" else (work / value, f"{unit}/s")
        return None


SECONDS = Metric("seconds", "time", (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)))
BYTES = Metric("bytes", "memory", (("MB", 1e6), ("kB", 1e3), ("B", 1)))
INSTRUCTIONS = Metric("instructions", "instructions")
_KNOWN = {each.name: each for each in (SECONDS, BYTES, INSTRUCTIONS)}


def metric_named(name: str) -> Metric:
    """Return one of the three metrics, or one for a unit that a workload declares."""
    if name.startswith(INSTRUCTIONS.name):
        return Metric(name, "instructions")
    return _KNOWN.get(name) or Metric(name, "throughput" if _IS_RATE.search(name) else "value")
