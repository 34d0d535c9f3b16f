"""Run a wine command with pipes for its streams: Windows's Python cannot start on wine's files."""

import os
import select
import subprocess
import sys

# wine's services start again with each server, so the server stays between a job's commands.
LINGER_SECONDS = 60


def main(server: str, *command: str) -> int:
    """Copy the output until the command ends. Its services keep the pipe open for longer."""
    subprocess.run([server, f"-p{LINGER_SECONDS}"], stderr=subprocess.DEVNULL, check=False)
    output, sink = os.pipe()
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sink, stderr=sink)
    if child.stdin:
        child.stdin.close()
    while True:
        ended = child.poll() is not None
        if select.select([output], [], [], 0 if ended else 0.05)[0]:
            # One read empties the pipe, so a child that was left behind cannot keep this going.
            sys.stdout.buffer.write(os.read(output, 1 << 20).replace(b"\r\n", b"\n"))
            sys.stdout.buffer.flush()
        if ended:
            return child.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
