"""What a command is asked to do, beside its steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar, get_args

from wheelbench.errors import UsageError, suggestion

BuilderName = Literal["local", "cibuildwheel"]
ToolchainName = Literal["host", "zig"]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command line's shared options, under the same names."""

    packages: Sequence[str] = ()
    targets: Sequence[str] = ()
    builder: BuilderName = "local"
    toolchain: ToolchainName | None = None
    out: Path | str | None = None
    jobs: int | None = None
    cache: bool = True
    timeout: float | None = None
    strict: bool = False
    old_cpu: bool = True
    test_arguments: Sequence[str] = ()
    verbose: bool = False
    unreleased: bool = False
    check_reproducible: bool = False
    changed_since: str | None = None
    workloads: Sequence[str] = ()
    all_workloads: bool = False
    requirements: Sequence[str] = ()
    instructions: bool = False
    memory_threshold: float = 0.10
    accepted: Sequence[str] = ()
    record: bool = False
    results: Path | str | None = None
    branch: str | None = None

    def __post_init__(self) -> None:
        for name in "packages targets test_arguments workloads requirements accepted".split():
            if isinstance(getattr(self, name), str):
                raise UsageError(f"{name} takes a list of strings, not one string.")
        for value, kind in (self.builder, BuilderName), (self.toolchain or "host", ToolchainName):
            if value not in get_args(kind):
                raise UsageError(f"'{value}' is unknown. {suggestion(value, get_args(kind))}")
        if not 0 < self.memory_threshold < math.inf:
            raise UsageError(
                f"--memory-threshold must be above 0, not {self.memory_threshold:.0%}."
            )
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be 1 or more, not {self.jobs}.")
        if self.timeout is not None and not 0 < self.timeout <= 1_000_000:
            raise UsageError("--timeout must be above 0 and at most 1000000 seconds.")


def part_of(options: Options, kind: type[T]) -> T:
    """Return the settings of one stage, a dataclass whose fields are among the options."""
    return kind(**{name: getattr(options, name) for name in kind.__annotations__})
