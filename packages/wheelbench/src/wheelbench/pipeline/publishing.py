"""Build a project's dashboard, as a step."""

from wheelbench.history.dashboard import build_dashboard
from wheelbench.history.store import Store
from wheelbench.pipeline.graph import Details, Node
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.process import Task
from wheelbench.results import Result
from wheelbench.workspace.repository import Repository


def publish(scheduler: Scheduler, store: Store) -> Result:
    """Write the dashboard to `dashboard/` in the output folder."""
    repository = Repository.required(scheduler.project, "The dashboard")
    folder = scheduler.out / "dashboard"

    def build(task: Task) -> Details:
        build_dashboard(task, repository, store, folder)
        return Details(reason=f"from {store}")

    with scheduler:
        [outcome] = scheduler.run([Node("publish", "dashboard", "any", build)])
    return Result((outcome,), folder / "index.html" if outcome.status == "passed" else None)
