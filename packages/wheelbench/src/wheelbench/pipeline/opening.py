"""Build one wheel, and open its test environment."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from wheelbench.errors import StepError, UnavailableError, UsageError
from wheelbench.pipeline.planning import plan_project
from wheelbench.pipeline.scheduler import Scheduler
from wheelbench.pipeline.session import wheel_source
from wheelbench.pipeline.stages.test import ShellNode
from wheelbench.results import Outcome
from wheelbench.results.wording import some
from wheelbench.testing.shell import Shell
from wheelbench.workspace.plan import HOST


@contextlib.contextmanager
def open_shell(scheduler: Scheduler, prebuilt: Path | None) -> Iterator[Shell]:
    """Yield the environment of the one selected package on the one selected target."""
    plan = plan_project(scheduler.project, scheduler.options, HOST)
    packages = {package.name for package, _ in plan.cases}
    if len(packages) > 1:
        raise UsageError(f"A shell is for one package. Give --package one of {some(packages)}.")
    if len(plan.cases) != 1:
        targets = some(str(target) for _, target in plan.cases) or "the package's targets"
        raise UsageError(f"A shell is for one target. Give --target one of {targets}.")
    [(package, target)] = plan.cases
    with scheduler:
        node = ShellNode(
            wheel_source(scheduler, plan, prebuilt), package, target, scheduler.options
        )
        for outcome in scheduler.run([node]):
            if outcome.status == "failed":
                raise StepError(f"{outcome.package}: {outcome.reason}\n{outcome.log_tail}".strip())
        if node.outcome:
            raise UnavailableError(node.outcome.reason)
        step = Outcome(step="test", package=package.name, target=str(target), status="skipped")
        with scheduler.task(f"{package.name}/{target}/shell", node.limit, None, step) as task:
            try:
                shell = Shell(task, node.request)
            except StepError as error:
                raise StepError(f"{error}\n{task.excerpt()}") from error
            yield shell
