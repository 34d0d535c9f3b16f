import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from samples import package
from wheelbench import Options, Project
from wheelbench.storage import sha256_of

pytestmark = pytest.mark.usefixtures("own_cache")

SUITE = """
import demo, pytest, six

def test_declared(benchmark):
    assert "site-packages" in demo.__file__
    benchmark.extra_info.update(bytes=5_000_000, label="first pass")
    benchmark.pedantic(sorted, [range(1000)], rounds=7)

def test_undeclared(benchmark):
    benchmark.pedantic(list, rounds=3)

def test_offline(benchmark):
    pytest.skip("no input")

def test_plain():
    assert False
"""


def but_for_memray(notes):
    """Windows has none, and says so."""
    return [note for note in notes if "memray" not in note]


def test_workloads_are_measured_on_the_installed_wheel(tmp_path, cli):
    package(tmp_path, toml='[dependency-groups]\ntest = ["six"]', files={"tests/test_it.py": SUITE})
    bench = cli("bench", "--format", "json", expect=0).one("bench")
    declared, undeclared = bench["measurements"]
    assert (declared["label"], declared["unit"], declared["samples"]) == ("first pass", "bytes", 7)
    assert declared["rate"] == 5_000_000 / declared["median"]
    assert undeclared["rate"] is None
    assert 1 <= bench["hardware"]["cores"] <= os.cpu_count()
    assert (bench["python"], bench["builder"]) == (platform.python_version(), "local")
    assert bench["wheel_sha256"] == sha256_of(tmp_path / ".wheelbench/wheels" / bench["wheel"])
    assert but_for_memray(bench["notes"]) == ["a workload was skipped: no input"]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("pytest.skip('no network')", "skipped", "no network"),
        ("benchmark(divmod, 1, None)", "failed", "test_it: TypeError: unsupported operand"),
        ("import os; os._exit(9)", "failed", "test_it: the suite exited with status 9"),
        ("(", "failed", "speed/test_it.py: SyntaxError"),
    ],
)
def test_a_suite_that_measures_nothing_never_passes(tmp_path, body, status, reason):
    suite = f"import pytest\ndef test_it(benchmark):\n    {body}"
    package(tmp_path, toml='[tool.wheelbench]\nbench = "speed"', files={"speed/test_it.py": suite})
    outcome = Project(tmp_path).bench().outcomes[-1]
    assert (outcome.status, outcome.reason[: len(reason)]) == (status, reason)


def test_a_crash_costs_only_its_own_workload_and_the_quick_set_is_the_default(tmp_path):
    suite = """
import os, pytest

@pytest.mark.parametrize("case", ["first", "crash", "last"])
def test_it(benchmark, case):
    print("output is no message")
    benchmark.pedantic(os.abort if case == "crash" else list)
    benchmark.extra_info.update(metric="bytes", value=benchmark.stats["rounds"] * 5000)
"""
    settings = '[tool.wheelbench]\nbench = "speed"\nbench-quick = ["last"]'
    settings += '\n[tool.pytest.ini_options]\naddopts = "--benchmark-skip -x"'
    package(tmp_path, toml=settings, files={"speed/test_it.py": suite})
    [quick] = Project(tmp_path).bench().outcomes[-1].measurements
    assert (quick.name, quick.metric, quick.median) == ("test_it[last]", "bytes", 5000)
    everything = Project(tmp_path, Options(all_workloads=True)).bench().outcomes[-1]
    assert [each.name for each in everything.measurements] == ["test_it[first]", "test_it[last]"]
    assert everything.status == "failed"
    assert everything.reason.startswith("test_it[crash]: the suite ")


def test_what_was_measured_before_the_time_limit_or_a_bad_figure_is_kept(tmp_path):
    suite = """
import time

def test_first(benchmark):
    benchmark.pedantic(list)

def test_bad(benchmark):
    benchmark.extra_info["value"] = "much"
    benchmark.pedantic(list)

def test_endless(benchmark):
    time.sleep(600)
"""
    package(tmp_path, toml='[tool.wheelbench]\nbench = "speed"', files={"speed/test_it.py": suite})
    brief = Project(tmp_path, Options(workloads=["test_first"])).bench().outcomes[-1]
    limit = 3 * brief.seconds + 2  # The machine's load sets the pace.
    outcome = Project(tmp_path, Options(timeout=limit)).bench().outcomes[-1]
    assert [each.name for each in outcome.measurements] == ["test_first"]
    assert outcome.status == "failed"
    assert "time limit" in outcome.reason
    assert "test_bad gives ['much']" in outcome.reason


def test_run_leaves_a_large_suite_to_bench_which_names_each_cause_once(tmp_path):
    suite = """
import pytest

@pytest.mark.parametrize("case", range(40))
def test_it(benchmark, case):
    __import__(f"absent_{min(case % 20, 6)}")
"""
    project = Project(package(tmp_path, files={"benchmarks/test_it.py": suite}))
    passed_over = project.run().outcomes[-1]
    assert passed_over.status == "skipped"
    assert passed_over.reason.startswith("benchmarks has 40 workloads, such as 'test_it[0]'. List")
    failed = project.bench().outcomes[-1]
    causes = failed.reason.split("; ")
    assert causes[0] == "test_it[0] and 1 more: ModuleNotFoundError: No module named 'absent_0'"
    assert causes[5:] == ["30 more failed, as the log shows"]
    assert "bench-requires" in failed.notes[0]


ASV_SUITE = """
import demo, six

class Sorting:
    params = [10, 20]
    repeat = 3
    warmup_time = 0

    def setup_cache(self):
        return list(range(100))

    def setup(self, numbers, size):
        if size == 20:
            raise NotImplementedError
        self.bytes, self.label = size * 8, b"its own data"

    def time_sort(self, numbers, size):
        sorted(numbers[:size])

def track_answer():
    assert "site-packages" in demo.__file__
    return 42

track_answer.unit = "answers"

def peakmem_block():
    b"x" * 80_000_000
"""


def test_an_asv_suite_works_unchanged_and_is_left_as_it_was(tmp_path):
    files = {"asv.conf.json": '{"matrix": {"six": []}}', "benchmarks/__init__.py": ""}
    package(tmp_path, files={**files, "benchmarks/suite.py": ASV_SUITE})
    outcome = Project(tmp_path).bench().outcomes[-1]
    sort, answer, memory = outcome.measurements
    assert (sort.name, sort.samples, sort.work) == ("suite.Sorting.time_sort(10)", 3, 80)
    assert (answer.median, answer.metric) == (42, "answers")
    assert (memory.metric, memory.median > 80e6) == ("bytes", True)
    assert len(but_for_memray(outcome.notes)) == 1
    assert sorted(os.listdir(tmp_path / "benchmarks")) == ["__init__.py", "suite.py"]  # noqa: PTH208


def test_without_a_network_our_input_is_unavailable_and_says_why():
    script = """
import inputs, workload
try:
    inputs.text("prose")
except workload.InputUnavailableError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2] / "bench",
        env={**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith("the text (sphinx==8.2.3) cannot be downloaded: ")
