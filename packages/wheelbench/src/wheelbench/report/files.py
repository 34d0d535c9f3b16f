"""Write a result to the output folder, as one HTML page and as JSON."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import jinja2

from wheelbench.history.run import BenchRun
from wheelbench.history.store import Store, read_history
from wheelbench.report import overview, tables
from wheelbench.report.charts import charts_of
from wheelbench.report.document import REPORT_FILE, RESULT_FILE, result_json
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
    return templates.get_template("report.html").render(
        result=result,
        tables=tables,
        grid=overview.grid_of(result),
        sizes=overview.sizes_table(result),
        speeds=overview.side_by_side(result, history),
        charts=charts_of(history),
        peers=peers,
    )
