"""Build the wheels of another commit, away from the work tree."""

import dataclasses
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import StepError, UsageError
from wheelbench.pipeline.building import Builds
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import plan_project
from wheelbench.pipeline.steps import Steps
from wheelbench.process import Task
from wheelbench.results import Commit
from wheelbench.workspace import load_workspace
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.repository import Repository


@dataclass(frozen=True)
class Revision:
    """What building a commit gave. `trouble` is empty if every wheel is in the folder `wheels`."""

    wheels: Path
    trouble: str


def build_revision(
    project: Path, commit: Commit, options: Options, steps: Steps, scratch: Path
) -> Revision:
    """Build the selected packages as they were at a commit, by that commit's own configuration."""
    repository = Repository.required(project, "Building a revision")
    folder = scratch / commit.hash[:12]
    wheels, own = folder / "wheels", steps.about(commit)
    try:
        with Task(own.logs / "checkout.log", options.timeout or 3600) as task:
            repository.check_out(task, commit, folder / "source")
        there = folder / "source" / project.resolve().relative_to(repository.top)
        _build(there, options, own, folder)
    except (StepError, UsageError) as error:
        return Revision(wheels, str(error).replace(str(folder / "source"), str(commit)))
    finally:
        shutil.rmtree(folder / "source", ignore_errors=True)
    troubles = [
        f"{outcome.package} was not built: {outcome.reason}"
        for outcome in own.outcomes
        if outcome.status != "passed"
    ]
    return Revision(wheels, "; ".join(troubles))


def _build(project: Path, options: Options, steps: Steps, out: Path) -> None:
    # A package that is named may be newer than the commit.
    names = _present(options.packages, project) or options.packages
    options = dataclasses.replace(options, packages=names, changed_since=None)
    Builds(plan_project(project, options, HOST), steps, options, out).build_all()


def _present(names: Sequence[str], project: Path) -> list[str]:
    packages = load_workspace(project).packages
    return [word for name in names for word in name.split() if canonicalize_name(word) in packages]
