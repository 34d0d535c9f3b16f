"""Start a program: with the target's runner if it was built for the target, and else as it is."""

import os
import subprocess
import sys
from pathlib import Path

_MAGIC = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")


def is_for_target(program: Path, scratch: Path) -> bool:
    """Whether this build linked the program. Its tools, in `env`, are this machine's."""
    if not program.is_file() or not program.is_relative_to(scratch):
        return False
    with program.open("rb") as file:
        return file.read(4).startswith(_MAGIC) and not program.is_relative_to(scratch / "env")


def main(scratch: str, settings: str, *command: str) -> int:
    """This script is run by the harness's Python, whose module `running` sets the runner up."""
    program = Path(command[0]).resolve()
    if is_for_target(program, Path(scratch)):
        runner = [sys.executable, "-I", "-m", "wheelbench.build.zig.running", settings]
        return subprocess.call([*runner, os.fspath(program), *command[1:]])
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
