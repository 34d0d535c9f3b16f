import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

import targets
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.target import Target, host_target
from wheelbench.target.conda import conda_interpreter
from wheelbench.target.interpreter import native_python

OTHER = Target.parse(f"cp3{14 if sys.version_info.minor == 12 else 12}-{host_target().platform}")
needs_conda = pytest.mark.skipif(not find_spec("rattler"), reason="the zig extra is not installed")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux programs")


@pytest.fixture
def task(tmp_path):
    with Task(tmp_path / "log", 900) as task:
        yield task


def from_conda(find, task, target):
    try:
        return find(task, target)
    except UnavailableError as error:
        if "conda-forge gave no" in str(error):
            pytest.skip(str(error))
        raise


@needs_conda
@on_linux
def test_a_missing_python_comes_from_conda_forge_and_ties_no_wheel_to_it(task, monkeypatch):
    monkeypatch.setenv("PATH", str(task.scratch))
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(task.scratch))
    python = from_conda(native_python, task, OTHER)
    code = "import sysconfig as s; print(s.get_python_version(), *s.get_config_vars('CC', "
    code += "'CFLAGS', 'LDSHARED'))"
    version, *flags = subprocess.check_output([python, "-c", code], text=True).split()
    assert version == OTHER.version
    assert "-shared" in flags
    assert [flag for flag in flags if flag.startswith(("-B", "-L", "-Wl,-rpath", "-isys"))] == []


def test_a_python_that_cannot_be_had_names_its_command(task):
    with pytest.raises(UnavailableError, match=r"`uv python install graalpy-3\.9`"):
        native_python(task, Target.parse(f"gp39_1-{host_target().platform}"))


def configured(folder, target, python, command="python -V"):
    setting = f"old-cpus.{host_target().architecture} = ''\npythons.'{target}' = '{python}'"
    return targets.project(folder, {"test-command": command}, setting)


@on_linux
@targets.needs_arm
def test_a_configured_python_is_the_one_that_runs(cli, task, tmp_path):
    python = from_conda(conda_interpreter, task, Target.parse(targets.ARM))
    command = "python -c \"import os; assert os.uname().machine == 'aarch64'\""
    relative = os.path.relpath(python, tmp_path / "demo")
    folder = configured(tmp_path / "demo", "*_aarch64", relative, command)
    targets.draft(targets.ARM).write(folder / "dist")
    outcome = targets.outcome_of(cli, folder, targets.ARM)
    assert (outcome["status"], outcome["runner"]) == ("passed", "qemu-aarch64")
    assert outcome["notes"] == [f"tested with {folder / relative}"]


@on_linux
@pytest.mark.parametrize(
    ("target", "python", "status", "reason"),
    [
        (OTHER, sys.executable, "failed", f"but it is {host_target().version}"),
        ("cp312-musllinux_x86_64", sys.executable, "failed", "but it is a program for manylinux"),
        (OTHER, "nowhere/python", "skipped", "which is not a file"),
    ],
    ids=["version", "libc", "absent"],
)
def test_a_wrong_python_does_not_pass_for_the_target(cli, tmp_path, target, python, status, reason):
    folder = configured(tmp_path, target, python)
    targets.Draft().write(folder / "dist")
    outcome = targets.outcome_of(cli, folder, target)
    assert outcome["status"] == status
    assert reason in outcome["reason"]


@on_linux
def test_a_mistyped_glob_is_refused(cli, tmp_path):
    folder = configured(tmp_path, "cp312-muslinux_x86_64", "python")
    targets.Draft().write(folder / "dist")
    ran = cli(*targets.arguments(folder, targets.HOST), expect=2)
    assert "Did you mean 'cp312-musllinux_x86_64'?" in ran.stderr
