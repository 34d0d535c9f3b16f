import signal
import sys
import uuid

import pytest

import samples
import targets
from targets import ARM, needs_arm

ZIG = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-none", "-nostdlib", "-O2"]
EXIT_7 = 'void _start(void) { __asm__("mov x0, #7; mov x8, #93; svc #0"); }'
TESTS = """\
import os, platform, subprocess, sys, venv
from pathlib import Path

def machine(*command):
    return subprocess.check_output(command, env={}, text=True).strip()

def test_it_is_arm():
    import markupsafe._speedups, ssl
    assert platform.machine() == "aarch64"

def test_options():
    assert os.environ["COLOUR"] == "deep blue"
    assert Path(os.environ["MARK"]).read_text() == "aarch64"
    assert Path("data/in.txt").read_text() == "copied"

def test_sibling():
    import idna
    assert idna.__version__ == "1.0"

def test_children():
    code = "import os; print(os.uname().machine)"
    assert machine(sys.executable, "-c", code) == "aarch64"
    venv.create("inner", symlinks=True)
    assert machine("inner/bin/python", "-c", code) == "aarch64"
    assert subprocess.call(["tool"]) == 7
"""


@needs_arm
def test_real_tests_run_on_aarch64(cli, tmp_path, monkeypatch):
    root = samples.monorepo(tmp_path / "my prøject")
    scratch = tmp_path / "tëmp folder"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("MARK", str(tmp_path / "mark"))
    options = {
        "before-test": "python {package}/before.py",
        "test-command": "pytest checks",
        "test-requires": ["pytest", "markupsafe"],
        "test-sources": ["checks", "data"],
        "test-environment": "COLOUR='deep blue'",
    }
    before = "import os; open(os.environ['MARK'], 'w').write(os.uname().machine)"
    short = "old-cpu-command = 'python -c \"import demo\"'"
    targets.project(root / "packages/demo", options, short, files={"before.py": before})
    # PyPI has a newer package of this name.
    samples.package(root / "packages/idna", "idna")
    samples.write(root, {"checks/test_it.py": TESTS, "data/in.txt": "copied"})
    tool = {"demo-1.0.data/scripts/tool": targets.compiled(tmp_path, ZIG, EXIT_7, "-static")}
    wheel = targets.draft(ARM, files=tool, metadata=["Requires-Dist: idna"])
    wheel.modes["demo-1.0.data/scripts/tool"] = 0o100755
    wheel.write(root / "dist")
    targets.Draft("idna").write(root / "dist")
    outcome = targets.outcome_of(cli, root, ARM, "--package", "demo")
    assert outcome["status"] == "passed", outcome["log_tail"]
    assert outcome["runner"] == "qemu-aarch64"
    assert outcome["reason"] == "4 passed"


@needs_arm
def test_an_instruction_of_a_later_arm_fails_on_the_old_cpu(cli, tmp_path):
    source = "int n; int run(void) { return __atomic_add_fetch(&n, 1, __ATOMIC_SEQ_CST); }"
    library = targets.compiled(tmp_path, ZIG, source, "-shared", "-fPIC", "-mcpu=neoverse_n1")
    call = "import ctypes, demo; assert ctypes.CDLL(demo.__path__[0] + '/lse.so').run() == 1"
    folder = targets.project(tmp_path / "demo", {"test-command": f'python -c "{call}"'})
    targets.draft(ARM, files={"demo/lse.so": library}).write(folder / "dist")
    outcome = targets.outcome_of(cli, folder, ARM, step="old-cpu")
    assert outcome["status"] == "failed"
    assert outcome["reason"].startswith("illegal instruction on cortex-a53, in demo/lse.so: ")


@needs_arm
def test_a_sibling_with_no_wheel_is_not_taken_from_the_index(cli, tmp_path):
    root = samples.monorepo(tmp_path / "root")
    targets.project(root / "packages/demo", {"test-command": "true", "test-requires": ["anyio>=4"]})
    samples.package(root / "packages/idna", "idna")
    targets.draft(ARM).write(root / "dist")
    outcome = targets.outcome_of(cli, root, ARM, "--package", "demo")
    assert outcome["status"] == "failed"
    assert "idna<0.dev0" in outcome["log_tail"]


@needs_arm
def test_ctrl_c_ends_emulated_processes(own_cache, tmp_path, monkeypatch):
    spin = "import os, sys\nif not os.fork():\n    os.setsid()\n"
    spin += "    open(sys.argv[1], 'w')\nwhile True: pass"
    mark = f"MARK_{uuid.uuid4().hex}"
    options = {"test-command": "python {project}/spin.py {project}/started"}
    options["test-environment"] = f"{mark}=1"
    folder = targets.project(tmp_path / "demo", options, files={"spin.py": spin})
    targets.draft(ARM).write(folder / "dist")
    with targets.start(folder, ARM) as harness:
        targets.wait_for(folder / "started", harness)
        assert len(targets.processes_with(mark)) >= 2
        harness.send_signal(signal.SIGINT)
    assert harness.returncode == 130
    assert targets.processes_with(mark) == []


@needs_arm
@pytest.mark.parametrize(
    ("target", "package"), [(ARM, "qemu-user"), (targets.WINDOWS, "wine")], ids=["qemu", "wine"]
)
def test_a_missing_emulator_skips_with_its_command(cli, tmp_path, monkeypatch, target, package):
    folder = targets.project(tmp_path / "demo", {"test-command": "true"})
    targets.draft(target).write(folder / "dist")
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = cli(*targets.arguments(folder, target), expect=3).one("test")
    assert outcome["status"] == "skipped"
    assert f"install {package}" in outcome["reason"]
    cli(*targets.arguments(folder, target), "--require-run", expect=3)
