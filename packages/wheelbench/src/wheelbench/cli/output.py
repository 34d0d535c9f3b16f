"""Print in the chosen format, and give a result's exit code."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from wheelbench.errors import MissingToolError
from wheelbench.report.annotations import annotations
from wheelbench.report.document import result_json
from wheelbench.report.markdown import escape, result_markdown, table_markdown
from wheelbench.report.tables import Table, totals
from wheelbench.report.terminal import open_console, print_result, print_table
from wheelbench.results import Result
from wheelbench.results.wording import printable

# GitHub drops a job summary of more than 1 MiB whole.
_SUMMARY_BYTES = 1_000_000


def conclude(result: Result, form: str, *, require_run: bool = False) -> int:
    """Print the result on standard output, and return the exit code."""
    if form == "json":
        sys.stdout.write(result_json(result))
    elif form == "markdown":
        sys.stdout.write(result_markdown(result))
    elif form == "github":
        sys.stdout.write(annotations(result))
        append_for_actions("GITHUB_STEP_SUMMARY", _within_limit(result_markdown(result)))
        print(totals(result))
    else:
        print_result(open_console(sys.stdout), result)
    if result.status == "failed":
        return 1
    if result.status == "skipped":
        print("wheelbench: none of the requested work was done.", file=sys.stderr)
        return MissingToolError.exit_code
    skips = [outcome for outcome in result.outcomes if outcome.status == "skipped"]
    if any(require_run or outcome.missing_tool for outcome in skips):
        return MissingToolError.exit_code
    return 0


def print_tables(tables: Sequence[Table], form: str, closing: str = "") -> None:
    """Print tables, and perhaps a closing line, as terminal text or as Markdown."""
    if form == "markdown":
        ending = [f"{escape(closing)}\n"] if closing else []
        sys.stdout.write("\n".join([*map(table_markdown, tables), *ending]))
        return
    console = open_console(sys.stdout)
    for table in tables:
        print_table(console, table)
    if closing:
        console.print(printable(closing), soft_wrap=True)


def append_for_actions(variable: str, text: str) -> None:
    """Append to the file that GitHub Actions names in a variable, when running there."""
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)


def _within_limit(summary: str) -> str:
    if len(summary.encode()) <= _SUMMARY_BYTES:
        return summary
    start = summary.encode()[:_SUMMARY_BYTES].rpartition(b"\n")[0].decode()
    return f"{start}\n\nThe rest is in the HTML report.\n"
