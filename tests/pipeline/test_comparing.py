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
    return {each["name"]: each["verdict"] for each in timed(ran)}


def timed(ran):
    return [each for each in ran.one("compare")["comparisons"] if each["metric"] == "seconds"]


def test_a_slower_wheel_fails_and_one_sided_workloads_are_named(tmp_path, cli):
    write(tmp_path, {"a suite/test_it.py": SUITE})
    base = wheel(tmp_path / "base", 10_000, "old = list")
    wheel(tmp_path / "hëad", 30_000, "new = list")
    ran = cli("compare", base, "hëad", "--suite", "a suite", "--format", "json", expect=1)
    expected = {"test_work": "slower", "test_new": "head-only", "test_dropped": "base-only"}
    assert verdicts(ran) == expected
    work, new, _ = timed(ran)
    assert 1 < work["low"] <= work["ratio"] <= work["high"]
    assert work["ratio"] == pytest.approx(3, rel=0.3)
    assert new["reason"].startswith("failed on BASE: AttributeError")
    assert [path.name for path in (tmp_path / "a suite").iterdir()] == ["test_it.py"]


def test_a_workload_that_fails_on_head_fails_the_gate(tmp_path, cli):
    write(tmp_path, {"test_it.py": SUITE})
    sides = wheel(tmp_path / "base", 1, "new = list"), wheel(tmp_path / "head", 1)
    ran = cli("compare", *sides, "--suite", "test_it.py", "--workload", "test_new", expect=1)
    assert "failed on HEAD: AttributeError" in ran.stdout


ONE_SIDED = {
    "test_old.py": """
import demo, pytest
pytest.importorskip("demo.old")
def test_module(benchmark): benchmark.pedantic(list)
@pytest.mark.skip("nowhere")
def test_never(benchmark): benchmark.pedantic(list)
""",
    "test_new.py": """
import demo, pytest
pytest.importorskip("demo.new")
def test_twin(benchmark): benchmark.pedantic(list)
def test_broken(benchmark): benchmark.pedantic(divmod)
""",
    "test_both.py": """
import demo, pytest
@pytest.mark.xfail(raises=ImportError, strict=True)
def test_xfail(benchmark): benchmark.pedantic(__import__, ["demo.old"])
def test_nowhere(benchmark): benchmark.pedantic(divmod)
def test_twin(benchmark): pytest.skip("nowhere")
""",
}


def old_and_new(folder):
    return [
        Draft("demo", files={"demo/__init__.py": "", f"demo/{name}.py": ""}).write(folder / name)
        for name in ("old", "new")
    ]


def test_a_workload_is_judged_by_what_each_side_did_with_it(tmp_path, cli):
    write(tmp_path / "suite", ONE_SIDED)
    command = "compare", *old_and_new(tmp_path), "--suite", "suite"
    found = verdicts(cli(*command, "--format", "json", expect=1))
    assert {name.rpartition("/")[2]: verdict for name, verdict in found.items()} == {
        "test_module": "base-only",
        "test_xfail": "base-only",
        "test_never": "skipped",
        "test_both.py::test_twin": "skipped",
        "test_new.py::test_twin": "head-only",
        "test_broken": "failed",
        "test_nowhere": "failed",
    }
    assert "1 base-only" in cli(*command, "--workload", "test_module", expect=1).stdout
    new = cli(*command, "--workload", "*new.py::test_twin", "--require-run", expect=3)
    assert "1 new; no workload was timed on both sides" in new.stdout


def test_an_asv_benchmark_that_head_does_not_implement_fails(tmp_path, cli):
    suite = """
from importlib.util import find_spec

class Old:
    def setup(self):
        if not find_spec("demo.old"):
            raise NotImplementedError
    def time_it(self): pass

def track_it(): return 1 if find_spec("demo.old") else float("nan")
"""
    write(tmp_path, {"suite/a.py": suite})
    ran = cli("compare", *old_and_new(tmp_path), "--suite", "suite", "--format", "json", expect=1)
    assert verdicts(ran) == {"a.Old.time_it": "base-only", "a.track_it": "base-only"}


