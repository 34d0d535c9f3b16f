"""The checks, in a folder for each subject. A module's `check_*` functions run in their order."""

from collections.abc import Iterable, Iterator
from types import ModuleType

from wheelbench.results import Finding
from wheelbench.wheel import Wheel


def run_checks(modules: Iterable[ModuleType], wheel: Wheel) -> Iterator[Finding]:
    """Put a wheel through every check of these modules."""
    for module in modules:
        for name, check in vars(module).items():
            if name.startswith("check_"):
                yield from check(wheel)
