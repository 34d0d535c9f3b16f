"""The checks, in a folder for each subject. A module's `check_*` functions run in their order."""

from collections.abc import Iterable, Iterator
from types import ModuleType

from wheelbench.results import Finding
from wheelbench.verify.leniency import excuse
from wheelbench.wheel import Wheel


def run_checks(modules: Iterable[ModuleType], wheel: Wheel) -> Iterator[Finding]:
    """Put a wheel through every check of these modules."""
    members = (each for module in modules for each in vars(module).items())
    checks = [check for name, check in members if name.startswith("check_")]
    return excuse(wheel, (finding for check in checks for finding in check(wheel)))
