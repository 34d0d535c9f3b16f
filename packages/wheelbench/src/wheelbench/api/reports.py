"""Merge the results of several runs."""

from collections.abc import Iterable
from pathlib import Path

from wheelbench.history.store import open_store
from wheelbench.history.store import record as append
from wheelbench.report.files import write_report
from wheelbench.report.merging import merge_results
from wheelbench.results import Result
from wheelbench.workspace.output import prepare_output


def merge_reports(
    paths: Iterable[Path | str],
    out: Path | str,
    *,
    results: Path | str | None = None,
    branch: str | None = None,
    record: bool = False,
) -> Result:
    """Merge JSON results and plans, or folders of them, into one report under `out`.

    It shows the history in the folder `results`, or on a `branch` of the current repository. With
    `record`, the merged measurements are appended to that history first.
    """
    folder, sources = Path(out).resolve(), [Path(path) for path in paths]
    history = open_store(Path(), folder, results, branch)
    prepare_output(folder)
    result = merge_results(sources, folder)
    if record:
        append(
            history, result.outcomes, [each if each.is_dir() else each.parent for each in sources]
        )
    return write_report(result, folder, history, sources)
