"""Merge the results of several runs."""

from collections.abc import Iterable
from pathlib import Path

from wheelbench.report.files import write_report
from wheelbench.report.merging import merge_results
from wheelbench.results import Result
from wheelbench.workspace.sources import prepare_output


def merge_reports(paths: Iterable[Path | str], out: Path | str) -> Result:
    """Merge JSON results and plans, or folders of them, into one report under `out`."""
    folder = Path(out).resolve()
    prepare_output(folder)
    return write_report(merge_results([Path(path) for path in paths], folder), folder)
