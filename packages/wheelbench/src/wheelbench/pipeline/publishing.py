"""Build a project's dashboard, as a step."""

from pathlib import Path

from wheelbench.history.dashboard import build_dashboard
from wheelbench.history.store import Store
from wheelbench.pipeline.graph import Details, SimpleNode
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.process import Task
from wheelbench.results import Progress, Result
from wheelbench.workspace.repository import Repository


def publish(project: Path, options: Options, store: Store, progress: Progress | None) -> Result:
    """Write the dashboard to `dashboard/` in the output folder."""
    repository = Repository.required(project, "The dashboard")
    out = output_folder(project, options)

    def build(task: Task) -> Details:
        build_dashboard(task, repository, store, out / "dashboard")
        return Details(reason=f"from {store}")

    with Scheduler(options, out, progress) as scheduler:
        [outcome] = scheduler.run([SimpleNode("publish", "dashboard", "any", build)])
    page = out / "dashboard" / "index.html"
    return Result((outcome,), page if outcome.status == "passed" else None)
