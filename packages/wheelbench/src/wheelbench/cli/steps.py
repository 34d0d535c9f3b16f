"""The commands that run steps on a project."""

import dataclasses
import sys
from argparse import Namespace
from collections.abc import Callable

from wheelbench.api.project import Project
from wheelbench.cli.output import conclude
from wheelbench.pipeline.options import Options
from wheelbench.report.progress import ProgressDisplay
from wheelbench.results import Result


def options_from(arguments: Namespace) -> Options:
    """Take each option that the command has."""
    names = (field.name for field in dataclasses.fields(Options))
    return Options(**{name: getattr(arguments, name) for name in names if name in arguments})


def run(arguments: Namespace) -> int:
    """Do every step."""
    return _perform(arguments, lambda project: project.run(bench=not arguments.no_bench))


def build(arguments: Namespace) -> int:
    """Build the wheels."""
    return _perform(arguments, Project.build)


def test(arguments: Namespace) -> int:
    """Test the wheels."""
    arguments.test_arguments = arguments.passed
    return _perform(arguments, lambda project: project.test(arguments.wheels))


def bench(arguments: Namespace) -> int:
    """Measure the wheels."""
    if arguments.range is not None:
        return _perform(arguments, lambda project: project.bench_range(arguments.range))
    return _perform(arguments, lambda project: project.bench(arguments.wheels))


def compare(arguments: Namespace) -> int:
    """Run the gate."""
    given = arguments.base, arguments.head, arguments.suite, arguments.threshold
    return _perform(arguments, lambda project: project.compare(*given))


def bisect(arguments: Namespace) -> int:
    """Search for a slowdown."""
    given = arguments.good, arguments.bad, arguments.suite, arguments.threshold
    return _perform(arguments, lambda project: project.bisect(*given))


def _perform(arguments: Namespace, action: Callable[[Project], Result]) -> int:
    with ProgressDisplay(sys.stderr) as progress:
        result = action(Project(arguments.project, options_from(arguments), progress))
    return conclude(result, arguments.format, require_run=arguments.require_run)
