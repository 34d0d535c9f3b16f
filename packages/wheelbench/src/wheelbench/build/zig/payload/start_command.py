"""Run by the target's Python: start the command that a JSON file describes."""

import json
import os
import subprocess
import sys
from pathlib import Path


def main(order_file: str) -> None:
    """Leave the command's output, errors and status in files beside the order."""
    order, folder = json.loads(Path(order_file).read_bytes()), Path(order_file).parent
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(order["python_path"])}
    name = "PATH" if os.name == "nt" else "LD_LIBRARY_PATH"
    variables[name] = os.pathsep.join(filter(None, [*order["libraries"], variables.get(name)]))
    command = [word or sys.executable for word in order["start"]] + order["arguments"]
    with (folder / "stdout").open("wb") as output, (folder / "stderr").open("wb") as errors:
        status = subprocess.call(command, stdout=output, stderr=errors, env=variables)
    (folder / "status").write_text(str(status), encoding="ascii")


if __name__ == "__main__":
    main(sys.argv[1])
