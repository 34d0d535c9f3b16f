"""Print tables, and perhaps a closing line, as terminal text or as Markdown."""

import sys
from collections.abc import Sequence

from wheelbench.report.markdown import escape, table_markdown
from wheelbench.report.tables import Table
from wheelbench.results.wording import printable


def print_tables(tables: Sequence[Table], form: str, closing: str = "") -> None:
    """Print on standard output."""
    if form == "markdown":
        ending = [f"{escape(closing)}\n"] if closing else []
        sys.stdout.write("\n".join([*map(table_markdown, tables), *ending]))
        return
    from wheelbench.report.terminal import open_console, print_table

    console = open_console(sys.stdout)
    for table in tables:
        print_table(console, table)
    if closing:
        console.print(printable(closing), soft_wrap=True)
