"""Write a result to the output folder, as one HTML page and as JSON."""

import dataclasses
import functools
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from wheelbench.history.run import BenchRun
from wheelbench.history.store import Store, read_history
from wheelbench.report import overview, tables
from wheelbench.report.charts import charts_of
from wheelbench.report.document import COMPARISON_FILE, REPORT_FILE, RESULT_FILE, result_json
from wheelbench.report.flames import flames_of
from wheelbench.report.grouping import grouped
from wheelbench.report.peers import Standings, read_standings
from wheelbench.results import Result
from wheelbench.results.wording import printable
from wheelbench.storage import write_text


def write_report(result: Result, out: Path, history: Store, more: Sequence[Path] = ()) -> Result:
    """Write `report.html` and `result.json`, and return the result with the page's path.

    The peers' tables are those of `out`, and of `more` folders.
    """
    result = dataclasses.replace(result, report=out / REPORT_FILE)
    write_text(out / RESULT_FILE, result_json(result))
    page = result_html(result, read_history(history), read_standings([out, *more]))
    write_text(out / REPORT_FILE, page)
    return result


def write_comparison(result: Result, out: Path) -> Result:
    """Write a comparison's page, and keep it beside `result.json` for a later `report`."""
    result = dataclasses.replace(result, report=out / REPORT_FILE)
    own = tuple(each for each in result.outcomes if each.step == "compare")
    write_text(out / COMPARISON_FILE, result_json(dataclasses.replace(result, outcomes=own)))
    write_text(out / REPORT_FILE, result_html(result))
    return result


def result_html(
    result: Result, history: Sequence[BenchRun] = (), peers: Sequence[Standings] = ()
) -> str:
    """Return a page that needs no other file."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("wheelbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters["prose"] = _prose
    return templates.get_template("report.html").render(
        result=result,
        tables=tables,
        grid=overview.grid_of(result),
        sizes=overview.sizes_table(result),
        speeds=overview.side_by_side(result, history),
        charts=charts_of(history),
        peers=peers,
        flames_of=flames_of,
        grouped=grouped,
        link=functools.partial(_link, result.report),
    )


def _prose(text: str) -> Markup:
    """Show what a message has between backquotes as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(printable(text))))


def _link(page: Path | None, file: Path | None) -> str:
    """Return a file's address as seen from the page, or nothing if it is not below that."""
    if page and file and file.is_relative_to(page.parent) and file.is_file():
        return "./" + quote(file.relative_to(page.parent).as_posix(), errors="surrogateescape")
    return ""
