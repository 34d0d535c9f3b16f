"""Keep track of child processes, and end them with all that they started."""

import contextlib
import subprocess
import threading
from collections.abc import Iterator
from typing import Any

import psutil

from wheelbench.process.group import Group

# Time for a child to clean up, as cibuildwheel does when it removes its container.
GRACE_SECONDS = 3.0


class Supervisor:
    """The children of one command, so that Ctrl-C on the main thread reaches every job."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._children: set[Group] = set()
        self._cancelled = False

    def check(self) -> None:
        """Raise KeyboardInterrupt if the command was cancelled."""
        if self._cancelled:
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def start(self, command: str | list[str], **options: Any) -> Iterator[Group]:
        """Start a child in a group of its own. The child does not outlive the block."""
        with self._lock:
            self.check()
            group = Group(command, **options)
            self._children.add(group)
        try:
            yield group
        finally:
            if group.child.poll() is None:
                end(group)
            with self._lock:
                self._children.discard(group)
        self.check()

    def cancel(self) -> None:
        """End every child, and refuse to start more."""
        with self._lock:
            self._cancelled = True
            children = list(self._children)
        end(*children)


def end(*groups: Group) -> None:
    """Interrupt the children, then kill whatever is left of their families."""
    # Descendants are listed first: once its parent is gone, one that left the group is lost.
    family: list[psutil.Process] = []
    for group in groups:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(group.child.pid)
            family += [parent, *parent.children(recursive=True)]
    for group in groups:
        if group.interrupt():
            with contextlib.suppress(subprocess.TimeoutExpired):
                group.child.wait(GRACE_SECONDS)
        group.kill()
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    for group in groups:
        group.child.wait()
