"""Take real releases through `verify --pypi --since`, each against the release before it.

The projects were chosen before any was tried. Each pair is a project's two newest final releases
on the day of that choice. Names as arguments select some.
"""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

import wheelbench
from wheelbench.index.client import IndexClient
from wheelbench.index.settings import read_settings
from wheelbench.verify.since import release_of


@dataclass(frozen=True)
class Pair:
    """Two releases. `errors` counts those that the newer one deserves, for the `cause`."""

    name: str
    old: str
    new: str
    errors: int = 0
    cause: str = ""


PAIRS = (
    Pair("attrs", "25.4.0", "26.1.0"),
    Pair("click", "8.5.0", "8.5.1"),
    Pair("flask", "3.1.2", "3.1.3"),
    Pair("httpx", "0.28.1", "0.29.0"),
    Pair("jinja2", "3.1.5", "3.1.6"),
    Pair("packaging", "26.3", "26.4", 1, "It drops Python 3.9."),
    Pair("platformdirs", "4.15.1", "4.16.0"),
    Pair("pydantic", "2.14.3", "2.14.4"),
    Pair("pytest", "9.1.1", "9.2.0", 3, "Three parameters of parametrize are keyword-only."),
    Pair("requests", "2.34.1", "2.34.2"),
    Pair("rich", "14.3.4", "15.0.0"),
    Pair("tqdm", "4.70.1", "4.70.2", 1, "It drops Python 3.8 and 3.9."),
    Pair("urllib3", "2.8.0", "2.8.1"),
    Pair("werkzeug", "3.1.8", "3.1.9"),
    Pair("bcrypt", "5.0.0", "5.1.0", 7, "It drops Intel Macs and Pythons, and raises floors."),
    Pair("markupsafe", "3.0.3", "3.0.4", 1, "It has no wheels for 3.13t."),
    Pair("msgpack", "1.2.3", "1.2.4"),
    Pair("psutil", "7.2.1", "7.2.2", 1, "It has License-File under metadata 2.1."),
    Pair("pyyaml", "6.0.4", "6.0.5"),
    Pair("ujson", "6.0.0", "6.1.0", 3, "PyPy loses i686, and needs a newer glibc."),
    # Chosen after the checks had been mended for the twenty above.
    Pair("anyio", "4.15.1", "4.16.0", 1, "AsyncBackend.connect_unix needs one more argument."),
    Pair("babel", "2.18.0", "2.19.0", 1, "It drops Python 3.8."),
    Pair("beautifulsoup4", "4.14.3", "4.15.0"),
    Pair("filelock", "4.6.2", "4.7.0"),
    Pair("fsspec", "2026.7.0", "2026.9.0"),
    Pair("idna", "3.21", "3.22"),
    Pair("marshmallow", "4.3.1", "4.4.0", 1, "It drops Python 3.10."),
    Pair("more-itertools", "11.2.0", "11.2.1"),
    Pair("networkx", "3.6.1", "3.7", 22, "It drops Python 3.11, a function and parameters."),
    Pair("pygments", "2.21.0", "2.21.1"),
    Pair("python-dateutil", "3.0.0", "4.0.0"),
    Pair("sqlparse", "0.6.0", "0.6.1"),
    Pair("starlette", "1.11.1", "1.11.2"),
    Pair("tomlkit", "0.15.2", "0.15.3"),
    Pair("typer", "0.30.1", "0.30.3"),
    Pair("websocket-client", "1.9.1", "1.9.2"),
    Pair("cffi", "2.1.0", "2.1.1"),
    Pair("greenlet", "3.5.5", "3.5.6"),
    Pair("simplejson", "4.2.0", "4.3.0"),
    Pair("wrapt", "2.5.1", "2.5.2"),
)


def findings_of(pair: Pair, index: IndexClient) -> set[wheelbench.Finding]:
    """Download every file of the newer release, and return what the release's checks find."""
    with tempfile.TemporaryDirectory() as folder:
        for file in index.files_of(pair.name):
            if release_of(file.name) == (pair.name, Version(pair.new)):
                index.download(file, Path(folder, file.name))
        result = wheelbench.verify_wheels(folder, pypi=True, since=f"{pair.name}=={pair.old}")
    found = (each for outcome in result.outcomes for each in outcome.findings)
    return {each for each in found if each.code.startswith(("since-", "pypi-", "sdist-"))}


def main(names: list[str]) -> int:
    """Return 0 if each pair has the errors that it deserves, and no others."""
    pairs = [pair for pair in PAIRS if not names or pair.name in names]
    passed = surprises = 0
    with closing(IndexClient(read_settings())) as index:
        for pair in pairs:
            found = findings_of(pair, index)
            errors = sorted((each for each in found if each.severity == "error"), key=str)
            warnings = Counter(each.code for each in found if each.severity == "warning")
            counts = "".join(f", {count} {code}" for code, count in sorted(warnings.items()))
            print(f"{pair.name} {pair.old} to {pair.new}: {len(errors)} errors{counts}", flush=True)
            for each in errors:
                print(f"  [{each.code}] {each.path}: {each.message}")
            passed += not errors
            if len(errors) != pair.errors:
                surprises += 1
                print(f"  Expected {pair.errors} errors. {pair.cause}")
    print(f"{passed} of {len(pairs)} have no error; {surprises} differ from what is expected.")
    return 1 if surprises or not pairs else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
