"""The `report` command."""

from argparse import Namespace

from wheelbench.api.reports import merge_reports
from wheelbench.cli.output import conclude


def report(arguments: Namespace) -> int:
    """Merge results, and fail if any of them did."""
    result = merge_reports(arguments.paths or [arguments.out], arguments.out)
    return conclude(result, arguments.format)
