"""A result as terminal text."""

import re
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from wheelbench.report import tables
from wheelbench.report.grouping import grouped
from wheelbench.report.tables import Table
from wheelbench.results import Outcome, Result
from wheelbench.results.wording import printable

STYLES = {
    "passed": "green",
    "failed": "bold red",
    "skipped": "yellow",
    "slower": "bold red",
    "larger": "bold red",
    "accepted": "yellow",
    "smaller": "green",
    "base-only": "bold red",
    "faster": "green",
    "inconclusive": "yellow",
    "error": "bold red",
    "warning": "yellow",
}
_COMMANDS_SHOWN = 8
# A log or a pipe has no width, and a wheel's name is of no use when it is cut in two.
_UNLIMITED = 10_000


def open_console(stream: TextIO) -> Console:
    """Return a console that takes no markup from the text that it prints."""
    width = None if stream.isatty() else _UNLIMITED
    return Console(file=stream, width=width, markup=False, highlight=False, emoji=False)


def print_table(console: Console, table: Table) -> None:
    """Print a table under its title."""
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in table.headings:
        grid.add_column(
            heading,
            justify="right" if heading in table.numeric else "left",
            overflow="fold",
            no_wrap=heading not in ("Details", "Workload", "Path", "Function", "Where")
            and console.width >= 80,
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell), style=STYLES.get(cell, "")) for cell in row))
    console.print(printable(table.title), style="bold", soft_wrap=True)
    with console.capture() as captured:
        console.print(grid)
    console.file.write(re.sub(r" +$", "", captured.get(), flags=re.MULTILINE) + "\n")


def print_result(console: Console, result: Result) -> None:
    """Print what went wrong, the measurements, the summary, and where the report is."""
    for outcome in result.outcomes:
        if outcome.findings or outcome.notes or outcome.log_tail:
            _print_remarks(console, outcome)
    for table in (*tables.figure_tables(result), tables.summary_table(result)):
        print_table(console, table)
    console.print(tables.totals(result), style=STYLES[tables.headline(result)])
    for profile in (each.profile for one in result.outcomes for each in one.comparisons):
        if profile:
            console.print(f"Profile: {printable(str(profile))}", soft_wrap=True)
    if result.report:
        console.print(f"Report: {printable(str(result.report))}", soft_wrap=True)
    commands = list(dict.fromkeys(each.reproduce for each in result.outcomes if each.reproduce))
    if commands:
        rest = f" (and {len(commands) - _COMMANDS_SHOWN} more)" * (len(commands) > _COMMANDS_SHOWN)
        console.print(f"To reproduce{rest}:")
    for command in commands[:_COMMANDS_SHOWN]:
        console.print(f"  {printable(command)}", soft_wrap=True)


def _print_remarks(console: Console, outcome: Outcome) -> None:
    def line(text: str, label: str = "") -> None:
        styled = Text.assemble("  ", (label, STYLES.get(label, "")), printable(text))
        console.print(styled, soft_wrap=True)

    heading = outcome.wheel if outcome.findings and outcome.wheel else tables.title(outcome)
    console.print(printable(heading), style="bold", soft_wrap=True)
    for note in outcome.notes:
        line(note)
    for finding in grouped(outcome.findings):
        place = f" {finding.path}" if finding.path else ""
        line(f" [{finding.code}]{place}: {finding.message}".replace("\n", "\\n"), finding.severity)
    if outcome.log_tail:
        line(f": {outcome.reason}", "failed")
        for text in outcome.log_tail.splitlines():
            line(f"| {text}")
        line(f"Full log: {outcome.log}")
    console.print()
