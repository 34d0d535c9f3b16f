import subprocess
import sys

import pytest

import wheelbench
from samples import package


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["biuld"], "Did you mean 'build'?"),
        (["build", "--pakage", "demo"], "Did you mean '--package'?"),
        (["build", "--package", "dmeo"], "Did you mean 'demo'?"),
        (["plan", "--format", "jsno"], "Did you mean 'json'?"),
        (["build", "--jobs", "0"], "--jobs must be 1 or more"),
        (["build", "nowhere"], "nowhere is not a folder"),
        (["build", "src"], "has no pyproject.toml"),
        (["build", "--out", "pyproject.toml"], "cannot be the output folder"),
        (["build", "--out", "."], "is a project's own folder"),
    ],
)
def test_bad_usage_exits_2_and_says_what_was_meant(tmp_path, cli, arguments, message):
    package(tmp_path)
    ran = cli(*arguments, expect=2)
    assert message in ran.stderr
    assert ran.stdout == ""


def test_help_loads_no_library():
    script = """
import sys
before = set(sys.modules)
from wheelbench.cli import main
try:
    main(["--help"])
except SystemExit:
    loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
    print(sorted(loaded - sys.stdlib_module_names), file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stderr.strip() == "['wheelbench']"


def test_every_public_name_loads():
    assert [getattr(wheelbench, name).__name__ for name in wheelbench.__all__] == wheelbench.__all__
