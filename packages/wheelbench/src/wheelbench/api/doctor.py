"""Which targets this machine can build and run. Nothing is downloaded or installed."""

import functools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelbench.build.cibuildwheel.machine import runner_of
from wheelbench.build.host import compiler_identity
from wheelbench.build.zig.toolchain import check_zig
from wheelbench.errors import MissingToolError, StepError, UnavailableError, UsageError, suggestion
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import plan_project, words
from wheelbench.process import Task, inherited_variables, query
from wheelbench.target import Target, host_target
from wheelbench.target.interpreter import require_native_python
from wheelbench.target.missing import LackError, system_install
from wheelbench.target.runner import choose_runner
from wheelbench.testing.settings import configured_python, old_cpu
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Configuration, known_targets, matches
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.settings import Settings
from wheelbench.workspace.sources import is_project

_USUAL_PLATFORMS = (
    *("manylinux_x86_64", "manylinux_aarch64", "musllinux_x86_64", "musllinux_aarch64"),
    *("win_amd64", "win_arm64", "macosx_x86_64", "macosx_arm64"),
)
_COMPILERS = {
    "darwin": "xcode-select --install",
    "win32": "winget install Microsoft.VisualStudio.2022.BuildTools --override "
    '"--passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"',
}
_TIME_LIMIT = 600


@dataclass(frozen=True)
class Ability:
    """Whether something can be done here. `how` says with what, and `reason` why not.

    `install` is the command that installs what is missing, where one can.
    """

    possible: bool
    how: str = ""
    reason: str = ""
    install: str = ""


@dataclass(frozen=True)
class Diagnosis:
    """One target of one package. Outside a project, `package` is None."""

    package: str | None
    target: str
    build: Ability
    run: Ability
    old_cpu: Ability


def doctor(project: Path | str = ".", options: Options | None = None) -> tuple[Diagnosis, ...]:
    """Examine each target of a project, or outside one the usual platforms with this Python."""
    folder, options = Path(project), options or Options()
    with tempfile.TemporaryDirectory() as logs, Task(Path(logs, "log"), _TIME_LIMIT) as task:
        if folder.is_dir() and not is_project(folder) and not options.packages:
            examination = _Examination(task, options, folder)
            return tuple(map(examination.diagnose, _usual_targets(options)))
        plan = plan_project(folder, options, "*")
        diagnoses: list[Diagnosis] = []
        for job in plan.jobs:
            configuration = plan.configurations[job.package.name]
            root = plan.workspace.root
            examination = _Examination(task, options, root, job.package, configuration)
            diagnoses += map(examination.diagnose, job.tested_on)
        return tuple(diagnoses)


@dataclass(frozen=True)
class _Examination:
    task: Task
    options: Options
    root: Path
    package: Package | None = None
    configuration: Configuration | None = None

    def diagnose(self, target: Target) -> Diagnosis:
        build, run = _ability(self._build, target), _ability(self._run, target)
        old = _ability(self._old_cpu, target) if run.possible else Ability(False)
        return Diagnosis(self.package.name if self.package else None, str(target), build, run, old)

    @property
    def _settings(self) -> Settings:
        return self.package.settings if self.package else Settings()

    @property
    def _pure(self) -> bool:
        return self.package is not None and self.package.pure

    @property
    def _through_cibuildwheel(self) -> bool:
        return self.options.builder == "cibuildwheel" and not self._pure

    def _build(self, target: Target) -> str:
        if self._pure:
            return "pure"
        if self._through_cibuildwheel:
            runner_of(target)
            if target.system == "linux":
                return _working_engine(self._engine(target))
            return self._host_compiler()
        usual = "host" if target.is_native else "zig"
        if target.is_native and (self.options.toolchain or usual) == "host":
            how = self._host_compiler()
        else:
            check_zig(target, self.package)
            how = "zig, abi3 only" if target.platform == "win_arm64" else "zig"
        require_native_python(self.task, target)
        return how

    def _run(self, target: Target) -> str:
        if self._through_cibuildwheel:
            runner = runner_of(target)
            if target.system == "linux":
                _working_engine(self._engine(target))
            return runner
        python = configured_python(self._settings, self.root, target)
        return choose_runner(self.task, target, python).name

    def _old_cpu(self, target: Target) -> str:
        if self._pure:
            return ""
        return old_cpu(self._settings, self.root, target)

    def _host_compiler(self) -> str:
        # The `environment` option may run commands, so a compiler that only it names is not seen.
        package = self.package or Package("any", self.task.scratch, "", (), (), None, Settings())
        try:
            compiler_identity(package, os.environ)
        except MissingToolError as error:
            command = _COMPILERS.get(sys.platform) or system_install("g++")
            raise LackError("no C or C++ compiler was found", command) from error
        return "host compiler"

    def _engine(self, target: Target) -> str:
        if self.configuration:
            container = self.configuration.build_options(target).tool.container
            if container:
                return container.engine
        return inherited_variables().get("CIBW_CONTAINER_ENGINE", "docker").split(";")[0].strip()


def _ability(examine: Callable[[Target], str], target: Target) -> Ability:
    try:
        how = examine(target)
    except LackError as lack:
        return Ability(False, reason=lack.cause, install=lack.command)
    except (MissingToolError, StepError, UnavailableError) as error:
        # The builders' messages give a command in backquotes.
        command = re.search(r"`([^`]+)`", str(error))
        return Ability(False, reason=str(error), install=command[1] if command else "")
    return Ability(bool(how), how)


def _working_engine(engine: str) -> str:
    if not shutil.which(engine):
        other = "podman" if engine == "docker" else "docker"
        if shutil.which(other):
            cause = f"{engine} is not installed; {other} is: set CIBW_CONTAINER_ENGINE={other}"
        else:
            cause = f"{engine} is not installed"
        raise LackError(cause, system_install(engine))
    if not _answers(engine):
        raise LackError(f"{engine} does not answer: start it, and check that you may use it")
    return engine


@functools.cache
def _answers(engine: str) -> bool:
    return query([engine, "ps", "--quiet"]) is not None


def _usual_targets(options: Options) -> list[Target]:
    host = host_target()
    if not options.targets:
        return [Target.parse(f"{host.python}-{platform}") for platform in _USUAL_PLATFORMS]
    chosen: list[Target] = []
    for pattern in words(options.targets, "--target"):
        found = [host] if pattern == HOST else [t for t in known_targets() if matches(pattern, t)]
        if not found:
            hint = suggestion(pattern, map(str, known_targets()))
            raise UsageError(f"No target matches '{pattern}'. {hint}")
        chosen += found
    return list(dict.fromkeys(chosen))
