"""Run steps side by side, and turn however each one ends into an outcome."""

import copy
import dataclasses
import os
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self, TypeVar

from wheelbench.errors import MissingToolError, StepError, UnavailableError, UsageError
from wheelbench.pipeline.options import Options
from wheelbench.process import Supervisor, Task
from wheelbench.results import Commit, Outcome, Progress, Step
from wheelbench.target import Target
from wheelbench.workspace import Package

T = TypeVar("T")


def pending(step: Step, package: Package, target: Target, wheel: Path | None = None) -> Outcome:
    """Return the outcome of a step that has not run."""
    name = wheel.name if wheel else None
    return Outcome(
        step=step, package=package.name, target=str(target), wheel=name, status="skipped"
    )


class Steps:
    """The steps of one command, and their outcomes so far."""

    def __init__(
        self, logs: Path, workers: int, timeout: float | None, progress: Progress | None
    ) -> None:
        self.outcomes: list[Outcome] = []
        self.logs = logs
        self._workers = workers
        self._timeout = timeout
        self._progress = progress
        self._supervisor = Supervisor()
        self._commit: Commit | None = None
        self._enclosing: list[list[Outcome]] = []

    @classmethod
    def for_options(cls, options: Options, out: Path, progress: Progress | None) -> Self:
        """Return the steps of a command that writes to `out`."""
        # Compilers run in parallel themselves, so more jobs than a few only compete for memory.
        workers = options.jobs or min(os.cpu_count() or 1, 4)
        return cls(out / "logs", workers, options.timeout, progress)

    def about(self, commit: Commit) -> Self:
        """Return steps for another commit, with their own logs. Their outcomes are ours too."""
        part = copy.copy(self)
        part.outcomes, part._enclosing = [], [self.outcomes, *self._enclosing]
        part._commit = commit
        part.logs = self.logs if commit == self._commit else self.logs / str(commit)
        return part

    def record(self, outcome: Outcome) -> Outcome:
        """Add an outcome."""
        outcome = self._placed(outcome)
        for outcomes in self.outcomes, *self._enclosing:
            outcomes.append(outcome)
        if self._progress:
            self._progress.finished(outcome)
        return outcome

    def skip(self, outcome: Outcome, reason: object) -> Outcome:
        """Record that a step did not run."""
        return self.record(dataclasses.replace(outcome, status="skipped", reason=str(reason)))

    def perform(self, limit: float, outcome: Outcome, action: Callable[[Task], Outcome]) -> Outcome:
        """Run the step that the pending `outcome` names. `action` returns it, with its status.

        `limit` is the time that it may take, unless the command was given one.
        """
        self._supervisor.check()
        outcome = self._placed(outcome)
        log = self.logs / outcome.package / outcome.target / f"{outcome.step}.log"
        started = time.perf_counter()
        with Task(log, self._timeout or limit, self._supervisor) as task:
            if self._progress:
                self._progress.started(outcome, lambda: task.activity)
            try:
                outcome = action(task)
            except (UnavailableError, MissingToolError) as error:
                missing = isinstance(error, MissingToolError)
                outcome = dataclasses.replace(outcome, reason=str(error), missing_tool=missing)
            except (StepError, OSError) as error:
                outcome = dataclasses.replace(
                    outcome, status="failed", reason=str(error), log_tail=task.last_lines()
                )
            except UsageError:
                raise
            except Exception as error:
                task.write(traceback.format_exc())
                reason = f"wheelbench met an unexpected {error!r}. Its traceback is in {log}"
                outcome = dataclasses.replace(outcome, status="failed", reason=reason)
            task.write(f"{outcome.status}: {outcome.reason}")
        seconds = time.perf_counter() - started
        notes = tuple(task.notes)
        return self.record(dataclasses.replace(outcome, seconds=seconds, notes=notes, log=log))

    def each(self, work: Callable[[T], object], items: Iterable[T], *, alone: bool = False) -> None:
        """Do the work for every item. Ctrl-C or an unexpected error ends all child processes."""
        # Before Python 3.12, a second thread sees this table while the first still fills it.
        sysconfig.get_config_vars()
        with ThreadPoolExecutor(1 if alone else self._workers) as pool:
            try:
                running = {pool.submit(work, item) for item in items}
                while running:
                    # Windows delivers no Ctrl-C during a wait that has no timeout.
                    done, running = wait(running, timeout=0.5, return_when=FIRST_EXCEPTION)
                    for future in done:
                        future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._supervisor.cancel()
                raise

    def _placed(self, outcome: Outcome) -> Outcome:
        return dataclasses.replace(outcome, commit=self._commit) if self._commit else outcome
