"""Compile the small C libraries that wheelbench loads into another program."""

import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from wheelbench.errors import MissingToolError
from wheelbench.platforms.host import system_install
from wheelbench.platforms.zig import zig_target
from wheelbench.process import Task, inherited_variables
from wheelbench.target.conda import ZIG_EXTRA
from wheelbench.target.identifier import Target
from wheelbench.target.zig import zig_caches, zig_program


def compile_library(
    task: Task, source: Path, options: Sequence[str], target: Target | None = None
) -> Path:
    """Compile a C file for a Linux target, by default this machine, unless that is done."""
    library = task.scratch / f"{source.stem}.so"
    if library.exists():
        return library
    foreign = target if target and not target.is_native else None
    compiler, variables = ["cc"], inherited_variables()
    if foreign or not shutil.which("cc"):
        if not find_spec("ziglang"):
            install = ZIG_EXTRA if foreign else system_install("g++")
            raise MissingToolError(f"{source.name} needs a C compiler", install)
        compiler = [str(zig_program(task)), "cc", "-lunwind"]
        compiler += (
            ["-target", zig_target(foreign.facts, foreign.minor, {}).triple] if foreign else []
        )
        variables |= zig_caches(task.scratch / "zig-cache")
    command = [*compiler, "-shared", "-fPIC", "-O2", "-o", str(library), str(source), *options]
    task.run(f"compiling {source.name}", command, variables=variables)
    return library
