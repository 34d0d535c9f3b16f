"""Run by a Windows Python under wine: start the command that a JSON file describes."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

TOKENS = re.compile(r'"[^"]*"?|\^.|&&|\|\||[()]')
TAKES_THE_REST = re.compile(r"\s*(if|for)\s", re.IGNORECASE)
CHANGES_THE_SHELL = re.compile(r"\s*(cd|chdir|pushd|popd|set|path)\b(?![-.])", re.IGNORECASE)


def split(line: str) -> list[list[str]]:
    """Return the alternatives between `||`, each as its commands between `&&`."""
    alternatives: list[list[str]] = [[]]
    start = depth = 0
    for token in TOKENS.finditer(line):
        depth = max(0, depth + (token[0] == "(") - (token[0] == ")"))
        if token[0] in ("&&", "||") and not depth and not TAKES_THE_REST.match(line, start):
            alternatives[-1].append(line[start : token.start()].lstrip())
            start = token.end()
            if token[0] == "||":
                alternatives.append([])
    alternatives[-1].append(line[start:].lstrip())
    return alternatives


def run_line(line: str, replayed: list[str]) -> int:
    """wine 8's cmd.exe goes on after `failure &&`, which would turn a failed test into a pass."""
    for commands in split(line):
        for command in commands:
            status = subprocess.call("& ".join([*replayed, command]), shell=True)
            if status:
                break
            if CHANGES_THE_SHELL.match(command):
                replayed.append(command)
        else:
            return 0
    return status


def run_shell() -> int:
    """wine 8's cmd.exe loses lines that come from a pipe, so each gets a shell of its own."""
    if sys.stdin.isatty():
        return subprocess.call(["cmd", "/d"])
    status = 0
    replayed: list[str] = []
    for line in filter(None, map(str.strip, sys.stdin.buffer.read().decode().splitlines())):
        if leaving := re.fullmatch(r"exit(?: +/b)?(?: +(\d+))?", line, re.IGNORECASE):
            return int(leaving[1] or status)
        status = run_line(line, replayed)
    return status


def run_program(name: str, *arguments: str) -> int:
    """Windows would look beside this Python before it looks on PATH."""
    program = shutil.which(name)
    return subprocess.call([program or name, *arguments], shell=not program)


def main(order_file: str) -> int:
    """Return an exit status that survives the way back, which keeps only its lowest byte."""
    order = json.loads(Path(order_file).read_text(encoding="ascii"))
    os.environ.pop("TMPDIR", None)
    for name, value in order["variables"].items():
        os.environ[name] = value.replace("%PATH%", os.environ["PATH"])
    command = order["command"]
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too.
    if isinstance(command, str):
        status = run_line(command, [])
    else:
        status = run_program(*command) if command else run_shell()
    if 0 <= status < 255:
        return status
    # An access violation, 0xC0000005, would otherwise read as pytest's 5: "no tests".
    print(f"The exit status on Windows was 0x{status & 0xFFFFFFFF:08X}.")
    return 255


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
