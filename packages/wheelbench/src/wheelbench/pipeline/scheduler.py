"""Execute a graph: give each step its log and its time limit, and make its outcome."""

import dataclasses
import functools
import os
import sysconfig
import tempfile
import time
import traceback
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self

from wheelbench.errors import MissingToolError, StepError, UnavailableError, UsageError
from wheelbench.pipeline.graph import Action, Details, Graph, Node, UnmetNeedError
from wheelbench.pipeline.options import Options
from wheelbench.pipeline.planning import output_folder
from wheelbench.pipeline.repeating import repeating_command
from wheelbench.process import Supervisor, Task
from wheelbench.results import Commit, Outcome, Progress
from wheelbench.workspace.output import prepare_output


class Scheduler:
    """Runs one command's steps. `scratch` is a folder of its own, which lasts while it is entered.

    With `in_history`, a failure is a fact about a past commit, and does not fail the command.
    `given` has the command's arguments that are no options, for the line that repeats a failure.
    """

    def __init__(
        self, project: Path, options: Options, progress: Progress | None, in_history: bool = False
    ) -> None:
        self.outcomes: list[Outcome] = []
        # Each node's outcome as it is reported, which may differ from its own.
        self._listed: dict[Node | None, Outcome] = {}
        self.given: Sequence[str] = ()
        self.project, self.options = project, options
        self.out = output_folder(project, options)
        # Compilers run in parallel themselves, so more jobs than a few only compete for memory.
        self._workers = options.jobs or min(os.cpu_count() or 1, 4)
        self._progress = progress
        self._in_history = in_history
        self._supervisor = Supervisor()

    def __enter__(self) -> Self:
        prepare_output(self.out)
        # Before Python 3.12, a second thread sees this table while the first still fills it.
        sysconfig.get_config_vars()
        self._folder = tempfile.TemporaryDirectory(prefix="wheelbench-", ignore_cleanup_errors=True)
        self.scratch = Path(self._folder.name).resolve()
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def run(self, nodes: Iterable[Node], commit: Commit | None = None) -> list[Outcome]:
        """Run the nodes and all that they need. `commit` is the past one that they are about."""
        graph, earlier = Graph(nodes), len(self.outcomes)
        running: dict[Future[Outcome], Node] = {}
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                while True:
                    while len(running) < self._workers and (node := graph.take(idle=not running)):
                        if action := self._prepare(graph, node, commit):
                            running[pool.submit(self._perform, node, action, commit)] = node
                    if not running:
                        return self.outcomes[earlier:]
                    # Windows delivers no Ctrl-C during a wait that has no timeout.
                    for future in wait(running, 0.5, FIRST_COMPLETED).done:
                        self._end(graph, running.pop(future), future.result(), commit)
            except BaseException:
                self._supervisor.cancel()
                raise

    def task(
        self, name: str, limit: float, commit: Commit | None, step: Outcome | None = None
    ) -> Task:
        """Return a task with the log of this name. The command's own time limit comes first.

        The progress hears its output as that of `step`.
        """
        log = self.out / "logs" / str(commit or "") / f"{name}.log"
        output = getattr(self._progress, "output", None) if self.options.verbose else None
        echo = functools.partial(output, step) if output and step else None
        return Task(log, self.options.timeout or limit, self._supervisor, echo)

    def _prepare(self, graph: Graph, node: Node, commit: Commit | None) -> Action | None:
        """Return the node's action, or else end the node or put it back."""
        try:
            work = node.prepare()
        except UnmetNeedError as error:
            graph.wait(node, [error.need])
            return None
        except UnavailableError as error:
            work = Details(status="skipped", reason=str(error))
        except Exception as error:
            work = functools.partial(_raise, error)
        if callable(work):
            return work
        self._end(graph, node, None if work is None else _outcome(node, commit, work), commit)
        return None

    def _perform(self, node: Node, action: Action, commit: Commit | None) -> Outcome:
        began, missing_tool = time.perf_counter(), False
        # A comparison is named after all of its packages, which may not fit a file name.
        name = f"{node.package[:100].rstrip()}/{node.target}/{node.step}"
        pending = _outcome(node, commit, Details(status="skipped"))
        with self.task(name, node.limit, commit, pending) as task:
            if self._progress:
                self._progress.started(pending, lambda: task.activity)
            try:
                details = action(task)
            except (UnavailableError, MissingToolError) as error:
                details = Details(status="skipped", reason=str(error))
                missing_tool = isinstance(error, MissingToolError)
            except (StepError, OSError) as error:
                shown = getattr(error, "excerpt", "") or task.excerpt()
                details = Details(status="failed", reason=str(error), log_tail=shown)
            except UsageError:
                raise
            except Exception as error:
                task.write(traceback.format_exc())
                reason = f"wheelbench met an unexpected {error!r}. Its traceback is in {task.log}"
                details = Details(status="failed", reason=reason)
            outcome = _outcome(node, commit, details)
            task.write(f"{outcome.status}: {outcome.reason}")
        return dataclasses.replace(
            outcome,
            seconds=time.perf_counter() - began,
            missing_tool=missing_tool,
            notes=tuple(task.notes),
            log=task.log,
        )

    def _end(
        self, graph: Graph, node: Node, outcome: Outcome | None, commit: Commit | None
    ) -> None:
        node.outcome = outcome
        graph.end(node)
        if outcome is None:
            return
        if self._in_history and outcome.status == "failed" and node.step != "bisect":
            measured = outcome.measurements or any(each.ratio for each in outcome.comparisons)
            outcome = dataclasses.replace(
                outcome, status="passed" if measured else "skipped", log_tail=""
            )
        if outcome.status == "failed" and not commit:
            command = repeating_command(outcome, self.project, self.options, self.given)
            outcome = dataclasses.replace(outcome, reproduce=command)
        if node.revises in self._listed:
            self.outcomes.remove(self._listed.pop(node.revises))
        self._listed[node] = outcome
        self.outcomes.append(outcome)
        if self._progress:
            self._progress.finished(outcome)


def _outcome(node: Node, commit: Commit | None, details: Details) -> Outcome:
    fields: Details = {"status": "passed", "commit": commit, **node.known, **details}
    return Outcome(step=node.step, package=node.package, target=node.target, **fields)


def _raise(error: Exception, task: Task) -> Details:
    """Fail a step in its worker, where it has a log."""
    raise error
