import json
import signal
import uuid
from pathlib import Path

import samples
import targets
from targets import WINDOWS, needs_wine
from verify.native import pe
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.target.runner import create_environment

pytestmark = needs_wine

TESTS = """\
import os, platform, shutil, subprocess, sys, tempfile
from pathlib import Path

def test_it_is_windows():
    import ctypes, markupsafe._speedups, rpds, sqlite3, ssl
    assert rpds.HashTrieSet([1]) == {1}  # Rust asks Windows for a seed
    assert (platform.system(), platform.machine()) == ("Windows", "AMD64")
    assert Path(tempfile.gettempdir()).drive

def test_options():
    assert os.environ["COLOUR"] == "deep blue"
    assert "C:\\\\extra" in os.environ["PATH"].split(";")
    assert Path(os.environ["MARK"]).read_text() == "win32"
    assert Path(shutil.copy2("data/in.txt", "out.txt")).read_text() == "copied"

def test_sibling():
    import idna
    assert idna.__version__ == "1.0"

def test_children():
    for python in sys.executable, "python":
        line = f'"{python}" -c "import demo; print(demo.__version__)"'
        assert subprocess.check_output(line, shell=True) == b"1.0\\r\\n"
"""
SPIN = """\
import subprocess, sys
if len(sys.argv) == 2:
    child = [sys.executable, *sys.argv, "child"]
    subprocess.Popen(child, creationflags=subprocess.DETACHED_PROCESS)
else:
    open(sys.argv[1], "w").close()
while True: pass
"""


def spinning(folder, monkeypatch):
    options = {"test-command": "python {project}/spin.py {project}/started"}
    targets.project(folder, options, files={"spin.py": SPIN})
    targets.draft(WINDOWS).write(folder / "dist")
    mark = f"MARK_{uuid.uuid4().hex}".upper()
    monkeypatch.setenv(mark, "1")
    return mark


def test_real_tests_run_under_wine(cli, tmp_path, monkeypatch):
    root = samples.monorepo(tmp_path / "my prøject")
    scratch = tmp_path / "tëmp folder"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("MARK", str(tmp_path / "mark"))
    options = {
        "before-test": "python {package}/before.py && pip install --no-index idna",
        "test-command": "pytest checks",
        "test-requires": ["pytest", "markupsafe", "rpds-py"],
        "test-sources": ["checks", "data"],
        "test-environment": "COLOUR='deep blue' PATH=\"C:\\\\extra;$PATH\"",
    }
    before = "import os, sys; open(os.environ['MARK'], 'w').write(sys.platform)"
    targets.project(root / "packages/demo", options, files={"before.py": before})
    # PyPI has a newer package of this name.
    samples.package(root / "packages/idna", "idna")
    samples.write(root, {"checks/test_it.py": TESTS, "data/in.txt": "copied"})
    targets.draft(WINDOWS, metadata=["Requires-Dist: idna"]).write(root / "dist")
    targets.Draft("idna").write(root / "dist")
    outcome = targets.outcome_of(cli, root, WINDOWS, "--package", "demo")
    assert outcome["status"] == "passed", outcome["log_tail"]
    assert (outcome["runner"], outcome["reason"]) == ("wine", "4 passed")
    assert list(scratch.glob("w*")) == []


def test_wine_gets_no_tmpdir_and_leaves_no_folder(own_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Task(tmp_path / "log", 900) as task:
        environment = create_environment(task, Target.parse(WINDOWS), Siblings(frozenset(), {}, ()))
        code = "import os; print(os.environ.get('TMPDIR'))"
        assert environment.run_python("Python", ["-c", code]).split() == ["None"]
        folders = [Path("/tmp", file.read_text()) for file in task.scratch.glob("wine/wineserver")]
        assert all(folder.is_dir() for folder in folders)
    assert not any(folder.exists() for folder in folders)


def test_parallel_jobs_each_get_their_own_verdict(cli, tmp_path):
    root = samples.monorepo(tmp_path / "root")
    crash = "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    state = "import os; assert os.environ['A'] == 'b && c' and os.path.isdir('src')"
    commands = {
        "sound": f'absent || cd {{package}} && set "A=b && c"&& python -c "{state}" || absent',
        "nested": "(absent && python -V)",
        "first": 'python -c "exit(256)" && python -c pass',
    }
    for name, command in commands.items():
        targets.project(root / "packages" / name, {"test-command": command}, name=name)
    # The lowest byte of this status is pytest's for "no tests".
    targets.project(root / "packages/crash", {}, name="crash", files={"tests/test_it.py": crash})
    for name in (*commands, "crash"):
        targets.draft(WINDOWS, name).write(root / "dist")
    ran = cli(*targets.arguments(root, WINDOWS), "--jobs", "3", expect=1)
    statuses = {each["package"]: each["status"] for each in ran.outcomes}
    assert statuses == dict.fromkeys([*commands, "crash"], "failed") | {
        "sound": "passed",
        "nested": "skipped",
    }
    assert "0xC0000005" in ran.one("test", "crash")["log_tail"]


def test_a_dll_that_only_wine_or_conda_forge_has_fails(cli, tmp_path):
    def needing(*names):
        return pe(imports={name: ["f"] for name in names})

    files = {
        "demo/bad.dll": needing("MSVCP140.dll", "vcomp140.dll", "zlib.dll", "libssl-3-x64.dll"),
        "demo/good.dll": needing("kernel32.dll", "VCRUNTIME140_1.dll", "python3.dll", "msvcrt.dll"),
        "demo/served.dll": needing("concrt140.dll", "msvcp140_1.dll"),
        "demo/concrt140.dll": needing(),
    }
    root = samples.monorepo(tmp_path)
    targets.project(root / "packages/demo", {})
    targets.project(root / "packages/runtime", {}, name="runtime")
    targets.draft(WINDOWS, files=files, metadata=["Requires-Dist: runtime"]).write(root / "dist")
    targets.draft(WINDOWS, "runtime", {"runtime/msvcp140_1.dll": needing()}).write(root / "dist")
    outcome = targets.outcome_of(cli, root, WINDOWS, "--package", "demo")
    assert outcome["status"] == "failed"
    assert [(each["code"], each["message"].partition(",")[0]) for each in outcome["findings"]] == [
        ("import-missing-dll", f"demo/bad.dll needs {name}.dll")
        for name in ("libssl-3-x64", "msvcp140", "vcomp140", "zlib")
    ]


def test_ctrl_c_ends_its_own_wine_and_no_other(own_cache, tmp_path, monkeypatch):
    other_mark = spinning(tmp_path / "other", monkeypatch)
    with targets.start(tmp_path / "other", WINDOWS) as other:
        try:
            monkeypatch.delenv(other_mark)
            mark = spinning(tmp_path / "demo", monkeypatch)
            with targets.start(tmp_path / "demo", WINDOWS) as harness:
                targets.wait_for(tmp_path / "other/started", other)
                targets.wait_for(tmp_path / "demo/started", harness)
                harness.send_signal(signal.SIGINT)
            assert harness.returncode == 130
            assert targets.processes_with(mark) == []
            assert any("child" in line for line in targets.processes_with(other_mark))
        finally:
            other.terminate()
    assert targets.processes_with(other_mark) == []


def test_the_time_limit_ends_wine(own_cache, tmp_path, monkeypatch):
    mark = spinning(tmp_path, monkeypatch)
    with targets.start(tmp_path, WINDOWS, "--timeout", "10") as harness:
        [outcome] = json.loads(harness.communicate()[0])["outcomes"]
    assert "time limit of 10 s" in outcome["reason"]
    assert targets.processes_with(mark) == []
