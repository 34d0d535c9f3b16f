import shutil
from pathlib import Path

import pytest

import samples
import targets
from targets import HOST, needs_old_x86
from wheelbench import Project

CPU = Path("/proc/cpuinfo")
pytestmark = [
    needs_old_x86,
    samples.needs_compiler,
    pytest.mark.skipif(not (CPU.exists() and "avx2" in CPU.read_text()), reason="no AVX2 here"),
]

KERNEL = """\
int cells[64];
int run(void) { for (int i = 0; i < 64; i++) cells[i] += i; return cells[42]; }
int has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }
"""
LOAD = "import ctypes\nlibrary = ctypes.CDLL(__path__[0] + '/kernel.so')\n"
CALL = "import demo; assert demo.library.run() == 42"


def kernel_wheel(tmp_path, flag, name="demo", **more):
    library = targets.compiled(tmp_path, ["cc"], KERNEL, "-O3", "-shared", "-fPIC", flag)
    files = {f"{name}/kernel.so": library, f"{name}/__init__.py": LOAD}
    return targets.draft(HOST, name, files, **more)


def old_cpu_outcome(cli, folder):
    return targets.outcome_of(cli, folder, HOST, step="old-cpu")


@pytest.fixture
def run_on(cli, tmp_path):
    def run(command, flag="-march=x86-64", settings="", files=None):
        options = {"test-command": command, "test-requires": ["pytest"] * ("pytest" in command)}
        folder = targets.project(tmp_path / "demo", options, settings, files=files)
        kernel_wheel(tmp_path, flag).write(folder / "dist")
        return old_cpu_outcome(cli, folder)

    return run


def test_a_portable_wheel_passes_and_the_run_is_named(run_on):
    outcome = run_on(f'python -c "{CALL}"')
    assert (outcome["status"], outcome["runner"]) == ("passed", "qemu-x86_64")
    assert outcome["reason"] == "on Nehalem: passed"


@pytest.mark.usefixtures("own_cache")
def test_a_slow_run_names_the_setting_that_shortens_it(tmp_path, monkeypatch):
    monkeypatch.setattr("wheelbench.testing.step._SLOW_SECONDS", 0)
    folder = targets.project(tmp_path / "demo", {"test-command": f'python -c "{CALL}"'})
    kernel_wheel(tmp_path, "-march=x86-64").write(folder / "dist")
    [_, outcome] = Project(folder).test(folder / "dist").outcomes
    assert "`old-cpu-command`" in outcome.notes[0]


CHILD = f"import subprocess as s, sys; s.check_output([sys.executable, '-c', {CALL!r}], env={{}})"
FORK = f"import os\nif os.fork():\n    raise SystemExit(bool(os.wait()[1]))\n{CALL}"


@pytest.mark.parametrize(
    ("flag", "command", "code"),
    [
        ("-mavx2", "pytest {project}/check.py", f"def test():\n    {CALL}"),
        ("-march=native", "python {project}/check.py 2> /dev/null || exit 1", CALL),
        ("-mavx2", "python {project}/check.py 2> /dev/null", CHILD),
        ("-mavx2", "python {project}/check.py 2> /dev/null", FORK),
    ],
    ids=["faulthandler", "shell", "subprocess", "fork"],
)
def test_a_wheel_for_a_new_cpu_fails_and_is_named(run_on, flag, command, code):
    outcome = run_on(command, flag, files={"check.py": code})
    assert outcome["status"] == "failed"
    assert outcome["reason"].startswith("illegal instruction on Nehalem, in demo/kernel.so: ")
    assert "-mavx2 or -march=native" in outcome["reason"]


def test_a_program_in_the_wheel_runs_on_the_old_cpu_too(cli, tmp_path):
    source = f"{KERNEL}int main(void) {{ return run() != 42; }}"
    program = targets.compiled(tmp_path, ["cc"], source, "-O3", "-mavx2")
    folder = targets.project(tmp_path / "demo", {"test-command": "tool"})
    wheel = targets.draft(HOST, files={"demo-1.0.data/scripts/tool": program})
    wheel.modes["demo-1.0.data/scripts/tool"] = 0o100755
    wheel.write(folder / "dist")
    assert "in bin/tool: the wheel needs" in old_cpu_outcome(cli, folder)["reason"]


def test_the_fault_of_a_dependency_is_not_laid_on_the_wheel(cli, tmp_path):
    other = kernel_wheel(tmp_path, "-mavx2", "other").write(tmp_path)
    command = 'python -c "import demo, other; other.library.run()"'
    options = {"test-command": command, "test-requires": [str(other)]}
    folder = targets.project(tmp_path / "demo", options)
    kernel_wheel(tmp_path, "-march=x86-64").write(folder / "dist")
    outcome = old_cpu_outcome(cli, folder)
    assert outcome["status"] == "skipped"
    assert "in other/kernel.so, which belongs to other and not to this wheel" in outcome["reason"]


