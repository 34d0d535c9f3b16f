import os
import subprocess
import sys
from pathlib import Path

import pytest

from samples import package
from wheelbench import Project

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


def test_workloads_are_measured_on_the_installed_wheel(tmp_path, cli):
    package(tmp_path, toml='[dependency-groups]\ntest = ["six"]', files={"tests/test_it.py": SUITE})
    bench = cli("bench", "--format", "json", expect=0).one("bench")
    declared, undeclared = bench["measurements"]
    assert (declared["label"], declared["unit"], declared["samples"]) == ("first pass", "bytes", 7)
    assert declared["rate"] == 5_000_000 / declared["median"]
    assert undeclared["rate"] is None
    assert bench["hardware"]["cores"] == os.cpu_count()
    assert bench["notes"] == ["a workload was skipped: no input"]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("pytest.skip('no network')", "skipped", "no network"),
        ("benchmark(int, 'x')", "failed", "running the workloads exited with status 1"),
    ],
)
def test_a_suite_that_measures_nothing_never_passes(tmp_path, body, status, reason):
    suite = f"import pytest\ndef test_it(benchmark):\n    {body}"
    package(tmp_path, toml='[tool.wheelbench]\nbench = "speed"', files={"speed/test_it.py": suite})
    outcome = Project(tmp_path).bench().outcomes[-1]
    assert (outcome.status, outcome.reason) == (status, reason)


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
