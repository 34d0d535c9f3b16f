"""Exchange lines of JSON with a child process."""

import contextlib
import json
import subprocess
from collections.abc import Callable
from typing import Any

from wheelbench.process.supervisor import GRACE_SECONDS


class Conversation:
    """A child whose standard input and output are pipes. `ended` says why it is gone."""

    def __init__(self, child: subprocess.Popen[bytes], ended: Callable[[], Exception]) -> None:
        assert child.stdin
        assert child.stdout
        self._child, self._orders, self._answers = child, child.stdin, child.stdout
        self.pid, self._ended = child.pid, ended

    def send(self, **message: object) -> None:
        """Send a message. If the child is gone, the next `receive` says so."""
        with contextlib.suppress(OSError):
            self._orders.write(json.dumps(message).encode() + b"\n")
            self._orders.flush()

    def receive(self) -> dict[str, Any]:
        """Wait for the next message."""
        line = self._answers.readline()
        if not line.endswith(b"\n"):
            raise self._ended()
        message: dict[str, Any] = json.loads(line)
        return message

    def close(self) -> None:
        """End the child's input, and give it a moment to leave by itself."""
        with contextlib.suppress(OSError):
            self._orders.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(GRACE_SECONDS)
        self._answers.close()
