"""Build a project's dashboard, as a step."""

import dataclasses
from pathlib import Path

from wheelbench.history.dashboard import build_dashboard
from wheelbench.history.store import Store
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder
from wheelbench.pipeline.steps import Steps
from wheelbench.process import Task
from wheelbench.results import Outcome, Progress, Result
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.settings import Settings


def publish(project: Path, options: Options, store: Store, progress: Progress | None) -> Result:
    """Write the dashboard to `dashboard/` in the output folder."""
    repository = Repository.required(project, "The dashboard")
    out = output_folder(project, options)
    prepare_output(out)
    pending = Outcome(step="publish", package="dashboard", target="any", status="skipped")

    def build(task: Task) -> Outcome:
        build_dashboard(task, repository, store, out / "dashboard")
        return dataclasses.replace(pending, status="passed", reason=f"from {store}")

    outcome = Steps.for_options(options, out, progress).perform(Settings.timeout, pending, build)
    page = out / "dashboard" / "index.html"
    return Result((outcome,), page if outcome.status == "passed" else None)
