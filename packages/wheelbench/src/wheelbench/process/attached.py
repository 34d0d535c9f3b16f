"""Run a program for the user, on this process's own streams."""

import contextlib
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelbench.process.supervisor import GRACE_SECONDS


def run_attached(command: Sequence[str | Path], cwd: Path, variables: Mapping[str, str]) -> int:
    """Return its status as a shell would. At a terminal, Ctrl-C is the program's to handle."""
    at_terminal = bool(sys.stdin and sys.stdin.isatty())
    usual = signal.signal(signal.SIGINT, lambda *_: None) if at_terminal else None
    try:
        with subprocess.Popen(command, cwd=cwd, env=variables) as child:
            try:
                status = child.wait()
            except KeyboardInterrupt:
                child.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(GRACE_SECONDS)
                child.kill()
                raise
    finally:
        if usual is not None:
            signal.signal(signal.SIGINT, usual)
    return 128 - status if status < 0 else status
