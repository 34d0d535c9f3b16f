"""Jobs that are shared out among forks. Each test needs a process that has no threads."""

import os
import random
import subprocess
import sys

import pytest

from forge import Draft
from verify.native import elf
from verify.samples import LINUX, LINUX_SO

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def run(script, *arguments):
    command = [sys.executable, "-W", "error", "-c", script, *arguments]
    return subprocess.check_output(command, text=True, timeout=120).splitlines()


@pytest.mark.parametrize(("in_fork", "by_parent"), [("pass", False), ("os._exit(9)", True)])
def test_every_job_is_done_once_even_if_a_fork_dies(in_fork, by_parent):
    script = f"""
import os, time, psutil
from wheelbench.platforms.forks import shared_out
parent = os.getpid()
def work(job):
    if os.getpid() != parent: {in_fork}
    return os.getpid(), bytes(200_000)
with shared_out(work, list(range(20)), 1) as results:
    while not psutil.Process().children()[0].status() == "zombie": time.sleep(0.01)
    found = list(results)
print(sorted(job for job, _ in found), psutil.Process().children())
print({{pid == parent for _, (pid, _) in found}})
"""
    assert run(script) == [f"{list(range(20))} []", str({by_parent})]


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core needs no fork")
def test_forks_and_threads_find_the_same(tmp_path):
    for number in range(8):
        files = {"demo/noise": random.Random(number).randbytes(1 << 20), "demo/a.py": "import gone"}
        files[LINUX_SO] = elf(imports=["here", "gone"], exports=["PyInit__fast", "here"])
        path = Draft(version=f"1.{number}", tag=LINUX, files=files).write(tmp_path)
        if number % 2:
            path.write_bytes(path.read_bytes()[:-30])
    script = """
import os, sys, threading, pathlib
from wheelbench.verify import verify_paths
forks = []
os.register_at_fork(before=lambda: forks.append(1))
for _ in range(2):
    print([each.findings for each in verify_paths([pathlib.Path(sys.argv[1])])])
    print(bool(forks))
    forks.clear()
    threading.Thread(target=threading.Event().wait, daemon=True).start()
"""
    forked, has_forked, threaded, has_forked_again = run(script, tmp_path)
    assert (has_forked, has_forked_again, forked) == ("True", "False", threaded)
    assert forked.count("needs gone, which") == forked.count("archive-unreadable") == 4
