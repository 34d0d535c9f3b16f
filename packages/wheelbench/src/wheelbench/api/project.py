"""A project's steps as Python calls."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from wheelbench.errors import UsageError
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project
from wheelbench.report.document import COMPARISON_FILE, REPORT_FILE, RESULT_FILE, result_json
from wheelbench.results import Outcome, Progress, Result, Step
from wheelbench.storage import write_text
from wheelbench.workspace.plan import Job

if TYPE_CHECKING:
    from wheelbench.history.store import Store
    from wheelbench.pipeline.scheduler import Scheduler
    from wheelbench.testing.shell import Shell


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

    def skipped_targets(self) -> tuple[Outcome, ...]:
        """Return a skipped build for each selected target that no job can serve, as on iOS."""
        return plan_project(self._folder, self._options, "*").unsupported

    def build(self) -> Result:
        """Build and repair the wheels."""
        return self._run(["build"])

    def verify(self) -> Result:
        """Build the wheels, and verify them."""
        return self._run(["build", "verify"])

    def test(self, wheels: Path | str | None = None) -> Result:
        """Test the wheels in the folder `wheels`, or else build them first."""
        return self._run(["test"], wheels)

    def shell(self, wheels: Path | str | None = None) -> "AbstractContextManager[Shell]":
        """Open the test environment of one package on one target, for a `with` block."""
        from wheelbench.pipeline.opening import open_shell

        return open_shell(self._scheduler(), None if wheels is None else Path(wheels))

    def bench(self, wheels: Path | str | None = None) -> Result:
        """Measure the wheels in the folder `wheels`, or else build them first."""
        return self._run(["bench"], wheels)

    def bench_range(self, span: str) -> Result:
        """Measure and record the commits of a git range, such as `v1.0..HEAD`."""
        from wheelbench.pipeline.backfilling import backfill

        self._forget(RESULT_FILE)
        outcomes = backfill(self._scheduler(in_history=True), span, self._history())
        return self._keep(Result(outcomes, requested="bench"))

    def compare(
        self,
        base: Path | str,
        head: Path | str,
        suite: Path | str | None = None,
        threshold: float = 0.02,
    ) -> Result:
        """Say whether `head` is slower than `base`, by more than the fraction `threshold`.

        Each side is a wheel, a folder of wheels, a project's folder, or a git revision.
        """
        from wheelbench.pipeline.comparing import Comparer, compare
        from wheelbench.report.files import write_comparison

        _check_threshold(threshold)
        self._forget(COMPARISON_FILE)
        self._forget(REPORT_FILE)
        comparer = Comparer(self._scheduler(), suite)
        given = [str(base), str(head), *(["--suite", str(suite)] if suite else [])]
        comparer.scheduler.given = given + ["--threshold", f"{100 * threshold:g}%"] * (
            threshold != 0.02
        )
        with comparer.scheduler:
            compare(comparer, str(base), str(head), threshold)
        result = Result(tuple(comparer.scheduler.outcomes), requested="compare")
        return write_comparison(result, self._out)

    def bisect(
        self, good: str, bad: str, suite: Path | str | None = None, threshold: float = 0.02
    ) -> Result:
        """Find the commit that made a workload slower. The last outcome's `commit` is that one."""
        from wheelbench.pipeline.bisecting import bisect
        from wheelbench.pipeline.comparing import Comparer

        _check_threshold(threshold)
        comparer = Comparer(self._scheduler(in_history=True), suite)
        with comparer.scheduler:
            bisect(comparer, good, bad, threshold)
        return Result(tuple(comparer.scheduler.outcomes))

    def publish(self) -> Result:
        """Build the asv dashboard of the history. The result's `report` is its first page."""
        from wheelbench.pipeline.publishing import publish

        return publish(self._scheduler(), self._history())

    def run(self, *, bench: bool = True) -> Result:
        """Build, verify, test and measure the wheels, and write the report."""
        from wheelbench.report.files import write_report

        steps: list[Step] = ["build", "verify", "test", "bench"]
        self._forget(REPORT_FILE)
        self._forget(COMPARISON_FILE)
        outcomes = self._steps(steps if bench else steps[:-1], None)
        return write_report(Result(outcomes), self._out, self._history())

    @property
    def _out(self) -> Path:
        return output_folder(self._folder, self._options)

    def _history(self) -> "Store":
        from wheelbench.history.store import open_store

        return open_store(self._folder, self._out, self._options.results, self._options.branch)

    def _scheduler(self, *, in_history: bool = False) -> "Scheduler":
        from wheelbench.pipeline.scheduler import Scheduler

        return Scheduler(self._folder, self._options, self._progress, in_history)

    def _run(self, steps: Sequence[Step], wheels: Path | str | None = None) -> Result:
        outcomes = self._steps(steps, None if wheels is None else Path(wheels))
        return self._keep(Result(outcomes, requested=steps[-1]))

    def _steps(self, steps: Sequence[Step], wheels: Path | None) -> tuple[Outcome, ...]:
        from wheelbench.pipeline.session import run_steps

        self._forget(RESULT_FILE)
        options = self._options
        # A job that only measures names the history for its reference wheel. `run` may show it.
        uses_history = options.record or (
            steps == ["bench"] and (options.results or options.branch)
        )
        history = self._history() if uses_history and "bench" in steps else None
        return run_steps(self._scheduler(), steps, wheels, history)

    def _forget(self, name: str) -> None:
        """Remove an earlier command's file, which must not pass for that of an interrupted one."""
        if (self._out / name).is_file():
            (self._out / name).unlink(missing_ok=True)

    def _keep(self, result: Result) -> Result:
        write_text(self._out / RESULT_FILE, result_json(result))
        return result


def _check_threshold(threshold: float) -> None:
    if not (math.isfinite(threshold) and threshold > 0):
        raise UsageError(f"The threshold must be above 0, not {threshold:.0%}.")
