import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

import measured
from samples import git, needs_git, slow, write
from wheelbench.history.series import all_series
from wheelbench.history.store import open_store, read_history, record

pytestmark = needs_git
SUITE = """
import demo, pytest

def test_work(benchmark):
    benchmark.pedantic(demo.work, rounds=50)

def test_new(benchmark):
    benchmark.pedantic(getattr(demo, "new", None) or pytest.skip("not yet"), rounds=50)
"""


@pytest.mark.parametrize("branch", [pytest.param(None, marks=slow), "results"])
def test_commits_are_timed_beside_a_wheel_that_the_history_keeps(tmp_path, cli, branch):
    source, where = "src/demo/__init__.py", ["--branch", branch] if branch else []
    first = measured.committed(measured.project(tmp_path, suite=SUITE))
    cli("bench", "--range", first, *where, expect=0)
    measured.committed(tmp_path, {source: measured.module(30_000) + "new = work"})
    # As in CI, where the job that measures may not write.
    history = where or ["--results", tmp_path / ".wheelbench/results"]
    cli("bench", *history, "--out", tmp_path / ".wheelbench/job", expect=0)
    cli("report", tmp_path / ".wheelbench/job", "--record", *history, expect=0)

    store = open_store(tmp_path, tmp_path / ".wheelbench", None, branch)
    old, new = read_history(store)
    assert new.measurements[0].pairing.reference == old.new_reference != new.new_reference
    assert len(store.reference(new.new_reference, tmp_path / ".wheelbench/copy")) == 1
    found = {(each.latest.name, each.latest.metric): each for each in all_series([old, new])}
    [shift] = found["test_work", "seconds"].shifts
    assert (shift.index, shift.ratio) == (1, pytest.approx(3, rel=0.2))
    assert len(found["test_work", "bytes"].points) == 2


@pytest.mark.skipif(not find_spec("asv"), reason="the asv extra is not installed")
def test_asv_shows_and_compares_the_results(tmp_path):
    old, new = measured.commits(tmp_path, 2)
    store = open_store(tmp_path, tmp_path / "out", None, None)
    record(store, [measured.outcome(old, parse=0.01), measured.outcome(new, parse=0.03)])
    branch = git(tmp_path, "branch", "--show-current").strip()
    settings = {"version": 1, "repo": ".", "results_dir": "out/results", "branches": [branch]}
    write(tmp_path, {"asv.conf.json": json.dumps(settings)})

    def asv(*arguments):
        command = [sys.executable, "-m", "asv", *arguments, "--machine", measured.X86.name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    assert b"30.0" in asv("show", new.hash)
    assert b" 3 " in asv("compare", old.hash, new.hash)
