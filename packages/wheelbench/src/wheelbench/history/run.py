"""One result file of asv's version 2: the measurements of one wheel at one commit on one machine.

Its key `wheelbench` holds the whole outcome, which asv passes over.
"""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelbench.errors import UsageError
from wheelbench.results import Commit, Hardware, Measurement, Outcome
from wheelbench.results.metrics import metric_named
from wheelbench.schema import restore
from wheelbench.storage import file_words

FORMAT = 1
LIST_FILE = "benchmarks.json"
MACHINE_FILE = "machine.json"
_STATISTICS = ("ci_99_a", "ci_99_b", "q_25", "q_75", "number", "repeat")
_COLUMNS = ["result", "params", "version", "started_at", *(f"stats_{e}" for e in _STATISTICS)]
# asv's pages put names into their markup as they are.
_LOOKALIKES = str.maketrans({"<": "‹", ">": "›", "&": "＆", '"': "”", "'": "’"})


@dataclass(frozen=True, kw_only=True)
class BenchRun:
    """The measurements of a bench outcome, and all that says where they belong."""

    package: str
    target: str
    commit: Commit
    hardware: Hardware
    started: float
    measurements: tuple[Measurement, ...]
    selection: tuple[str, ...] = ()
    new_reference: str = ""
    builder: str | None = None
    runner: str | None = None
    python: str | None = None
    wheel: str | None = None
    wheel_sha256: str | None = None
    wheel_size: int | None = None

    @property
    def parameters(self) -> dict[str, str]:
        """What must be equal for two runs to lie on one line of a graph."""
        python, _, platform = self.target.partition("-")
        return {
            "machine": self.hardware.name,
            "python": python + (" musl" if platform.startswith("musl") else ""),
            "builder": self.builder or "unknown",
            "tree": "dirty" if self.commit.dirty else "clean",
        }


def run_of(outcome: Outcome) -> BenchRun | None:
    """Return what is to be kept of an outcome, if it measured anything at a known commit."""
    if not (outcome.measurements and outcome.commit and outcome.hardware and outcome.started):
        return None
    return BenchRun(**{e.name: getattr(outcome, e.name) for e in dataclasses.fields(BenchRun)})


def key_of(package: str, measurement: Measurement) -> str:
    """Return asv's name for a series, which also serves as a file name and in a URL."""
    words = "_".join(file_words(measurement.name, measurement.name))
    return f"{_file_word(package)}.{metric_named(measurement.metric).kind}.{words}"


def files_for(runs: list[BenchRun], listed: Mapping[str, Any]) -> dict[str, str]:
    """Return the files that add runs to a history, each after those that it needs."""
    files = {name: text for run in runs for name, text in _result_files(run).items()}
    return {LIST_FILE: _listing_with(listed, runs), **files}


def _result_files(run: BenchRun) -> dict[str, str]:
    """Return a run's files. The result's name comes from its content, so none is overwritten."""
    results = {
        key_of(run.package, each): [[each.median], [], each.version, int(run.started * 1000)]
        + [[figure] for figure in _statistics(each)]
        for each in run.measurements
    }
    document = {
        "version": 2,
        "commit_hash": run.commit.hash,
        "date": run.commit.date * 1000,
        "env_name": run.target,
        "python": run.python,
        "params": {key: as_markup(value) for key, value in run.parameters.items()},
        "requirements": {},
        "env_vars": {},
        "result_columns": _COLUMNS,
        "results": results,
        "wheelbench": {"format": FORMAT, **dataclasses.asdict(run)},
    }
    hardware, text = run.hardware, json.dumps(document) + "\n"
    machine = {
        "version": 1,
        "machine": hardware.name,
        "os": as_markup(hardware.system),
        "arch": as_markup(hardware.architecture),
        "cpu": as_markup(hardware.cpu),
        "num_cpu": str(hardware.cores),
    }
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return {
        f"{hardware.name}/{MACHINE_FILE}": json.dumps(machine, indent=2) + "\n",
        f"{hardware.name}/{_file_word(run.commit.hash[:8])}-{digest}.json": text,
    }


def _listing_with(listed: Mapping[str, Any], runs: list[BenchRun]) -> str:
    """Return asv's list of benchmarks, with those of the runs added or brought up to date."""
    listed = {**listed, "version": 2}
    for run in sorted(runs, key=lambda each: each.started):
        for each in run.measurements:
            key, kind = key_of(run.package, each), metric_named(each.metric).kind
            shown = f"{each.name}: {each.metric if kind == 'instructions' else kind}"
            listed[key] = {
                "name": key,
                "pretty_name": as_markup(shown),
                "code": as_markup(each.label),
                "type": "time" if kind == "time" else "track",
                "unit": as_markup(each.metric),
                "params": [],
                "param_names": [],
                "version": each.version,
            }
    return json.dumps(listed, indent=2, sort_keys=True) + "\n"


def parse_json(content: bytes, file: Path) -> dict[str, Any]:
    """Read any file of a history."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}") from error
    if not (isinstance(document, dict) and isinstance(document.get("results", {}), dict)):
        raise UsageError(f"{file} is not a file of asv's results.")
    return document


def read_run(document: Mapping[str, Any], file: Path) -> BenchRun | None:
    """Return the run in a result file, or None if wheelbench did not write it."""
    stored = document.get("wheelbench")
    if stored is None:
        return None
    found = stored.get("format") if isinstance(stored, dict) else None
    if found != FORMAT:
        raise UsageError(
            f"{file} has format {found!r}, and this wheelbench reads {FORMAT}. Upgrade it."
        )
    return restore(BenchRun, stored, file)


def as_markup(text: str) -> str:
    """Return text that shows the same whether it is taken as text or as HTML."""
    return "".join(filter(str.isprintable, text.translate(_LOOKALIKES)))


def _file_word(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)


def _statistics(measurement: Measurement) -> list[float]:
    """Return those of `_STATISTICS`, as for normal noise. asv weighs a point by its interval."""
    median, samples = measurement.median, max(measurement.samples, 1)
    margin, half = 2.39 * measurement.iqr / math.sqrt(samples), measurement.iqr / 2
    return [median - margin, median + margin, median - half, median + half, 1, samples]
