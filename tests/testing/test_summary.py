"""The output is that of real runs of pytest and unittest."""

import os
import subprocess
import sys

import pytest

from samples import write
from wheelbench.process import Task
from wheelbench.testing.summary import NoTestError, judged_summary

INNER = """\
import pytest, subprocess, sys
def test_it():
    subprocess.run([sys.executable, "-m", "pytest", {!r}])
    {}
"""
CASE = "import unittest\nclass A(unittest.TestCase):\n"
SKIPPED_CLASS = """\
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest
    def test_b(self): pass
"""
FILES = {
    "pytest.ini": "",
    "good.py": f"{CASE}    def test_a(self): pass\n",
    "empty.py": "",
    "broken.py": "1 / 0",
    "skips.py": f"{CASE}    def test_a(self): self.skipTest('no')\n",
    "mixed.py": f"{CASE}    def test_a(self): pass\n{SKIPPED_CLASS}",
    "outer_skips.py": INNER.format("good.py", "pytest.skip()"),
    "outer_passes.py": INNER.format("empty.py", "pass"),
}


@pytest.fixture
def summary(tmp_path):
    def run(*commands):
        variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        with Task(tmp_path / "log", 60) as task:
            for command in commands:
                done = subprocess.run(
                    [sys.executable, "-m", *command.split()],
                    cwd=write(tmp_path, FILES),
                    env=variables,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    check=False,
                )
                task.write(done.stdout.decode() + "more than a log's tail\n" * 1000)
            return judged_summary("it", task.output(0))

    return run


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("pytest empty.py", "no tests ran"),
        ("pytest -q --color=yes skips.py", "1 skipped"),
        ("pytest --color=yes good.py -k other", "1 deselected"),
        ("pytest -qq skips.py", "all were skipped"),
        ("pytest -q broken.py", "1 error"),
        ("pytest --collect-only good.py", "1 test collected"),
        ("pytest -s outer_skips.py", "1 skipped"),
        ("unittest empty", "unittest ran 0"),
        ("unittest -v skips", r"unittest ran \d \(skipped=1\)"),
    ],
)
def test_a_run_with_no_test_is_refused(summary, command, counts):
    with pytest.raises(NoTestError, match=f"^it ran no test: {counts}$"):
        summary(command)


@pytest.mark.parametrize(
    ("commands", "counts"),
    [
        (["pytest -q good.py", "pytest skips.py", "unittest empty"], "1 passed"),
        (["pytest -q -rP outer_passes.py"], "1 passed"),
        (["unittest mixed"], "unittest ran 1 (skipped=1)"),
        (["unittest -v mixed"], "unittest ran 1 (skipped=1)"),
        (["pytest -qq good.py", "unittest empty"], ""),
        (["empty"], ""),
    ],
)
def test_one_test_is_enough_and_so_is_silence(summary, commands, counts):
    assert summary(*commands) == counts
