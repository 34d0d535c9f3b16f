"""Read what pytest-benchmark wrote."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from wheelbench.errors import StepError
from wheelbench.results import Hardware, Measurement

# pytest-benchmark skips every other test with this reason.
_NOT_A_BENCHMARK = "Skipping non-benchmark"


@dataclass(frozen=True)
class Readings:
    """The measurements of one run, and the machine that took them."""

    measurements: tuple[Measurement, ...]
    hardware: Hardware


def read_readings(path: Path) -> Readings | None:
    """Read a `--benchmark-json` file. It is left empty, or holds no entry, if nothing ran."""
    document = json.loads(path.read_bytes() or "{}") if path.exists() else {}
    if not document.get("benchmarks"):
        return None
    machine = document["machine_info"]
    hardware = Hardware(
        system=machine["system"],
        architecture=machine["machine"],
        cpu=machine["cpu"].get("brand_raw") or machine["processor"] or "unknown CPU",
        cores=machine["cpu"]["count"],
    )
    return Readings(tuple(map(_measurement, document["benchmarks"])), hardware)


def skip_reasons(path: Path) -> list[str]:
    """Return each distinct reason for a skipped workload in a JUnit XML file."""
    reasons = (
        element.text if element.get("message") == "collection skipped" else element.get("message")
        for element in ElementTree.parse(path).iter("skipped")
    )
    return list(dict.fromkeys(r for r in reasons if r and not r.startswith(_NOT_A_BENCHMARK)))


def _measurement(entry: dict[str, Any]) -> Measurement:
    declared, statistics = entry["extra_info"], entry["stats"]
    unit = str(declared.get("unit", "bytes"))
    work = declared.get("work", declared.get("bytes"))
    if work is not None and not (type(work) in (int, float) and 0 < work < math.inf):
        raise StepError(f"{entry['fullname']} declares its work as {work!r}, not a positive number")
    return Measurement(
        name=str(declared.get("name", entry["name"])),
        median=statistics["median"],
        minimum=statistics["min"],
        iqr=statistics["iqr"],
        samples=statistics["rounds"],
        label=str(declared.get("label", "")),
        work=work,
        unit=unit if work else "",
    )
