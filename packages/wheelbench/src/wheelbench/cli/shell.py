"""The `shell` command."""

import contextlib
import sys
from argparse import Namespace

from wheelbench.api.project import Project
from wheelbench.cli.steps import options_from
from wheelbench.report.progress import ProgressDisplay
from wheelbench.results.wording import printable


def shell(arguments: Namespace) -> int:
    """Open a test environment, and exit with the status of what ran in it."""
    with contextlib.ExitStack() as stack:
        with ProgressDisplay(sys.stderr) as progress:
            project = Project(arguments.project, options_from(arguments), progress)
            opened = stack.enter_context(project.shell(arguments.wheels))
        if not arguments.passed:
            hint = f" The tests run with: {opened.test_command}" if opened.test_command else ""
            print(printable(f"The wheel is installed, until `exit`.{hint}"), file=sys.stderr)
        return opened.run(arguments.passed)
