"""A result as a JSON document."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wheelbench.results import Outcome, Result

if TYPE_CHECKING:
    from wheelbench.workspace.plan import Job

SCHEMA = 1


def result_json(result: Result) -> str:
    """Return the outcomes, and the report's path if there is one."""
    return to_json({"outcomes": list(map(_outcome, result.outcomes)), "report": result.report})


def plan_json(jobs: Sequence["Job"]) -> str:
    """Return the jobs. No step has run, so there are no outcomes."""
    entries = [
        {
            "package": job.package.name,
            "target": str(job.target),
            "tested_on": list(map(str, job.tested_on)),
            "needs": job.needs,
        }
        for job in jobs
    ]
    return to_json({"outcomes": [], "jobs": entries})


def to_json(content: Mapping[str, object]) -> str:
    """Return a versioned document. Paths become strings."""
    return json.dumps({"schema": SCHEMA, **content}, indent=2, default=str) + "\n"


def _outcome(outcome: Outcome) -> dict[str, Any]:
    entry = dataclasses.asdict(outcome)
    entry["seconds"] = round(outcome.seconds, 3)
    for fields, measurement in zip(entry["measurements"], outcome.measurements, strict=True):
        fields["rate"] = measurement.rate
    return entry
