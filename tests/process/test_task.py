import sys
import threading

import psutil

from wheelbench.process import Task
from wheelbench.storage import copy_into

LEAVES_A_SERVER = """\
import subprocess, sys
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
"""


def test_a_server_lasts_as_long_as_the_step_that_left_it(tmp_path):
    with Task(tmp_path / "log", 60) as task:
        server = psutil.Process(int(task.capture("it", [sys.executable, "-c", LEAVES_A_SERVER])))
        task.run("the next command", [sys.executable, "-c", ""])
        assert server.is_running()
    _, alive = psutil.wait_procs([server], timeout=5)
    assert not alive or server.status() == psutil.STATUS_ZOMBIE


def test_a_file_is_replaced_while_another_job_reads_it(tmp_path):
    source = tmp_path / "demo.tar.gz"
    source.write_bytes(b"one")
    copy = copy_into(source, tmp_path / "out")
    with copy.open("rb") as reader:
        copy_into(source, copy.parent)
        source.write_bytes(b"two")
        threading.Timer(0.2, reader.close).start()
        copy_into(source, copy.parent)
    assert [path.read_bytes() for path in copy.parent.iterdir()] == [b"two"]
