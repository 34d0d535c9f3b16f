"""Run a wine command with pipes for its streams: Windows's Python cannot start on wine's files."""

import contextlib
import os
import select
import subprocess
import sys
import threading
from typing import IO

# wine's services start again with each server, so the server stays between a job's commands.
LINGER_SECONDS = 60


def feed(pipe: IO[bytes]) -> None:
    """Copy this process's input."""
    with contextlib.suppress(OSError), pipe:
        while data := os.read(0, 1 << 16):
            pipe.write(data)
            pipe.flush()


def main(server: str, *command: str) -> int:
    """Copy the output until the command ends. Its services keep the pipe open for longer."""
    quiet = subprocess.DEVNULL
    subprocess.run([server, f"-p{LINGER_SECONDS}"], stdin=quiet, stderr=quiet, check=False)
    if all(map(os.isatty, range(3))):  # wine makes a console of a terminal.
        os.execv(command[0], command)
    output = os.pipe()
    errors = output if os.path.sameopenfile(1, 2) else os.pipe()
    streams = {errors[0]: sys.stderr.buffer, output[0]: sys.stdout.buffer}
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output[1], stderr=errors[1])
    threading.Thread(target=feed, args=[child.stdin], daemon=True).start()
    while True:
        ended = child.poll() is not None
        for pipe in select.select(list(streams), [], [], 0 if ended else 0.05)[0]:
            # One read empties the pipe, so a child that was left behind cannot keep this going.
            streams[pipe].write(os.read(pipe, 1 << 20).replace(b"\r\n", b"\n"))
            streams[pipe].flush()
        if ended:
            return child.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
