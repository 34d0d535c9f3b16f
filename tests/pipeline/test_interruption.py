import signal
import subprocess
import sys
import time

import psutil
import pytest

from samples import needs_sh, package, write

# A backend that has begun to write its wheel, and whose own child ignores signals.
HANG = """
import pathlib, subprocess, sys, time
stubborn = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(120)"
child = subprocess.Popen([sys.executable, "-c", stubborn], start_new_session=True)
pathlib.Path({marker!r} + ".new").write_text(str(child.pid))
pathlib.Path({marker!r} + ".new").replace({marker!r})
time.sleep(120)
"""


@pytest.fixture
def hanging(tmp_path):
    marker = tmp_path / "pid"
    return package(tmp_path / "p", files={"hook.py": HANG.format(marker=str(marker))}), marker


def has_ended(marker):
    try:
        return psutil.wait_procs([psutil.Process(int(marker.read_text()))], timeout=0)[0] or (
            psutil.Process(int(marker.read_text())).status() == psutil.STATUS_ZOMBIE
        )
    except psutil.NoSuchProcess:
        return True


@needs_sh
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_every_child_and_leaves_no_wheel(hanging, own_cache, number):
    project, marker = hanging
    earlier = write(project / ".wheelbench", {"result.json": "green", "report.html": "green"})
    # A shell's background job, as CI may be, starts with SIGINT ignored.
    with subprocess.Popen(
        [sys.executable, "-m", "wheelbench", "run", project],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while not marker.exists() and command.poll() is None:
            time.sleep(0.05)
        command.send_signal(number)
        stderr = command.communicate(timeout=60)[1]
    assert (command.returncode, stderr.splitlines()[-1]) == (130, "wheelbench: interrupted")
    assert has_ended(marker)
    assert not [*earlier.glob("*.json"), *earlier.glob("*.html")]
    assert not [*project.rglob("*.whl"), *project.rglob("*.part"), *own_cache.glob("builds/*")]


def test_the_time_limit_ends_every_child_and_fails_the_step(hanging, cli):
    project, marker = hanging
    build = cli("build", project, "--timeout", 10, "--format", "json", expect=1).one("build")
    assert "building the wheel passed the step's time limit of 10 s" in build["reason"]
    assert has_ended(marker)
    assert not list(project.rglob("*.whl"))
