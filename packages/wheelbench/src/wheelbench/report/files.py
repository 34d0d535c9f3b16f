"""Write a result to the output folder, as one HTML page and as JSON."""

import dataclasses
from pathlib import Path

import jinja2

from wheelbench.report import tables
from wheelbench.report.document import RESULT_FILE, result_json
from wheelbench.results import Result
from wheelbench.storage import write_text


def write_report(result: Result, out: Path) -> Result:
    """Write `report.html` and `result.json`, and return the result with the page's path."""
    result = dataclasses.replace(result, report=out / "report.html")
    write_text(out / "report.html", result_html(result))
    write_text(out / RESULT_FILE, result_json(result))
    return result


def result_html(result: Result) -> str:
    """Return a page that needs no other file."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("wheelbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: tables.printable(value) if type(value) is str else value,
    )
    return templates.get_template("report.html").render(result=result, tables=tables)
