"""A result or a plan as a JSON document."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wheelbench.errors import UsageError
from wheelbench.redaction import redact_all
from wheelbench.results import Outcome, Result
from wheelbench.schema import restore

if TYPE_CHECKING:
    from wheelbench.workspace.plan import Job

SCHEMA = 1
RESULT_FILE = "result.json"
COMPARISON_FILE = "comparison.json"
PLAN_FILE = "plan.json"
REPORT_FILE = "report.html"


@dataclass(frozen=True)
class StoredJob:
    """One job of a stored plan."""

    package: str
    target: str
    tested_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stored:
    """A document that was read back. Only a plan has `jobs`."""

    outcomes: tuple[Outcome, ...]
    jobs: tuple[StoredJob, ...] | None = None


def read_stored(file: Path) -> Stored:
    """Read what `--format json` printed."""
    return restore(Stored, read_document(file), file)


def read_document(file: Path) -> dict[str, Any]:
    """Read a JSON document of this schema."""
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}") from error
    if not isinstance(document, dict) or "schema" not in document:
        raise UsageError(f"{file} is not a result of wheelbench: it has no 'schema' key.")
    if document["schema"] != SCHEMA:
        found = document["schema"]
        raise UsageError(
            f"{file} has schema {found!r}, and this wheelbench reads {SCHEMA}. Upgrade it."
        )
    return document


def result_json(result: Result) -> str:
    """Return the outcomes, and the report's path if there is one."""
    return to_json({"outcomes": list(map(_outcome, result.outcomes)), "report": result.report})


def plan_content(jobs: Sequence["Job"], skipped: Sequence[Outcome]) -> dict[str, object]:
    """Return the jobs, and as outcomes the targets that no job can serve."""
    entries = [
        {
            "package": job.package.name,
            "target": str(job.target),
            "tested_on": list(map(str, job.tested_on)),
            "needs": job.needs,
        }
        for job in jobs
    ]
    return {"outcomes": list(map(_outcome, skipped)), "jobs": entries}


def to_json(content: Mapping[str, object]) -> str:
    """Return a versioned document. Paths become strings."""
    return json.dumps(redact_all({"schema": SCHEMA, **content}), indent=2, default=str) + "\n"


def _outcome(outcome: Outcome) -> dict[str, Any]:
    entry = dataclasses.asdict(outcome)
    entry["seconds"] = round(outcome.seconds, 3)
    if outcome.hardware:
        entry["hardware"]["name"] = outcome.hardware.name
    for fields, measurement in zip(entry["measurements"], outcome.measurements, strict=True):
        fields["rate"] = measurement.rate
    return entry
