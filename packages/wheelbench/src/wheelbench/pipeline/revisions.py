"""Build the wheels of a work tree or of a past commit, away from the output folder."""

import dataclasses
import shutil
import tempfile
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.errors import StepError, UsageError
from wheelbench.pipeline.options import Options, part_of
from wheelbench.pipeline.planning import plan_project, words
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.pipeline.stages.build import Builds, BuildSettings
from wheelbench.results import Commit
from wheelbench.workspace import load_workspace
from wheelbench.workspace.plan import HOST
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.settings import Settings


@dataclasses.dataclass(frozen=True)
class Revision:
    """What building a source gave. `problem` is empty if every wheel is in the folder `wheels`."""

    wheels: Path
    problem: str


def build_tree(
    scheduler: Scheduler, project: Path, options: Options, commit: Commit | None = None
) -> Revision:
    """Build the selected packages of a project's folder, which may be a checkout of `commit`."""
    out = Path(tempfile.mkdtemp(dir=scheduler.scratch))
    builds = Builds(plan_project(project, options, HOST), part_of(options, BuildSettings), out, out)
    problems = [
        f"{outcome.package} was not built: {outcome.reason}"
        for outcome in scheduler.run(builds.planned(), commit)
        if outcome.status != "passed"
    ]
    return Revision(out / "wheels", "; ".join(problems))


def build_commit(scheduler: Scheduler, options: Options, commit: Commit) -> Revision:
    """Build the selected packages as they were at a commit, by that commit's own configuration."""
    repository = Repository.required(scheduler.project, "Building a revision")
    source = scheduler.scratch / commit.hash[:12] / "source"
    try:
        with scheduler.task("checkout", Settings.timeout, commit) as task:
            repository.check_out(task, commit, source)
        there = source / scheduler.project.resolve().relative_to(repository.top)
        # A package that is named may be newer than the commit.
        named, present = words(options.packages, "--package"), load_workspace(there).packages
        names = [name for name in named if canonicalize_name(name) in present] or named
        options = dataclasses.replace(options, packages=names, changed_since=None)
        return build_tree(scheduler, there, options, commit)
    except (StepError, UsageError) as error:
        return Revision(source / "wheels", str(error).replace(str(source), str(commit)))
    finally:
        shutil.rmtree(source, ignore_errors=True)
