"""A result as Markdown."""

import re

from wheelbench.report import tables
from wheelbench.report.grouping import grouped
from wheelbench.report.tables import Table
from wheelbench.results import Outcome, Result
from wheelbench.results.wording import printable

# An underscore within a word, and most other punctuation, means nothing in the middle of a line.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")


def escape(text: str) -> str:
    """Return Markdown that shows as this text, on one line."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(printable(text).split()))


def table_markdown(table: Table) -> str:
    """Return a table under its title."""
    rule = tuple("---:" if heading in table.numeric else "---" for heading in table.headings)
    rows = [table.headings, rule, *(tuple(map(escape, row)) for row in table.rows)]
    return f"### {escape(table.title)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def result_markdown(result: Result) -> str:
    """Return the summary, the measurements, and what went wrong."""
    parts = [table_markdown(tables.summary_table(result)), f"{tables.totals(result)}\n"]
    parts += map(table_markdown, tables.figure_tables(result))
    parts += (
        _remarks(o) for o in result.outcomes if o.findings or o.notes or o.log_tail or o.reproduce
    )
    return "\n".join(parts)


def _remarks(outcome: Outcome) -> str:
    lines = [f"### {escape(tables.title(outcome))}", ""]
    lines += (f"- Note: {escape(note)}" for note in outcome.notes)
    for finding in grouped(outcome.findings):
        text = f"{finding.path}: {finding.message}" if finding.path else finding.message
        # A result can come from a fork, and nothing can be escaped between backticks.
        code = re.sub(r"[^\w-]", "", finding.code)
        lines.append(f"- **{escape(finding.severity)}** `{code}` {escape(text)}")
    if outcome.log_tail:
        lines += ["", f"From {escape(str(outcome.log))}:", "", _fenced(outcome.log_tail)]
    if outcome.reproduce:
        lines += ["", "To reproduce:", "", _fenced(outcome.reproduce)]
    return "\n".join(lines) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"
