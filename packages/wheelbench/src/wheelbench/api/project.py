"""A project's steps as Python calls."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.pipeline.options import Options
from wheelbench.pipeline.session import output_folder, plan_project, run_steps
from wheelbench.report.document import RESULT_FILE, result_json
from wheelbench.results import Progress, Result, Step
from wheelbench.storage import write_text
from wheelbench.workspace.plan import Job


class Project:
    """A single package or a monorepo, with the options that its steps share."""

    def __init__(
        self,
        folder: Path | str = ".",
        options: Options | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._folder = Path(folder)
        self._options = options or Options()
        self._progress = progress

    def plan(self) -> tuple[Job, ...]:
        """Return the jobs in the order of their dependencies; by default, for every target."""
        return plan_project(self._folder, self._options, "*").jobs

    def build(self) -> Result:
        """Build and repair the wheels."""
        return self._run(["build"])

    def verify(self) -> Result:
        """Build the wheels, and verify them."""
        return self._run(["build", "verify"])

    def test(self, wheels: Path | str | None = None) -> Result:
        """Test the wheels in the folder `wheels`, or else build them first."""
        return self._run(["test"], wheels)

    def bench(self, wheels: Path | str | None = None) -> Result:
        """Measure the wheels in the folder `wheels`, or else build them first."""
        return self._run(["bench"], wheels)

    def run(self) -> Result:
        """Build, verify, test and measure the wheels, and write the report."""
        from wheelbench.report.files import write_report

        result = self._run(["build", "verify", "test", "bench"])
        return write_report(result, output_folder(self._folder, self._options))

    def _run(self, steps: Sequence[Step], wheels: Path | str | None = None) -> Result:
        prebuilt = None if wheels is None else Path(wheels)
        result = Result(run_steps(self._folder, self._options, steps, prebuilt, self._progress))
        # `report` reads this, and must never take an earlier command's result for the latest.
        write_text(output_folder(self._folder, self._options) / RESULT_FILE, result_json(result))
        return result
