"""What the test steps are given, and what they give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.results import Finding, Waiver
from wheelbench.results.checks import Check
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Assignments, TestOptions


@dataclass(frozen=True, kw_only=True)
class TestRequest:
    """One wheel to test on one target. `environment` is the build's, which tests inherit.

    `contained` says that the project's commands are meant for a container, not for this machine.
    `strict` lets warnings fail. `arguments` are for the tests.
    `symbols` is the folder that may hold those of the wheel.
    """

    package: Package
    target: Target
    wheel: Path
    options: TestOptions
    environment: Assignments
    root: Path
    siblings: Siblings
    waivers: Sequence[Waiver]
    contained: bool = False
    strict: bool = False
    arguments: Sequence[str] = ()
    symbols: Path | None = None

    def waives(self, check: Check, path: str) -> bool:
        """Whether such a finding is set aside."""
        return any(waiver.covers(check.code, path) for waiver in self.waivers)


@dataclass(frozen=True)
class Tested:
    """What ran the tests, and what they said."""

    runner: str
    summary: str
    warnings: tuple[Finding, ...] = ()


class FindingsError(StepError):
    """The installed wheel has faults, whatever its tests say."""

    def __init__(self, message: str, findings: Sequence[Finding], runner: str) -> None:
        super().__init__(message)
        self.findings = tuple(findings)
        self.runner = runner
