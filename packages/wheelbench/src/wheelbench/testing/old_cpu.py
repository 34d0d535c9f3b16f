"""Run the tests again on an emulated old CPU, and find out whose fault a failure there is."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import StepError, UnavailableError, UsageError
from wheelbench.process import CommandError
from wheelbench.target import Target
from wheelbench.target.elf_program import read_program
from wheelbench.target.environment import Environment
from wheelbench.target.qemu import Emulation
from wheelbench.target.qemu_environment import QemuEnvironment
from wheelbench.testing.qemu_trace import crashed_files
from wheelbench.testing.summary import NoTestError
from wheelbench.workspace import Package

_OPENBLAS_CPU = "OPENBLAS_CORETYPE"
_SIGILL_STATUSES = (-signal.SIGILL, 128 + signal.SIGILL)
_SIGILL_WORDS = re.compile(r"^(qemu: uncaught target signal 4 |Fatal Python error: Illegal)", re.M)


@dataclass(frozen=True)
class OldCpuRun:
    """Tests that have passed on the usual CPU. `tests` takes a name for the run, and sums it up."""

    environment: Environment
    package: Package
    target: Target
    cpu: str
    tests: Callable[[str], str]

    def perform(self) -> str:
        """Return the tests' summary. Raise UnavailableError where they can give no verdict."""
        emulation = self._emulation()
        emulation.use(self.cpu)
        try:
            summary = self._run(f"the test run on {self.cpu}")
        except CommandError as error:
            return self._investigate(emulation, error)
        if not emulation.was_used:
            raise UnavailableError("the command started no program of the test environment")
        return summary

    def _run(self, what: str) -> str:
        try:
            return self.tests(what)
        except (CommandError, NoTestError):
            raise
        except StepError as overdue:
            raise UnavailableError(f"{overdue} Or set a shorter old-cpu-command.") from overdue

    def _emulation(self) -> Emulation:
        if isinstance(self.environment, QemuEnvironment):
            return self.environment.emulation
        python = self.environment.python.resolve()
        if read_program(python) is None:
            raise UnavailableError(f"{python} is a script, which qemu cannot run")
        return Emulation(self.environment.folder, python, self.target, None)

    def _investigate(self, emulation: Emulation, failure: CommandError) -> str:
        """A shell or a test may hide how a process died, so repeat the run while qemu logs it."""
        self._check_python_starts()
        traces = self.environment.task.scratch / "traces"
        traces.mkdir()
        emulation.use(self.cpu, traces)
        try:
            summary = self._run(f"the traced test run on {self.cpu}")
        except CommandError:
            pass
        except UnavailableError:
            if not _shows_illegal_instruction(failure):
                raise
        else:
            if not _shows_illegal_instruction(failure):
                self.environment.task.note(f"the tests failed once on {self.cpu}, and then passed")
                return summary
        crashes: list[Path | None] = []
        for log in traces.iterdir():
            crashes += crashed_files(log, emulation.traced_program(log))
        if crashes or _shows_illegal_instruction(failure):
            raise self._blame(sorted({file for file in crashes if file})) from failure
        raise self._compare_with_newest(emulation) from failure

    def _check_python_starts(self) -> None:
        try:
            self.environment.run_python(f"starting Python on {self.cpu}", ["-S", "-c", "pass"])
        except CommandError as error:
            if re.search("unable to find CPU model|Property .* not found", error.output, re.I):
                raise UsageError(
                    f"tool.wheelbench.old-cpus of {self.package.name}: qemu has no CPU "
                    f"'{self.cpu}'. `qemu-{self.target.architecture} -cpu help` lists the models."
                ) from error
            raise UnavailableError("this Python itself does not start there") from error

    def _blame(self, files: list[Path]) -> Exception:
        owners = dict(filter(None, map(self._owner, files)))
        died = f"illegal instruction on {self.cpu}"
        if name := owners.get(self.package.name):
            flags = self.target.facts.cpu.new_flags
            return StepError(
                f"{died}, in {name}: the wheel needs a newer CPU, as after a build with {flags}. "
                "Remove such flags, or choose the newer code at run time."
            )
        for owner, name in owners.items():
            remedy = "Use a version of it that runs there, or set old-cpus or old-cpu-command."
            if "openblas" in name and (kernels := self.environment.variables.get(_OPENBLAS_CPU)):
                remedy = f"{_OPENBLAS_CPU} has it take the code for {kernels}."
            return UnavailableError(
                f"{died}, in {name}, which belongs to {owner} and not to this wheel. {remedy}"
            )
        if files:
            return UnavailableError(f"{files[0]}, which is part of no wheel, needs a newer CPU")
        return StepError(f"{died}, in code that could not be traced to a file")

    def _owner(self, file: Path) -> tuple[str, str] | None:
        """Return the distribution that installed a file, and its name for it."""
        for distribution in metadata.distributions(path=[str(self.environment.site_packages)]):
            for entry in distribution.files or ():
                if entry.name == file.name and Path(entry.locate()).resolve() == file.resolve():
                    return canonicalize_name(distribution.name), entry.as_posix().lstrip("./")
        return None

    def _compare_with_newest(self, emulation: Emulation) -> Exception:
        log = self.environment.task.log
        failed = self.environment.task.tail()
        emulation.use(emulation.newest_cpu)
        try:
            self._run("the test run on qemu's newest CPU")
        except CommandError:
            if self.package.settings.old_cpu_command:
                return StepError(
                    f"old-cpu-command fails on {self.cpu}, and on qemu's newest CPU too, "
                    "so the CPU's age is not the cause"
                )
            return UnavailableError(
                "the tests met no illegal instruction, but fail under qemu whatever its CPU "
                f"(see {log}). Name some that suit it in old-cpu-command."
            )
        # A failed step shows the end of its log, which has to be the failure.
        self.environment.task.write(f"The end of the run on {self.cpu}, again:\n{failed}")
        return StepError(
            f"the tests fail on {self.cpu} with no illegal instruction, and pass on qemu's newest "
            "CPU. Look at the code that is chosen for older CPUs."
        )


def _shows_illegal_instruction(error: CommandError) -> bool:
    return error.returncode in _SIGILL_STATUSES or bool(_SIGILL_WORDS.search(error.output))
