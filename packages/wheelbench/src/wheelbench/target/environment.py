"""A new virtual environment of a target's Python."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.process import Task, fill, inherited_variables
from wheelbench.target.conda import conda_interpreter
from wheelbench.target.identifier import Target
from wheelbench.target.interpreter import native_python
from wheelbench.target.runner import choose_runner
from wheelbench.target.source_layout import SourceTree
from wheelbench.target.uv import call_uv

Argument = str | os.PathLike[str]

CONSTRAINT_VARIABLES = ("UV_CONSTRAINT", "UV_BUILD_CONSTRAINT", "PIP_CONSTRAINT")


def constraint_files(value: str, folder: Path) -> list[str]:
    """Return the files that such a variable lists, as URLs, which hold in any working folder."""
    words = [value] if os.path.isfile(folder / value) else value.split()  # noqa: PTH113
    return [word if re.match(r"\w\w+:", word) else (folder / word).as_uri() for word in words]


@dataclass(frozen=True)
class Siblings:
    """The packages of a workspace, none of which may come from an index or from its source."""

    names: frozenset[str]
    wheels: Mapping[str, Path]
    sources: Sequence[SourceTree] = ()

    def write_constraints(self, folder: Path) -> Path:
        """Write constraints that tie each sibling to its wheel, and rule out those with none."""
        lines = [
            f"{name} @ {self.wheels[name].as_uri()}" if name in self.wheels else f"{name}<0.dev0"
            for name in sorted(self.names)
        ]
        path = folder / "siblings.txt"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path


class Environment:
    """A virtual environment in the task's scratch folder, run by this machine's own CPU."""

    runner = "native"

    def __init__(
        self,
        task: Task,
        base: Path,
        siblings: Siblings,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.task = task
        self.siblings = siblings
        self.folder = task.scratch / "env"
        scripts = self.folder / ("Scripts" if sys.platform == "win32" else "bin")
        self.python = scripts / ("python.exe" if sys.platform == "win32" else "python")
        self.variables = dict(variables or inherited_variables())
        self._create(base)
        # As variables, the constraints also bind what the project's own commands install.
        constraints = siblings.write_constraints(task.scratch).as_uri()
        for name in CONSTRAINT_VARIABLES:
            given = constraint_files(self.variables.get(name, ""), Path.cwd())
            self.variables[name] = " ".join([*given, constraints])
        self.variables["VIRTUAL_ENV"] = str(self.folder)
        self.variables["PATH"] = os.pathsep.join([str(scripts), self.variables.get("PATH", "")])
        self.variables.pop("UV_PYTHON", None)

    @property
    def site_packages(self) -> Path:
        """The folder that wheels are installed into."""
        return next(self.folder.glob("[Ll]ib/**/site-packages"))

    def install(self, requirements: Sequence[Argument], cwd: Path | None = None) -> None:
        """Install requirements, given as pip takes them on its command line."""
        if requirements:
            arguments = ["pip", "install", "--python", self.python, *requirements]
            call_uv(self.task, "installing", arguments, cwd=cwd, variables=self.variables)

    def run_python(self, what: str, arguments: Sequence[Argument], cwd: Path | None = None) -> str:
        """Run the environment's Python, and return the end of its output."""
        return self.task.run(what, [self.python, *arguments], cwd=cwd, variables=self.variables)

    def run_command(
        self, what: str, command: str, placeholders: Mapping[str, Argument], cwd: Path
    ) -> str:
        """Run one of the project's own shell commands, and return the end of its output."""
        variables = dict(self.variables)
        # pip's isolated builds read only this variable, and pip refuses it without isolation.
        if re.search(r"\bpip3? (install|wheel)", command) and "no-build-isolation" not in command:
            variables.setdefault("PIP_BUILD_CONSTRAINT", variables["PIP_CONSTRAINT"])
        return self.task.run(what, fill(command, placeholders), cwd=cwd, variables=variables)

    def close(self) -> None:
        """End what the environment started and the task cannot see. Only wine has any such."""

    def _create(self, base: Path) -> None:
        call_uv(self.task, "creating an environment", ["venv", "--python", base, self.folder])


def create_environment(
    task: Task,
    target: Target,
    siblings: Siblings,
    variables: Mapping[str, str] | None = None,
    *,
    python: Path | None = None,
) -> Environment:
    """Return a new environment in which the target's wheels run. Close it if it is not native.

    `python` is an interpreter that the user configured for the target.
    """
    # These build on this module.
    from wheelbench.target.qemu_environment import QemuEnvironment
    from wheelbench.target.wine_environment import WineEnvironment

    runner = choose_runner(task, target, python)
    find = native_python if runner.kind == "native" else conda_interpreter
    base = runner.python or find(task, target)
    if runner.kind == "qemu":
        return QemuEnvironment(task, target, base, siblings, variables)
    if runner.kind == "wine":
        return WineEnvironment(task, target, base, siblings, variables)
    environment = Environment(task, base, siblings, variables)
    environment.runner = runner.name
    return environment
