"""Print tables and a closing line, as terminal text or as Markdown."""

import sys
from collections.abc import Sequence

from wheelbench.report.markdown import escape, table_markdown
from wheelbench.report.tables import Table
from wheelbench.results.wording import printable


def print_tables(tables: Sequence[Table], closing: str, form: str) -> None:
    """Print on standard output."""
    if form == "markdown":
        sys.stdout.write("\n".join([*map(table_markdown, tables), f"{escape(closing)}\n"]))
        return
    from wheelbench.report.terminal import open_console, print_table

    console = open_console(sys.stdout)
    for table in tables:
        print_table(console, table)
    console.print(printable(closing), soft_wrap=True)
