"""What the steps report: findings, measurements and outcomes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

Step = Literal["build", "verify", "test", "bench"]
Status = Literal["passed", "failed", "skipped"]
Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a wheel. `path` is inside it, or empty for the whole."""

    code: str
    severity: Severity
    path: str
    message: str


@dataclass(frozen=True)
class Waiver:
    """Sets aside the findings with this code whose path matches the glob."""

    code: str
    reason: str
    path: str = "*"

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason.")


@dataclass(frozen=True)
class Measurement:
    """The time of one workload, in seconds a call, and the work that a call does."""

    name: str
    median: float
    minimum: float
    iqr: float
    samples: int
    label: str = ""
    work: float | None = None
    unit: str = ""

    @property
    def rate(self) -> float | None:
        """Units of work a second at the median time, if the workload declares its work."""
        return self.work / self.median if self.work and self.median else None


@dataclass(frozen=True)
class Hardware:
    """The machine that took a measurement."""

    system: str
    architecture: str
    cpu: str
    cores: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one step ended for one package on one target."""

    step: Step
    package: str
    target: str
    wheel: str | None = None
    status: Status
    reason: str = ""
    seconds: float = 0.0
    findings: tuple[Finding, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    hardware: Hardware | None = None
    builder: str | None = None
    runner: str | None = None
    cached: bool = False
    missing_tool: bool = False
    notes: tuple[str, ...] = ()
    log: Path | None = None
    log_tail: str = ""


@dataclass(frozen=True)
class Result:
    """Every outcome of one command, and the HTML report if it wrote one."""

    outcomes: tuple[Outcome, ...]
    report: Path | None = None

    @property
    def ok(self) -> bool:
        """Whether nothing failed. A skipped step is no failure."""
        return all(outcome.status != "failed" for outcome in self.outcomes)


class Progress(Protocol):
    """Hears of steps as they start and end, from any thread."""

    def started(self, step: Outcome, activity: Callable[[], str]) -> None:
        """A step began. `activity` returns what it is doing at the moment."""

    def finished(self, outcome: Outcome) -> None:
        """A step ended, or was skipped."""
