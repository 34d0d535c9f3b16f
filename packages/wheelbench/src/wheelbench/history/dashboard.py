"""Build asv's dashboard from a history, with throughput derived from time."""

import dataclasses
import json
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from wheelbench.errors import MissingToolError, UsageError
from wheelbench.history.levels import levelled
from wheelbench.history.run import LIST_FILE, BenchRun, as_markup, files_for, parse_json
from wheelbench.history.series import current_versions
from wheelbench.history.store import Store, read_history
from wheelbench.process import Task, git, query
from wheelbench.results import Measurement
from wheelbench.results.metrics import SECONDS, metric_named
from wheelbench.storage import write_text
from wheelbench.workspace.output import mark_as_output
from wheelbench.workspace.repository import Repository
from wheelbench.workspace.sources import OUTPUT_MARKER

# asv's list colours every rise red, whatever its settings say.
_RATE_COLOURS = """
#summarylist-body table tbody tr:has(a[href*=".throughput."]) td.positive-change {
    background-color: #dfd;
}
#summarylist-body table tbody tr:has(a[href*=".throughput."]) td.negative-change {
    background-color: #fdd;
}
"""


def build_dashboard(task: Task, repository: Repository, store: Store, folder: Path) -> None:
    """Put the dashboard in `folder`. The earlier one stays there until the new one is whole."""
    if find_spec("asv") is None:
        cause = "The dashboard needs the asv extra, from a clone of wheelbench"
        raise MissingToolError(cause, "pip install '.[asv]'")
    if folder.exists() and any(folder.iterdir()) and not (folder / OUTPUT_MARKER).exists():
        raise UsageError(f"{folder} holds other files than a dashboard. Give --out another folder.")
    _stage(task, repository, store, task.scratch / "results")
    pages, earlier = (folder.with_name(f".{folder.name}.{each}") for each in ("new", "old"))
    settings = task.scratch / "asv.conf.json"
    write_text(settings, json.dumps(_settings(repository, pages)))
    publish = [sys.executable, "-P", "-m", "asv", "publish", "--no-pull"]
    task.run("asv publish", [*publish, "--config", settings])
    styles = pages / "summarylist.css"
    write_text(styles, styles.read_text(encoding="utf-8") + _RATE_COLOURS)
    mark_as_output(pages)
    shutil.rmtree(earlier, ignore_errors=True)
    if folder.exists():
        folder.rename(earlier)
    pages.rename(folder)
    shutil.rmtree(earlier, ignore_errors=True)


def _stage(task: Task, repository: Repository, store: Store, results: Path) -> None:
    """Write the results as asv is to see them. Those that asv itself wrote pass unchanged."""
    runs = read_history(store)
    on_branch = set(git(repository.top, "rev-list", "--first-parent", "HEAD").split())
    if elsewhere := {run.commit.hash for run in runs} - on_branch:
        task.note(f"{len(elsewhere)} measured commits are left out: HEAD does not follow from them")
    current = current_versions(runs)
    shown = [
        dataclasses.replace(run, measurements=tuple(_graphs(run, current)))
        for run in levelled(runs)
        if run.commit.hash in on_branch
    ]
    files = store.files()
    documents = {name: parse_json(data, Path(str(store), name)) for name, data in files.items()}
    listed = documents.pop(LIST_FILE, {})
    foreign = {name: each for name, each in documents.items() if "wheelbench" not in each}
    named = {key for document in foreign.values() for key in document.get("results", ())}
    if not shown and not named:
        lack = "no results of HEAD's commits" if runs else "no results"
        raise UsageError(f"There are {lack} in {store}. `wheelbench bench --record` adds some.")
    for name, document in foreign.items():
        if re.fullmatch(r"\w[^/\\:]*/[^/\\:]+", name):
            write_text(results / name, json.dumps(document))
    kept = {key: benchmark for key, benchmark in listed.items() if key in named}
    for name, text in files_for(shown, kept).items():
        write_text(results / name, text)


def _graphs(run: BenchRun, current: Mapping[tuple[str, str], set[str]]) -> Iterator[Measurement]:
    for each in run.measurements:
        # asv would drop every version of a workload but one.
        if each.version in (versions := current[run.package, each.name]):
            each = dataclasses.replace(each, version=min(versions))
        else:
            each = dataclasses.replace(each, name=f"{each.name} (earlier, {each.version[:6]})")
        derived = metric_named(each.metric).for_work(each.median, each.work, each.unit)
        if not derived or each.metric == SECONDS.name:
            yield each
        if derived:
            iqr = each.iqr * derived[0] / (each.median or 1)
            yield dataclasses.replace(each, median=derived[0], iqr=iqr, metric=derived[1])


def _settings(repository: Repository, pages: Path) -> dict[str, object]:
    remote = (query(["git", "remote", "get-url", "origin"], repository.top) or "").strip()
    site = re.fullmatch(r"(?:\w+://)?(?:[^/]*@)?(github\.com)[:/]([\w./-]+?)(?:\.git)?/?", remote)
    home = f"https://{site[1]}/{site[2]}" if site else "#"
    branch = git(repository.top, "branch", "--show-current")
    return {
        "version": 1,
        "project": as_markup(site[2].rpartition("/")[2] if site else repository.top.name),
        "project_url": home,
        "show_commit_url": f"{home}/commit/" if site else "#",
        "repo": str(repository.top),
        "dvcs": "git",
        "branches": [branch if re.fullmatch(r"\w[\w./-]*", branch) else "HEAD"],
        "environment_type": "existing",
        "results_dir": "results",
        "html_dir": str(pages),
        # asv takes every larger number for worse, so only time, memory and counts are judged.
        "regressions_first_commits": {r"[^.]*\.throughput\.": None},
    }
