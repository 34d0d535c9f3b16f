"""Print a comparison with peers, and keep it where `wheelbench report` shows it."""

import json
import platform
from collections.abc import Sequence
from pathlib import Path

import cpuinfo

FOLDER = Path(__file__).resolve().parents[2] / ".wheelbench" / "peers"


def announce(
    name: str, title: str, method: str, headings: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    """Print a Markdown table, and write it as `.wheelbench/peers/NAME.json`."""
    cpu = cpuinfo.get_cpu_info().get("brand_raw", platform.machine())
    method = f"{method} {cpu}; {platform.system()}; Python {platform.python_version()}."
    print(f"\n{title}\n{method}\n")
    for row in headings, ["---"] * len(headings), *rows:
        print(f"| {' | '.join(row)} |", flush=True)
    document = {"schema": 1, "title": title, "method": method, "headings": headings, "rows": rows}
    FOLDER.mkdir(parents=True, exist_ok=True)
    scratch = FOLDER / f"{name}.part"
    scratch.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    scratch.replace(FOLDER / f"{name}.json")
