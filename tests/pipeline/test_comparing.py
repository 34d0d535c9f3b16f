"""The differences here are so large that no load on the machine can hide them."""

import pytest

import measured
from forge import Draft
from samples import git, needs_git, write

SUITE = """
import demo, pytest

def test_work(benchmark):
    benchmark(demo.work)

def test_new(benchmark):
    benchmark(demo.new)

def test_dropped(benchmark):
    if not hasattr(demo, "old"):
        pytest.skip("it is gone")
    benchmark(demo.old)
"""


def wheel(folder, steps, more=""):
    return Draft("demo", files={"demo/__init__.py": measured.module(steps) + more}).write(folder)


def verdicts(ran):
    return {each["name"]: each["verdict"] for each in ran.one("compare")["comparisons"]}


def test_a_slower_wheel_fails_and_one_sided_workloads_are_named(tmp_path, cli):
    write(tmp_path, {"a suite/test_it.py": SUITE})
    base = wheel(tmp_path / "base", 10_000, "old = list")
    wheel(tmp_path / "hëad", 30_000, "new = list")
    ran = cli("compare", base, "hëad", "--suite", "a suite", "--format", "json", expect=1)
    expected = {"test_work": "slower", "test_new": "head-only", "test_dropped": "base-only"}
    assert verdicts(ran) == expected
    work, new, _ = ran.one("compare")["comparisons"]
    assert 1 < work["low"] <= work["ratio"] <= work["high"]
    assert work["ratio"] == pytest.approx(3, rel=0.3)
    assert new["reason"].startswith("failed on BASE: AttributeError")
    assert [path.name for path in (tmp_path / "a suite").iterdir()] == ["test_it.py"]


def test_a_workload_that_fails_on_head_fails_the_gate(tmp_path, cli):
    write(tmp_path, {"test_it.py": SUITE})
    sides = wheel(tmp_path / "base", 1, "new = list"), wheel(tmp_path / "head", 1)
    ran = cli("compare", *sides, "--suite", "test_it.py", "--workload", "test_new", expect=1)
    assert "failed on HEAD: AttributeError" in ran.stdout


def test_an_asv_suite_is_compared_and_a_gain_passes(tmp_path, cli):
    suite = "import demo\ndef time_work(): demo.work()\ndef track_size(): return 1"
    write(tmp_path, {"benchmarks/a.py": suite})
    sides = wheel(tmp_path / "base", 30_000), wheel(tmp_path / "head", 10_000)
    ran = cli("compare", *sides, "--suite", "benchmarks", "--format", "json", expect=0)
    assert verdicts(ran) == {"a.time_work": "faster", "a.track_size": "skipped"}


@needs_git
def test_a_revision_is_compared_with_the_work_tree_for_the_job_summary(tmp_path, cli, monkeypatch):
    root = measured.project(tmp_path / "project")
    measured.committed(root)
    write(root, {"src/demo/__init__.py": measured.module(10_100)})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    cli("compare", "HEAD", ".", "--threshold", "50%", "--format", "github", cwd=root, expect=0)
    assert "| test_work | same |" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert git(root, "status", "--porcelain") == " M src/demo/__init__.py\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["base", "nowhere", "--suite", "."], "'nowhere' is not a wheel, a folder, or a git"),
        (["base", "base", "--suite", "gone"], "gone does not exist"),
        (["base", "base"], "Name them with --suite"),
        (["base", "base", "--suite", "base"], "holds no pytest-benchmark test"),
        (["base", "base", "--threshold", "much"], "'much' is not a percentage"),
        (["base", "base", "--threshold", "0"], "must be above 0"),
    ],
)
def test_bad_usage_is_explained(tmp_path, cli, arguments, message):
    wheel(tmp_path / "base", 1)
    assert message in cli("compare", *arguments, expect=2).stderr


@needs_git
def test_bisect_names_the_planted_commit_past_one_that_does_not_build(tmp_path, cli):
    source = "src/demo/__init__.py"
    good = measured.committed(measured.project(tmp_path))
    measured.committed(tmp_path, {"README.md": "words"})
    measured.committed(tmp_path, {"hook.py": "raise SystemExit(1)"})
    measured.committed(tmp_path, {"hook.py": "", source: measured.module(10_001)})
    planted = measured.committed(tmp_path, {source: measured.module(40_000)})
    measured.committed(tmp_path, {source: measured.module(40_001)})
    found = cli("bisect", good, "HEAD", "--format", "json", expect=0).one("bisect")
    assert found["commit"]["hash"] == planted
    assert f"{planted} (Change) made test_work slower" in found["reason"]
    assert "must be an earlier commit" in cli("bisect", "HEAD", good, expect=2).stderr
