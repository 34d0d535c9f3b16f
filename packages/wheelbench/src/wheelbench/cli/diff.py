"""The `diff` command."""

import sys
from argparse import Namespace

from wheelbench.api.differences import diff_wheels
from wheelbench.cli.output import print_tables
from wheelbench.report.difference import difference_json, difference_tables, difference_totals


def diff(arguments: Namespace) -> int:
    """Show what changed. A difference is no failure."""
    difference = diff_wheels(arguments.old, arguments.new, targets=arguments.targets)
    if arguments.format == "json":
        sys.stdout.write(difference_json(difference))
    else:
        print_tables(difference_tables(difference), arguments.format, difference_totals(difference))
    return 0
