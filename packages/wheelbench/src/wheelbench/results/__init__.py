"""What the steps report: findings, measurements and outcomes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Protocol

from wheelbench.redaction import redact_all
from wheelbench.results.metrics import SECONDS

Step = Literal["build", "verify", "test", "old-cpu", "bench", "compare", "bisect", "publish"]

Status = Literal["passed", "failed", "skipped"]
# From the status that says the least to the one that must not be lost.
STATUS_ORDER = ("skipped", "passed", "failed")
Severity = Literal["error", "warning"]
Verdict = Literal[
    "slower", "faster", "same", "inconclusive", "failed", "base-only", "head-only", "skipped"
]


class _Redacted:
    """A dataclass that holds no secret, whatever text it is made from."""

    def __post_init__(self) -> None:
        vars(self).update({name: redact_all(value) for name, value in vars(self).items()})


@dataclass(frozen=True)
class Finding(_Redacted):
    """One thing that is wrong with a wheel. `path` is inside it, or empty for the whole."""

    code: str
    severity: Severity
    path: str
    message: str


@dataclass(frozen=True)
class Waiver:
    """Sets aside the findings with this code, or as `pypi-*` this subject, at a matching path."""

    code: str
    reason: str
    path: str = "*"

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason.")

    def names(self, code: str) -> bool:
        """Whether it is about findings with this code."""
        return self.code in (code, f"{code.partition('-')[0]}-*")

    def covers(self, code: str, path: str) -> bool:
        """Whether it sets aside a finding with this code and path."""
        return self.names(code) and (path == self.path or fnmatchcase(path, self.path))


@dataclass(frozen=True)
class Pairing:
    """A workload's time as a `ratio` to that of a reference wheel, which took `seconds` beside it.

    `error` is the standard error of the ratio's logarithm.
    """

    reference: str
    ratio: float
    error: float
    seconds: float


@dataclass(frozen=True)
class Measurement(_Redacted):
    """What one call of a workload takes, in `metric`, and the work that the call does.

    `metric` is `seconds`, `bytes` of memory, `instructions`, or a unit of the workload's own.
    `version` is a hash of the workload and its input. `peak_bytes` is what one call allocates.
    """

    name: str
    median: float
    minimum: float
    iqr: float
    samples: int
    label: str = ""
    work: float | None = None
    unit: str = ""
    metric: str = SECONDS.name
    version: str = ""
    peak_bytes: int | None = None
    pairing: Pairing | None = None

    @property
    def rate(self) -> float | None:
        """Units of work a second at the median time, if the workload declares its work."""
        timed = self.metric == SECONDS.name and self.median
        return self.work / self.median if self.work and timed else None


@dataclass(frozen=True)
class Cause(_Redacted):
    """A function whose cost grew, in the file `where`, with its cost for one call of a workload."""

    function: str
    where: str
    base: float
    head: float


@dataclass(frozen=True)
class Comparison(_Redacted):
    """One workload on two sides. `ratio` is HEAD's figure over BASE's, within `low` and `high`.

    `base` and `head` are the figures, in `metric`. `accepted` is why a slowdown fails nothing.
    """

    name: str
    verdict: Verdict
    reason: str = ""
    test: str = ""
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    pairs: int = 0
    base_seconds: float | None = None
    head_seconds: float | None = None
    metric: str = SECONDS.name
    base: float | None = None
    head: float | None = None
    causes: tuple[Cause, ...] = ()
    profile: Path | None = None
    accepted: str = ""


@dataclass(frozen=True)
class Hardware:
    """The machine that took a measurement. `signature` tells apart CPUs that share a brand."""

    system: str
    architecture: str
    cpu: str
    cores: int
    signature: str = ""
    features: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The name of its series, which is the same on every machine of its kind."""
        cpu = re.sub(r"\((r|tm)\)|\b(cpu|processor)\b", "", self.cpu.lower())
        words = f"{self.system} {self.architecture} {cpu} {self.signature} {self.cores}c"
        return "-".join(re.findall(r"\w+(?:\.\w+)*", words.lower()))


@dataclass(frozen=True)
class Commit(_Redacted):
    """A state of the source. `date` is in Unix seconds, and `depth` counts its ancestors."""

    hash: str
    subject: str
    date: int
    depth: int
    dirty: bool = False

    def __str__(self) -> str:
        return self.hash[:8] + ("+dirty" if self.dirty else "")


@dataclass(frozen=True, kw_only=True)
class Outcome(_Redacted):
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
    comparisons: tuple[Comparison, ...] = ()
    selection: tuple[str, ...] = ()
    new_reference: str = ""
    hardware: Hardware | None = None
    commit: Commit | None = None
    started: float | None = None
    python: str | None = None
    wheel_sha256: str | None = None
    wheel_size: int | None = None
    builder: str | None = None
    runner: str | None = None
    cached: bool = False
    missing_tool: bool = False
    notes: tuple[str, ...] = ()
    log: Path | None = None
    log_tail: str = ""
    reproduce: str = ""


@dataclass(frozen=True)
class Result:
    """Every outcome of one command, and the HTML report if it wrote one.

    `requested` is the step that the command was asked for, where the others only lead up to it.
    """

    outcomes: tuple[Outcome, ...]
    report: Path | None = None
    requested: Step | None = None

    @property
    def status(self) -> Status:
        """`failed` if any step failed, and `skipped` if none of the requested work was done."""
        if any(outcome.status == "failed" for outcome in self.outcomes):
            return "failed"
        done = [
            each.status == "passed" or each.cached or any(one.pairs for one in each.comparisons)
            for each in self.outcomes
            if self.requested in (None, each.step)
        ]
        return "passed" if any(done) or not self.outcomes else "skipped"

    @property
    def ok(self) -> bool:
        """Whether nothing failed, and some of the requested work was done."""
        return self.status == "passed"


class Progress(Protocol):
    """Hears of steps as they start and end, from any thread.

    With `Options.verbose` it also needs `output(step, line)`, which gets each line of a log.
    """

    def started(self, step: Outcome, activity: Callable[[], str]) -> None:
        """A step began. `activity` returns what it is doing at the moment."""

    def finished(self, outcome: Outcome) -> None:
        """A step ended, or was skipped."""
