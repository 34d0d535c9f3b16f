"""Profiles, and their files, which are in speedscope's format."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from wheelbench.redaction import redact_all
from wheelbench.results.metrics import INSTRUCTIONS
from wheelbench.storage import write_text

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


class Frame(NamedTuple):
    """A function, and its file."""

    function: str
    where: str


# From the outermost function to the running one.
Stack = tuple[Frame, ...]


class Profile(defaultdict[Stack, float]):
    """The cost of each stack."""

    def __init__(self, costs: Mapping[Stack, float] | None = None) -> None:
        super().__init__(float, costs or {})


def own_costs(profile: Profile) -> defaultdict[Frame, float]:
    """Return each function's cost without that of the functions that it calls."""
    costs: defaultdict[Frame, float] = defaultdict(float)
    for stack, cost in profile.items():
        costs[stack[-1]] += cost
    return costs


def write_profiles(path: Path, name: str, metric: str, base: Profile, head: Profile) -> None:
    """Write both sides to one file."""
    frames = dict.fromkeys(frame for side in (base, head) for stack in side for frame in stack)
    numbers = {frame: number for number, frame in enumerate(frames)}
    profiles = [
        {
            "type": "sampled",
            "name": f"{title}: {name}",
            "unit": "none" if metric == INSTRUCTIONS.name else metric,
            "startValue": 0,
            "endValue": sum(side.values()),
            "samples": [[numbers[frame] for frame in stack] for stack in sorted(side)],
            "weights": [side[stack] for stack in sorted(side)],
        }
        for title, side in (("BASE", base), ("HEAD", head))
    ]
    document = {
        "$schema": _SCHEMA,
        "name": name,
        "exporter": "wheelbench",
        "activeProfileIndex": 1,
        "shared": {"frames": [{"name": each.function, "file": each.where} for each in frames]},
        "profiles": profiles,
    }
    write_text(path, json.dumps(redact_all(document)) + "\n")


def read_profiles(path: Path) -> tuple[Profile, Profile] | None:
    """Return BASE's and HEAD's, or None if the file is gone or is not such a one."""
    try:
        document = json.loads(path.read_bytes())
        frames = [Frame(str(e["name"]), str(e["file"])) for e in document["shared"]["frames"]]
        base, head = Profile(), Profile()
        for profile, side in zip((base, head), document["profiles"], strict=True):
            for stack, weight in zip(side["samples"], side["weights"], strict=True):
                profile[tuple(frames[number] for number in stack)] += weight
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return base, head
