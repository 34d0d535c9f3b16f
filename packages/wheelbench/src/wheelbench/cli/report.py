"""The `report` command."""

from argparse import Namespace

from wheelbench.api.reports import merge_reports
from wheelbench.cli.output import conclude


def report(arguments: Namespace) -> int:
    """Merge results, and fail if any of them did."""
    history = {name: getattr(arguments, name) for name in ("results", "branch", "record")}
    result = merge_reports(arguments.paths or [arguments.out], arguments.out, **history)
    return conclude(result, arguments.format)
