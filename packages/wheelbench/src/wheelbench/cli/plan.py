"""The `plan` command."""

import sys
from argparse import Namespace

from wheelbench.api.project import Project
from wheelbench.cli.steps import options_from
from wheelbench.report.document import plan_json
from wheelbench.report.markdown import table_markdown
from wheelbench.report.tables import plan_table
from wheelbench.report.terminal import open_console, print_table


def plan(arguments: Namespace) -> int:
    """List the jobs."""
    jobs = Project(arguments.project, options_from(arguments)).plan()
    if arguments.format == "json":
        sys.stdout.write(plan_json(jobs))
    elif arguments.format == "markdown":
        sys.stdout.write(table_markdown(plan_table(jobs)))
    else:
        print_table(open_console(sys.stdout), plan_table(jobs))
    return 0
