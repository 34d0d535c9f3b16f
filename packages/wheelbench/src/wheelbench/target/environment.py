"""A new virtual environment of a target's Python."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import UnavailableError, UsageError
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.table import ROSETTA_PROBE
from wheelbench.process import Task, fill, inherited_variables, query
from wheelbench.process.attached import run_attached
from wheelbench.target.conda import conda_interpreter, require_conda_python
from wheelbench.target.identifier import Target, host_target
from wheelbench.target.image import with_image_programs
from wheelbench.target.interpreter import installed_python, native_python, require_native_python
from wheelbench.target.source_layout import SourceTree
from wheelbench.target.uv import call_uv

Argument = str | os.PathLike[str]

CONSTRAINT_VARIABLES = ("UV_CONSTRAINT", "UV_BUILD_CONSTRAINT", "PIP_CONSTRAINT")


def constraint_files(value: str, folder: Path) -> list[str]:
    """Return the files that such a variable lists, as URLs, which hold in any working folder."""
    words = [value] if os.path.isfile(folder / value) else value.split()  # noqa: PTH113
    return [word if re.match(r"\w\w+:", word) else (folder / word).as_uri() for word in words]


def with_folder(search_path: str, folder: Path | str) -> str:
    """Put a folder into an environment's PATH, before all but the environment's own scripts."""
    scripts, _, rest = search_path.partition(os.pathsep)
    return os.pathsep.join([scripts, str(folder), rest])


@dataclass(frozen=True)
class Siblings:
    """The packages of a workspace, none of which may come from an index or from its source."""

    names: frozenset[str]
    wheels: Mapping[str, Path]
    sources: Sequence[SourceTree]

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
        target: Target | None = None,
    ) -> None:
        self.task = task
        self.target = target or host_target()
        self.siblings = siblings
        self.folder = task.scratch / "env"
        # Tests start here. Sources that are copied into it cannot be imported.
        self.working_folder = task.scratch / "cwd"
        scripts = self.folder / HOST_OS.scripts_folder
        self.python = scripts / f"python{HOST_OS.executable_suffix}"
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

    @classmethod
    def check(cls, task: Task, target: Target, python: Path | None) -> str:
        """Return the runner's name, or raise UnavailableError. `python` is the user's choice."""
        platform, host = target.facts, host_target().facts
        if platform.emulator_on(host) == "rosetta":
            if query(ROSETTA_PROBE) is None:
                raise UnavailableError(
                    "Rosetta is not installed", "softwareupdate --install-rosetta"
                )
            if not python:
                require_conda_python(target)
            return "rosetta"
        runs_too = platform.uv_python and host.also_runs.get(target.architecture) == "native"
        if platform.os is not host.os or not (python or target.is_native or runs_too):
            machine = f"{platform.os.title} on {target.architecture}"
            raise UnavailableError(
                f"this machine cannot run {target.platform}: that needs {machine}"
            )
        if not python and target.is_native:
            require_native_python(task, target)
        elif not python:
            installed_python(task, target, platform.uv_python)
        return "native"

    @staticmethod
    def find_python(task: Task, target: Target) -> Path:
        """Return the interpreter of a target that has passed `check`, and set it up if need be."""
        if target.is_native:
            return native_python(task, target)
        if target.facts.uv_python:
            return installed_python(task, target, target.facts.uv_python)
        return conda_interpreter(task, target)

    @property
    def site_packages(self) -> Path:
        """The folder that wheels are installed into."""
        return next(self.folder.glob("[Ll]ib/**/site-packages"))

    @property
    def program_starter(self) -> list[str]:
        """What the environment's Python puts in front of another program for the target."""
        return []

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
        variables = with_image_programs(self.task, command, self.variables)
        # pip's isolated builds read only this variable, and pip refuses it without isolation.
        if re.search(r"\bpip3? (install|wheel)", command) and "no-build-isolation" not in command:
            variables.setdefault("PIP_BUILD_CONSTRAINT", variables["PIP_CONSTRAINT"])
        return self.task.run(what, fill(command, placeholders), cwd=cwd, variables=variables)

    def spelling_of(self, path: Path) -> str:
        """Return the name that the environment's programs have for a path of this machine."""
        return str(path)

    def attach(self, command: Sequence[str], cwd: Path) -> int:
        """Run a program, or else a shell, on the user's own streams. Return its status."""
        path = self.variables["PATH"]
        # A shell's start-up files often put another Python first on PATH.
        bash = ["bash", "--noprofile", "--norc"] if shutil.which("bash", path=path) else ["sh"]
        name, *arguments = command or (["cmd", "/d"] if HOST_OS.uses_cmd else bash)
        program = shutil.which(cwd / name if Path(name).name != name else name, path=path)
        if program is None:
            raise UsageError(f"The test environment has no program '{name}'.")
        prompts = {"PS1": f"({self.target}) $ ", "PROMPT": f"({self.target}) $G "}
        return run_attached([program, *arguments], cwd, self.variables | prompts)

    def _create(self, base: Path) -> None:
        call_uv(self.task, "creating an environment", ["venv", "--python", base, self.folder])