def test_verdicts_outlast_the_time_limit(tmp_path, cli):
    suite = """
import pytest, time
def test_gone(benchmark):
    benchmark.pedantic(pytest.importorskip("demo.old").__dir__)
def test_open(benchmark):
    benchmark.pedantic(list)
def test_endless(benchmark):
    time.sleep(600)
"""
    write(tmp_path, {"test_it.py": suite})
    command = "compare", *old_and_new(tmp_path), "--suite", "test_it.py", "--format", "json"
    brief = cli(*command, "--workload", "test_gone", expect=1).one("compare")
    ran = cli(*command, "--timeout", 3 * brief["seconds"] + 2, expect=1)  # The load sets the pace.
    assert list(verdicts(ran).values()) == ["base-only", "inconclusive", "inconclusive"]
    assert "time limit" in ran.one("compare")["reason"]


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
        (
            ["base", "nowhere", "--suite", "."],
            "'nowhere' is not a wheel, a folder, NAME==VERSION, or a git",
        ),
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
def test_bisect_names_the_planted_commit_past_those_that_cannot_be_measured(tmp_path, cli):
    source = "src/demo/__init__.py"
    skip = '    if not hasattr(demo, "work"): __import__("pytest").skip("gone")\n    benchmark.ped'
    suite = measured.SUITE.replace("    benchmark.ped", skip)
    good = measured.committed(measured.project(tmp_path, suite=suite))
    measured.committed(tmp_path, {"README.md": "words"})
    measured.committed(tmp_path, {"hook.py": "raise SystemExit(1)"})
    measured.committed(tmp_path, {"hook.py": "", source: ""})
    measured.committed(tmp_path, {source: measured.module(10_001)})
    planted = measured.committed(tmp_path, {source: measured.module(40_000)})
    measured.committed(tmp_path, {source: measured.module(40_001)})
    ran = cli("bisect", good, "HEAD", "--format", "json", expect=0)
    assert any("1 base-only" in each["reason"] for each in ran.outcomes)
    found = ran.one("bisect")
    assert found["commit"]["hash"] == planted
    assert f"{planted} (Change) made test_work slower" in found["reason"]
    assert found["comparisons"][0]["causes"][0]["function"] == "work"
    assert "must be an earlier commit" in cli("bisect", "HEAD", good, expect=2).stderr


def test_another_result_is_a_warning_unless_results_vary_anyway(tmp_path, cli):
    suite = """
import demo, random
def test_changed(benchmark): benchmark.pedantic(demo.result)
def test_random(benchmark): benchmark.pedantic(random.random)
def test_set(benchmark): benchmark.pedantic(lambda: [set("abcdef"), object()])
"""
    write(tmp_path, {"test_it.py": suite})
    sides = [wheel(tmp_path / each, 1, f"def result(): return {each}") for each in ("[1]", "None")]
    command = "compare", *sides, "--suite", "test_it.py", "--threshold", "100000%"
    notes = cli(*command, "--format", "json", expect=0).one("compare")["notes"]
    warnings = [note for note in notes if note.startswith("warning")]
    assert warnings == ["warning: test_changed returns None on HEAD, and [1] on BASE"]


def test_a_huge_slowdown_has_its_cause_within_the_time_limit(tmp_path, cli):
    write(tmp_path, {"test_it.py": "import demo\ndef test_it(benchmark): benchmark(demo.work)"})
    sides = wheel(tmp_path / "base", 1), wheel(tmp_path / "head", 200_000)
    options = "--suite", "test_it.py", "--timeout", "200", "--format", "json"
    timed, _ = cli("compare", *sides, *options, expect=1).one("compare")["comparisons"]
    assert timed["ratio"] > 1000
    assert timed["causes"][0]["function"] == "work"


def test_marked_coroutines_and_test_cases_are_run_and_a_failure_is_shown(tmp_path, cli):
    suite = """
import demo, pytest, unittest

async def work(): demo.work()

class TestCase(unittest.TestCase):
    def setUp(self): self.work = demo.work
    @pytest.mark.benchmark
    def test_it(self): self.work()

def test_fails(benchmark): assert benchmark(int) == 41 + 1

@pytest.mark.benchmark
async def test_awaits(): await work()

def test_never_awaits(benchmark): benchmark(work)
"""
    settings = "[pytest]\naddopts = --codspeed --codspeed-mode walltime\nasyncio_mode = auto"
    write(tmp_path / "suite", {"test_it.py": suite, "pytest.ini": settings})
    sides = wheel(tmp_path / "base", 90_000), wheel(tmp_path / "head", 10_000)
    options = "--with", "pytest-asyncio", "--format", "json"
    ran = cli("compare", *sides, "--suite", "suite", *options, expect=1)
    faster = dict.fromkeys(["TestCase::test_it", "test_awaits"], "faster")
    assert verdicts(ran) == faster | {"test_fails": "failed", "test_never_awaits": "skipped"}
    assert "== 41 + 1" in ran.one("compare")["log_tail"]


def test_a_suite_for_pytest_codspeed_runs_unchanged(tmp_path, cli):
    suite = """
import demo, pytest
from pytest_codspeed import BenchmarkFixture

@pytest.mark.benchmark(max_rounds=9)
@pytest.mark.parametrize("times", [2])
def test_marked(times, tmp_path):
    assert [demo.work() for _ in range(times)]

class TestIt:
    @pytest.mark.codspeed_benchmark
    def test_method(self): demo.work()

def test_own_fixture(codspeed_benchmark: BenchmarkFixture): codspeed_benchmark(demo.work)
def test_plain(): raise AssertionError
"""
    files = {"test_it.py": suite, "pytest.ini": "[pytest]\naddopts = --codspeed --strict-markers"}
    files["test_other.py"] = "import pytest\npytest.importorskip('absent')"
    files["test_broken.py"] = "import absent"
    write(tmp_path / "suite", files)
    sides = wheel(tmp_path / "base", 90_000), wheel(tmp_path / "head", 10_000)
    ran = cli("compare", *sides, "--suite", "suite", "--format", "json", expect=0)
    names = ["test_marked[2]", "TestIt::test_method", "test_own_fixture"]
    assert verdicts(ran) == dict.fromkeys(names, "faster")
