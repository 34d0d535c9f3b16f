"""Run by a Windows Python under wine: start the command that a JSON file describes."""

import json
import os
import subprocess
import sys
from pathlib import Path


def main(order_file: str) -> int:
    """Return an exit status that survives the way back, which keeps only its lowest byte."""
    order = json.loads(Path(order_file).read_text(encoding="ascii"))
    os.environ.pop("TMPDIR", None)
    for name, value in order["variables"].items():
        os.environ[name] = value.replace("%PATH%", os.environ["PATH"])
    command = order["command"]
    status = subprocess.call(command, shell=isinstance(command, str))
    if 0 <= status < 255:
        return status
    # An access violation, 0xC0000005, would otherwise read as pytest's 5: "no tests".
    print(f"The exit status on Windows was 0x{status & 0xFFFFFFFF:08X}.")
    return 255


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
