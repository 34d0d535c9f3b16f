"""Arguments for the tests, the shell, streamed output, crashes, and the line that reproduces."""

import ctypes
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import samples
import targets
from samples import needs_sh
from targets import ARM, HOST, WINDOWS
from wheelbench.errors import StepError
from wheelbench.platforms.systems import LINUX, MACOS
from wheelbench.platforms.systems import WINDOWS as WINDOWS_OS
from wheelbench.process import hook_places
from wheelbench.testing.arguments import with_arguments
from wheelbench.testing.crash import fatal_signal

TESTS = {
    "tests/test_a.py": "def test_good(): print('a good one')\ndef test_bad(): assert 1 + 1 == 3\n",
    "tests/test_b.py": "def test_other(): pass\n",
}
UNDER_WINE = [pytest.param(WINDOWS, marks=targets.needs_wine)] * (HOST != WINDOWS)
EVERYWHERE = [HOST, pytest.param(ARM, marks=targets.needs_arm), *UNDER_WINE]
CRASHES = """\
#include <string.h>
__attribute__((noinline)) static int read_header(char* place) { return *(volatile char*)place; }
int parse(long place) { return read_header((char*)place) + 1; }
"""


def project(folder, target, options, files=None):
    targets.draft(target).write(folder / "dist")
    return targets.project(folder, options, files=files)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python check.py", "python check.py A"),
        ("cd x && pytest t 2>&1 | tee log", "cd x && pytest t 2>&1 A | tee log"),
        (
            "pip install pytest && python -m pytest; mypy",
            "pip install pytest && python -m pytest A; mypy",
        ),
        ("(cd t && pytest -k 'a && b')\n", "(cd t && pytest -k 'a && b' A)\n"),
        ("pytest t # all", "pytest t A # all"),
        ('pytest -m "not install or x" && echo', 'pytest -m "not install or x" A && echo'),
        ("pytest a && pytest b", "pytest a A && pytest b A"),
    ],
)
def test_arguments_go_to_the_command_that_runs_the_tests(command, expected):
    assert with_arguments(command, ["x"]) == expected.replace("A", "{argument0}")


def test_arguments_that_cannot_reach_the_tests_are_refused():
    with pytest.raises(StepError, match="within quotes"):
        with_arguments('bash -c "pytest tests"', ["-x"])


def test_the_crash_of_a_subprocess_is_no_crash_of_the_tests():
    crash, section = "Fatal Python error: Aborted\n", "=== FAILURES ===\n"
    assert [fatal_signal(1, text) for text in (section + crash, crash + section)] == ["", "SIGABRT"]


@needs_sh
def test_a_shell_leaves_out_what_would_install_system_packages(cli, tmp_path):
    project(tmp_path, HOST, {"before-test": "echo yum install x > ran"})
    options = "--builder", "cibuildwheel", "--wheels", tmp_path / "dist"
    cli("shell", tmp_path, *options, "--", "python", "-c", "pass", expect=0)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("target", [HOST, *UNDER_WINE])
def test_arguments_stay_words(cli, tmp_path, target):
    words = ["-k", "a and 'b'", '"c" & d', "{wheel}", "$HOME", "", "e f\\"]
    check = f"import sys\nassert sys.argv[1:] == {words!r}, sys.argv"
    project(tmp_path, target, {"test-command": "python {package}/check.py"}, {"check.py": check})
    outcome = targets.outcome_of(cli, tmp_path, target, "--no-old-cpu", "--", *words)
    assert outcome["status"] == "passed", outcome["log_tail"]


def test_a_failure_shows_its_assertion_and_ends_with_a_command_that_repeats_it(cli, tmp_path):
    samples.package(tmp_path / "the demo", files=TESTS)
    failed = cli("test", "the demo", "--verbose", "--", "-s", "-k", "good or bad", expect=1)
    assert "  | tests" in failed.stderr
    assert "a good one" in failed.stderr
    assert "assert (1 + 1) == 3" in failed.stdout
    if sys.platform != "win32":
        program, *arguments = shlex.split(failed.stdout.splitlines()[-1])
        assert program == "wheelbench"
        assert "1 failed, 1 passed, 1 deselected" in cli(*arguments, expect=1).stdout
    assert "1 passed " not in cli("test", "the demo", "--", "tests/test_b.py", expect=0).stderr


