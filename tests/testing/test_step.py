import pytest

from samples import needs_compiler, needs_sh, package
from wheelbench import Project

pytestmark = pytest.mark.usefixtures("own_cache")

# The source of `demo` is first on sys.path, twice over, and differs from the wheel.
SHADOWING = {
    "hook.py": "files['demo/__init__.py'] = b'NAME = \"wheel\"'",
    "demo/__init__.py": "NAME = 'source'",
    "pytest.ini": "[pytest]\npythonpath = src",
    "tests/__init__.py": "",
    "tests/test_it.py": "import demo\ndef test_it():\n    assert demo.NAME == 'wheel'",
}


def outcome_of(folder):
    return next(each for each in Project(folder).test().outcomes if each.step == "test")


@pytest.mark.parametrize(
    "table", ["", 'test-requires = ["pytest"]\ntest-command = "pytest {project}/tests"']
)
def test_tests_import_the_wheel_and_never_the_source(tmp_path, table):
    project = package(
        tmp_path / "my project", toml=f"[tool.cibuildwheel]\n{table}", files=SHADOWING
    )
    outcome = outcome_of(project)
    assert (outcome.status, outcome.reason, outcome.runner) == ("passed", "1 passed", "native")
    assert "1 passed" in outcome.log.read_text(encoding="utf-8")


def test_a_failing_test_fails_the_step_with_its_output(tmp_path):
    outcome = outcome_of(
        package(tmp_path, files={"tests/test_it.py": "def test_it(): assert 1 > 2"})
    )
    assert (outcome.status, outcome.reason) == ("failed", "pytest exited with status 1: 1 failed")
    assert "assert 1 > 2" in outcome.log_tail
    assert outcome.notes[0].endswith("then ran pytest on tests/")


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("", "pytest exited with status 5: no tests ran"),
        (
            'test-command = "python -m unittest || exit 0"',
            "the test command ran no test: unittest ran 0",
        ),
    ],
)
def test_a_step_in_which_no_test_ran_fails(tmp_path, table, reason):
    files = {"tests/checks.py": "def test_it(): pass"}
    outcome = outcome_of(package(tmp_path, toml=f"[tool.cibuildwheel]\n{table}", files=files))
    assert (outcome.status, outcome.reason) == ("failed", reason)


@needs_compiler
def test_with_no_tests_every_extension_is_imported(tmp_path):
    outcome = outcome_of(package(tmp_path, native=True))
    assert (outcome.status, outcome.notes[0]) == (
        "passed",
        "no test-command and no tests/: imported 1 extension",
    )


@needs_compiler
def test_an_extension_that_does_not_load_fails(tmp_path):
    outcome = outcome_of(package(tmp_path, native=True, files={"src/demo/_other.c": "int unused;"}))
    assert outcome.status == "failed"
    assert "PyInit__other" in outcome.log_tail


@needs_sh
def test_the_projects_test_options_are_obeyed(tmp_path):
    table = """
optional-dependencies.more = ["six"]
[dependency-groups]
checks = ["iniconfig"]
[tool.cibuildwheel]
environment = { FIRST = "a" }
test-environment = { SECOND = "${FIRST}b" }
before-test = "touch $VIRTUAL_ENV/prepared"
test-sources = ["checks"]
test-extras = ["more"]
test-groups = ["checks"]
test-command = "python checks/run.py"
"""
    check = """
import os, sys, six, iniconfig, importlib.util
assert os.environ["SECOND"] == "ab" and os.listdir() == ["checks"]
assert os.path.exists(sys.prefix + "/prepared")
assert not importlib.util.find_spec("wheelbench")
"""
    outcome = outcome_of(package(tmp_path, toml=table, files={"checks/run.py": check}))
    assert outcome.status == "passed", outcome.log_tail


@pytest.mark.parametrize("missing", ["demo_impl", "space.impl"])
def test_the_source_tree_does_not_supply_what_the_wheel_left_out(tmp_path, missing):
    files = {
        "src/demo/api.py": f"import {missing}",
        "src/space/shipped.py": "",
        f"{missing.replace('.', '/')}.py": "",
        "tests/__init__.py": "",
        "tests/test_it.py": "def test_it():\n    import demo.api",
    }
    outcome = outcome_of(package(tmp_path, files=files))
    assert outcome.status == "failed"
    assert f"No module named '{missing}'" in outcome.log.read_text(encoding="utf-8")


def test_a_wheel_may_print_and_may_load_its_users_modules_by_name(tmp_path):
    files = {
        "src/demo/__init__.py": "print('no line end', end='')\ndef load(n): return __import__(n)",
        "plugin.py": "",
        "tests/test_it.py": "import demo\ndef test_it():\n    assert demo.load('plugin')",
    }
    file = package(tmp_path, files=files) / "pyproject.toml"
    file.write_text(file.read_text(), encoding="utf-8-sig")
    assert outcome_of(tmp_path).reason == "1 passed"
