"""Ask the builders and the runners which targets they can serve here. Nothing is set up."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from wheelbench.build.request import BuildCase
from wheelbench.build.select import choose_builder
from wheelbench.errors import MissingToolError, StepError, UnavailableError, UsageError, suggestion
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import plan_project, words
from wheelbench.pipeline.stages.test import check_tests
from wheelbench.platforms import PLATFORMS
from wheelbench.process import Task
from wheelbench.target import Target, host_target
from wheelbench.target.runner import runner_needs
from wheelbench.testing.settings import check_old_cpu
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Configuration, known_targets, matches
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.settings import Settings
from wheelbench.workspace.sources import is_project

_TIME_LIMIT = 600


@dataclass(frozen=True)
class Ability:
    """Whether something can be done here. `how` says with what, and `reason` why not.

    `install` is the command that installs what is missing, where one can. `needs` names the
    version of a tool that it takes, where not every version will do.
    """

    possible: bool
    how: str = ""
    reason: str = ""
    install: str = ""
    needs: str = ""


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
            # It stands for any package that every builder takes.
            package = Package("", task.scratch, "", (), (), None, Settings(pure=False))
            root, configurations = folder, {"": Configuration(package)}
            cases = [(package, target) for target in _usual_targets(options)]
        else:
            plan = plan_project(folder, options, "*")
            root, configurations, cases = plan.workspace.root, dict(plan.configurations), plan.cases
        return tuple(
            _diagnose(task, options, root, configurations[package.name], package, target)
            for package, target in cases
        )


def _diagnose(
    task: Task,
    options: Options,
    root: Path,
    configuration: Configuration,
    package: Package,
    target: Target,
) -> Diagnosis:
    builds_for = host_target() if package.pure else target
    case = BuildCase(
        package=package,
        target=builds_for,
        options=configuration.build_options(builds_for),
        toolchain=options.toolchain,
    )
    build = _ask(lambda: choose_builder(package, options.builder).check(task, case))
    run = _ask(lambda: check_tests(task, configuration, package, root, target, options.builder))
    if options.builder != "cibuildwheel":
        run = replace(run, needs=runner_needs(target))
    old_cpu = Ability(False)
    if run.possible and not package.pure:
        old_cpu = _ask(lambda: check_old_cpu(task, package.settings, root, target))
    return Diagnosis(package.name or None, str(target), build, run, old_cpu)


def _ask(check: Callable[[], str]) -> Ability:
    try:
        how = check()
    except (MissingToolError, StepError, UnavailableError) as error:
        return Ability(False, reason=error.cause, install=error.install)
    return Ability(bool(how), how)


def _usual_targets(options: Options) -> list[Target]:
    host = host_target()
    if not options.targets:
        return [host.on(row) for row in PLATFORMS.values() if row.headers and row.cpu.newest_model]
    chosen: list[Target] = []
    for pattern in words(options.targets, "--target"):
        found = [host] if pattern == HOST else [t for t in known_targets() if matches(pattern, t)]
        if not found:
            hint = suggestion(pattern, map(str, known_targets()))
            raise UsageError(f"No target matches '{pattern}'. {hint}")
        chosen += found
    return list(dict.fromkeys(chosen))
