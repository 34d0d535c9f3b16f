"""Keep track of child processes, and end them with all that they started."""

import contextlib
import subprocess
import threading
from collections.abc import Iterator
from typing import Any

import psutil

from wheelbench.platforms.host import signal_group

# Time for a child to clean up, as cibuildwheel does when it removes its container.
GRACE_SECONDS = 3.0


class Supervisor:
    """The children of one command, so that Ctrl-C on the main thread reaches every job."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._children: set[subprocess.Popen[bytes]] = set()
        self._cancelled = False

    def check(self) -> None:
        """Raise KeyboardInterrupt if the command was cancelled."""
        if self._cancelled:
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def start(self, command: str | list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """Start a child in a group of its own. It does not outlive the block."""
        with self._lock:
            self.check()
            child = subprocess.Popen(command, start_new_session=True, **options)
            self._children.add(child)
        try:
            yield child
        finally:
            if child.poll() is None:
                end(child)
            with self._lock:
                self._children.discard(child)
        self.check()

    def cancel(self) -> None:
        """End every child, and refuse to start more."""
        with self._lock:
            self._cancelled = True
            children = list(self._children)
        end(*children)


def end(*children: subprocess.Popen[bytes]) -> None:
    """Interrupt the children, then kill whatever is left of their families."""
    # Descendants are listed first: once its parent is gone, one that left the group is lost.
    family: list[psutil.Process] = []
    for child in children:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(child.pid)
            family += [parent, *parent.children(recursive=True)]
    for child in children:
        if signal_group(child.pid, "SIGINT"):
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_SECONDS)
        signal_group(child.pid, "SIGKILL")
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    for child in children:
        child.wait()
