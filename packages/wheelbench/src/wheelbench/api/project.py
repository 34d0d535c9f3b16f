"""A project's steps as Python calls."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wheelbench.errors import UsageError
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder, plan_project
from wheelbench.report.document import REPORT_FILE, RESULT_FILE, result_json
from wheelbench.results import Outcome, Progress, Result, Step
from wheelbench.storage import write_text
from wheelbench.workspace.plan import Job

if TYPE_CHECKING:
    from wheelbench.history.store import Store
    from wheelbench.pipeline.comparing import Comparer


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

    def bench(self, wheels: Path | str | None = None) -> Result:
        """Measure the wheels in the folder `wheels`, or else build them first."""
        return self._run(["bench"], wheels)

    def bench_range(self, span: str) -> Result:
        """Measure and record the commits of a git range, such as `v1.0..HEAD`."""
        from wheelbench.pipeline.backfilling import backfill

        self._forget(RESULT_FILE)
        outcomes = backfill(self._folder, self._options, span, self._history(), self._progress)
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
        from wheelbench.pipeline.comparing import compare

        with self._comparing(suite, threshold, in_history=False) as comparer:
            compare(comparer, str(base), str(head), threshold)
        return Result(tuple(comparer.scheduler.outcomes), requested="compare")

    def bisect(
        self, good: str, bad: str, suite: Path | str | None = None, threshold: float = 0.02
    ) -> Result:
        """Find the commit that made a workload slower. The last outcome's `commit` is that one."""
        from wheelbench.pipeline.bisecting import bisect

        with self._comparing(suite, threshold, in_history=True) as comparer:
            bisect(comparer, self._folder, good, bad, threshold)
        return Result(tuple(comparer.scheduler.outcomes))

    def publish(self) -> Result:
        """Build the asv dashboard of the history. The result's `report` is its first page."""
        from wheelbench.pipeline.publishing import publish

        return publish(self._folder, self._options, self._history(), self._progress)

    def run(self, *, bench: bool = True) -> Result:
        """Build, verify, test and measure the wheels, and write the report."""
        from wheelbench.report.files import write_report

        steps: list[Step] = ["build", "verify", "test", "bench"]
        self._forget(REPORT_FILE)
        outcomes = self._steps(steps if bench else steps[:-1], None)
        return write_report(Result(outcomes), self._out, self._history())

    @property
    def _out(self) -> Path:
        return output_folder(self._folder, self._options)

    def _history(self) -> "Store":
        from wheelbench.history.store import open_store

        return open_store(self._folder, self._out, self._options.results, self._options.branch)

    @contextlib.contextmanager
    def _comparing(
        self, suite: Path | str | None, threshold: float, *, in_history: bool
    ) -> "Iterator[Comparer]":
        from wheelbench.pipeline.comparing import Comparer
        from wheelbench.pipeline.scheduler import Scheduler

        if not (math.isfinite(threshold) and threshold > 0):
            raise UsageError(f"The threshold must be above 0, not {threshold:.0%}.")
        scheduler = Scheduler(self._options, self._out, self._progress, in_history=in_history)
        path = None if suite is None else Path(suite)
        comparer = Comparer(scheduler, self._folder, self._options, path)
        with scheduler:
            yield comparer

    def _run(self, steps: Sequence[Step], wheels: Path | str | None = None) -> Result:
        outcomes = self._steps(steps, None if wheels is None else Path(wheels))
        return self._keep(Result(outcomes, requested=steps[-1]))

    def _steps(self, steps: Sequence[Step], wheels: Path | None) -> tuple[Outcome, ...]:
        from wheelbench.pipeline.session import run_steps

        self._forget(RESULT_FILE)
        history = self._history() if self._options.record and "bench" in steps else None
        return run_steps(self._folder, self._options, steps, wheels, self._progress, history)

    def _forget(self, name: str) -> None:
        """Remove an earlier command's file, which must not pass for that of an interrupted one."""
        if (self._out / name).is_file():
            (self._out / name).unlink(missing_ok=True)

    def _keep(self, result: Result) -> Result:
        write_text(self._out / RESULT_FILE, result_json(result))
        return result
