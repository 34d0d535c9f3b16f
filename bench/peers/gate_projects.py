"""Released projects for the gate's experiments: their workloads, and builds with an edit."""

import ast
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import wheelbench

sys.path.append(str(Path(__file__).resolve().parents[2] / "ci"))
from adopt import Release, place

RECORDS = (
    '[{"id": n, "name": f"name <{n}> & more", "tags": ["a", "bc"], "x": n * 7} for n in range(300)]'
)
TOML = (
    r"""''.join(f'[t{n}]\nname = "a b {n}" # c\nsize = {n}\nlist = [1, 2]\n' for n in range(8))"""
)
SQL = "'select a, b from t join u on t.k = u.k where a > 1 order by b;' * 3"
# By name: the release, the statements that set a workload up, and its call.
WORKLOADS = {
    "ujson.loads": ("ujson 6.1.0", f"text = ujson.dumps({RECORDS})", "ujson.loads(text)"),
    "ujson.dumps": ("ujson 6.1.0", f"records = {RECORDS}", "ujson.dumps(records)"),
    "markupsafe": (
        "markupsafe 3.0.4",
        "text = 'Some <b>text</b> & more of it. ' * 2000",
        "markupsafe.escape(text)",
    ),
    "simplejson.loads": (
        "simplejson 4.3.0",
        f"text = simplejson.dumps({RECORDS})",
        "simplejson.loads(text)",
    ),
    "simplejson.dumps": ("simplejson 4.3.0", f"records = {RECORDS}", "simplejson.dumps(records)"),
    "tomlkit": ("tomlkit 0.15.3", f"text = {TOML}", "tomlkit.parse(text)"),
    "idna": (
        "idna 3.22",
        "names = [f'königsgäßchen{n}.beispiel.example' for n in range(20)]",
        "[idna.encode(name) for name in names]",
    ),
    "sqlparse": ("sqlparse 0.6.1", f"text = {SQL}", "sqlparse.split(text)"),
}
# By a file's name, what changes its text.
Edits = Mapping[str, Callable[[str], str]]


def module_for(workload: str) -> str:
    """Return Python that defines the function `work`."""
    release, setup, call = WORKLOADS[workload]
    return f"import {release.split()[0]}\n{setup}\ndef work():\n    return {call}\n"


def build(workload: str, folder: Path, edits: Edits) -> Path:
    """Build the workload's project with some files edited, and return the wheel."""
    name, version = WORKLOADS[workload][0].split()
    project = place([Release(name, version)], folder / "source")
    for file, edit in edits.items():
        [path] = project.glob(f"**/{name}/{file}")
        path.write_text(edit(path.read_text(encoding="utf-8")), encoding="utf-8")
    options = wheelbench.Options(out=folder / "out", cache=False)
    [outcome] = wheelbench.Project(project, options).build().outcomes
    if outcome.status != "passed":
        sys.exit(f"{name}: {outcome.reason}\n{outcome.log_tail}")
    shutil.rmtree(folder / "source")
    return folder / "out" / "wheels" / str(outcome.wheel)


def compare(module: str, base: Path, head: Path) -> wheelbench.Comparison:
    """Run the gate on a module's function `work`, and return the entry for its time."""
    folder = head.parent.parent / "compared"
    folder.mkdir(exist_ok=True)
    suite = folder / "test_work.py"
    suite.write_text(f"{module}\ndef test_work(benchmark):\n    benchmark(work)\n", "utf-8")
    [outcome] = wheelbench.Project(folder).compare(base, head, suite).outcomes
    if not outcome.comparisons or outcome.comparisons[0].ratio is None:
        sys.exit(f"{outcome.reason}\n{outcome.comparisons}\n{outcome.log_tail}")
    return outcome.comparisons[0]


def with_loop(text: str, file: str, function: str, turns: str) -> str:
    """Start a function of C or Python with a loop that does nothing."""
    if file.endswith(".c"):
        loop = f"for (volatile long turn = 0, turns = {turns}; turn < turns; turn++) {{}}"
        pattern = rf"(?m)^((?:\w.*\W)?{function} ?\([^;{{]*\)\s*\{{)"
        edited, count = re.subn(pattern, lambda start: f"{start[1]} {loop}", text)
        assert count, function
        return edited
    tree = node = ast.parse(text)
    for name in function.split("."):
        node = next(each for each in node.body if getattr(each, "name", "") == name)
    node.body[:0] = ast.parse(f"for _turn in range({turns}): pass").body
    return ast.unparse(tree)