@pytest.mark.parametrize("target", EVERYWHERE)
def test_the_shell_runs_one_command_or_reads_a_pipe(cli, tmp_path, target):
    script = (
        "import demo, os, sys, sysconfig\nprint(sysconfig.get_platform(), os.environ['WORD'])\n"
    )
    options = {"test-sources": ["show.py"], "test-environment": "WORD=set"}
    project(tmp_path, target, options, {"show.py": f"{script}sys.exit(len(sys.argv))"})
    arguments = ["shell", "--wheels", "dist", "--target", target]
    one = cli(*arguments, "--", "python", "{package}/show.py", "a b", "c")
    if "conda-forge gave no" in one.stderr:
        pytest.skip(one.stderr)
    architecture = target.partition("-")[2].partition("_")[2]
    assert (one.code, one.stdout.partition("-")[2]) == (3, f"{architecture} set\n"), one.stderr
    if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("wine's cmd.exe loses lines that come from a pipe")
    piped = subprocess.run(
        [sys.executable, "-m", "wheelbench", *arguments],
        cwd=tmp_path,
        input="python show.py\npython show.py\nexit 7\n",
        capture_output=True,
        text=True,
        check=False,
    )
    assert (piped.returncode, piped.stdout.count(one.stdout)) == (7, 2), piped.stderr


def test_a_shell_is_for_one_package(cli, tmp_path):
    for name in "a", "b":
        samples.package(samples.monorepo(tmp_path) / "packages" / name, name)
    assert "--package one of a, b" in cli("shell", expect=2).stderr
    assert "no program 'absent'" in cli("shell", "--package", "a", "--", "absent", expect=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="native stacks are read on Linux")
@pytest.mark.parametrize("target", EVERYWHERE[:2])
def test_a_crash_names_its_signal_and_its_native_function(cli, tmp_path, target):
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-gnu.2.17"]
    compiler = ["cc"] if target == HOST else zig
    library = targets.compiled(tmp_path, compiler, CRASHES, "-shared", "-fPIC", "-O1", "-g")
    test = "import ctypes, demo\ndef test_it():\n"
    test += "    ctypes.CDLL(f'{demo.__path__[0]}/c.so').parse(8)\n"
    options = {"test-command": "pytest {package}/test_it.py", "test-requires": ["pytest"]}
    targets.project(tmp_path, options, files={"test_it.py": test})
    targets.draft(target, files={"demo/__init__.py": "", "demo/c.so": library}).write(
        tmp_path / "dist"
    )
    outcome = targets.outcome_of(cli, tmp_path, target)
    expected = "the tests crashed with SIGSEGV in read_header (demo/c.so), called from parse"
    assert outcome["reason"].startswith(expected), outcome
    assert 'test_it.py", line 3 in test_it' in outcome["log_tail"]
    assert "pluggy" not in outcome["log_tail"]


def test_outside_a_container_a_hook_gets_relative_folders_as_under_cibuildwheel():
    root = Path("/work").absolute()
    assert hook_places(root, root / "a/b", WINDOWS_OS) == {"project": ".", "package": "a\\b"}
    assert hook_places(root, root, MACOS) == {"project": ".", "package": "."}
    assert hook_places(root, root / "a", LINUX) == {"project": root, "package": root / "a"}


def test_a_mistyped_target_and_other_systems_fit_on_a_screen(cli, tmp_path):
    samples.package(tmp_path, native=True, toml='[tool.cibuildwheel]\nenable = ["all"]')
    assert len(cli("build", "--target", "x-y", expect=2).stderr) < 400
    planned = cli("plan", "--target", "pp311-macosx_*", expect=0)
    assert "pp311-macosx_arm64" in planned.stdout
    assert "Note" not in planned.stdout + planned.stderr