def test_a_wrong_fallback_is_not_called_an_illegal_instruction(run_on):
    outcome = run_on('python -c "import demo; assert demo.library.has_avx2()"')
    assert outcome["status"] == "failed"
    assert "with no illegal instruction, and pass on qemu's newest CPU" in outcome["reason"]
    assert "AssertionError" in outcome["log_tail"]


def test_a_run_that_qemu_stops_early_is_skipped_and_fails_require_run(cli, tmp_path):
    native = "import sys; assert open(sys.executable, 'rb').read(2) != b'#!'"
    folder = targets.project(tmp_path / "demo", {"test-command": f'python -c "{native}; {CALL}"'})
    kernel_wheel(tmp_path, "-mavx2").write(folder / "dist")
    ran = cli(*targets.arguments(folder, HOST), "--require-run", expect=3)
    assert [each["status"] for each in ran.outcomes] == ["passed", "skipped"]
    assert "fail under qemu whatever its CPU" in ran.one("old-cpu")["reason"]


def test_failed_tests_are_not_repeated(run_on):
    outcome = run_on("false")
    assert (outcome["status"], outcome["reason"]) == ("skipped", "its tests failed")


def test_a_shorter_command_that_runs_no_test_fails(run_on):
    outcome = run_on("true", settings="old-cpu-command = 'python -m unittest || true'")
    assert outcome["status"] == "failed"
    assert "ran no test" in outcome["reason"]


def test_with_no_tests_the_import_is_repeated(cli, tmp_path):
    folder = targets.project(tmp_path / "demo", {})
    wheel = kernel_wheel(tmp_path, "-mavx2")
    wheel.files["demo/__init__.py"] += "library.run()"
    wheel.write(folder / "dist")
    assert "on Nehalem, in demo/kernel.so" in old_cpu_outcome(cli, folder)["reason"]


def test_the_shorter_command_takes_the_place_of_the_tests(run_on):
    outcome = run_on("true", "-mavx2", f"old-cpu-command = 'python -c \"{CALL}\"'")
    assert "illegal instruction on Nehalem" in outcome["reason"]


def test_a_broken_shorter_command_is_not_laid_on_the_cpu(run_on):
    outcome = run_on("true", settings="old-cpu-command = 'python missing.py'")
    assert outcome["status"] == "failed"
    assert "the CPU's age is not the cause" in outcome["reason"]


def test_a_command_that_starts_no_python_proves_nothing(run_on):
    outcome = run_on("true", "-mavx2")
    assert outcome["status"] == "skipped"
    assert outcome["reason"] == "the command started no program of the test environment"


def test_an_import_is_said_not_to_be_enough(run_on):
    assert "an import alone does not show" in run_on("", "-mavx2")["notes"][-1]


def test_the_cpu_can_be_chosen(run_on):
    outcome = run_on(f'python -c "{CALL}"', "-mavx2", "old-cpus.x86_64 = 'Haswell'")
    assert (outcome["reason"], outcome["notes"]) == ("on Haswell: passed", [])


@pytest.mark.parametrize(
    ("setting", "message"),
    [("x86_64 = 'Nehalm'", "qemu has no CPU 'Nehalm'"), ("amd64 = ''", "Did you mean 'x86_64'?")],
)
def test_a_mistyped_setting_is_refused(cli, tmp_path, setting, message):
    folder = targets.project(tmp_path, {"test-command": "python -V"}, f"old-cpus.{setting}")
    targets.draft(HOST).write(folder / "dist")
    assert message in cli(*targets.arguments(folder, HOST), expect=2).stderr


@pytest.mark.parametrize(
    ("wheel", "setting"), [(targets.Draft(), ""), (targets.draft(HOST), "old-cpus.x86_64 = ''")]
)
def test_a_pure_wheel_or_an_empty_setting_has_no_such_step(cli, tmp_path, wheel, setting):
    folder = targets.project(tmp_path, {"test-command": "python -V"}, setting)
    wheel.write(folder / "dist")
    ran = cli(*targets.arguments(folder, HOST), "--require-run", expect=0)
    assert [each["step"] for each in ran.outcomes] == ["test"]


def test_without_qemu_the_step_is_skipped(cli, tmp_path, monkeypatch):
    folder = targets.project(tmp_path / "demo", {"test-command": "python -V"})
    targets.draft(HOST).write(folder / "dist")
    (tmp_path / "git").symlink_to(shutil.which("git") or "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = cli(*targets.arguments(folder, HOST), expect=0).one("old-cpu")
    assert outcome["status"] == "skipped"
    assert outcome["reason"].startswith("qemu-x86_64 is not installed")
