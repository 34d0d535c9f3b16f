"""Install the two sides of a comparison, and visit workloads in a new process of each."""

import contextlib
import functools
import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from wheelbench.bench.probe import Ended, Probe, Ready, start_probe
from wheelbench.bench.suite import Suite
from wheelbench.process import Task, query
from wheelbench.target import Target
from wheelbench.target.environment import Environment, Siblings
from wheelbench.target.installation import install_wheels
from wheelbench.target.runner import create_environment

T = TypeVar("T")
U = TypeVar("U")
# Starts a probe of a suite on one side, with more environment variables.
Starter = Callable[[Suite, Mapping[str, str]], contextlib.AbstractContextManager[Probe]]


@dataclass(frozen=True)
class Side:
    """The wheels to install, each with its extras, and the siblings that they may need."""

    wheels: Mapping[Path, Sequence[str]]
    siblings: Siblings


def install_sides(
    task: Task,
    target: Target,
    sides: Sequence[Side],
    requirements: Sequence[str],
    root: Path,
    python: Path | None = None,
) -> list[Environment]:
    """Give each side an environment. Their paths are equally long."""
    environments = []
    for side in sides:
        with task.elsewhere():
            environments.append(create_environment(task, target, side.siblings, python=python))
    at_once(
        lambda n: install_wheels(environments[n], sides[n].wheels, requirements, root),
        range(len(sides)),
    )
    return environments


def starter_of(environment: Environment) -> Starter:
    """Return what starts probes in an environment."""
    return functools.partial(start_probe, environment, wrapper=_without_randomization())


@functools.cache
def _without_randomization() -> list[str]:
    """Return a wrapper that gives two processes the same addresses, if this system allows it.

    On a Zen 5, the places of Python's libraries alone change a process's speed by a fifth.
    """
    wrapper = ["setarch", platform.machine(), "--addr-no-randomize"]
    return wrapper if query([*wrapper, "true"]) is not None else []


def at_once(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Do the same for both sides at the same time. This is for work that nobody times."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))


def visit(
    environment: Environment,
    suite: Suite,
    keys: Sequence[str],
    variables: Mapping[str, str],
    action: Callable[[str, Probe, Ready], T | Ended],
) -> dict[str, T | Ended]:
    """Open each workload for an action. After a crash, the rest go on in a new process."""
    found: dict[str, T | Ended] = {}
    while waiting := [key for key in keys if key not in found]:
        with start_probe(environment, suite, variables) as probe:
            listed = probe.listing().workloads
            found |= {key: Ended("failed", "it is gone") for key in waiting if key not in listed}
            probe.choose(waiting := [key for key in waiting if key in listed])
            for key in (key for key in waiting if probe.is_alive):
                probe.begin_opening()
                ready = probe.opened()
                found[key] = ready if isinstance(ready, Ended) else action(key, probe, ready)
                if not isinstance(found[key], Ended):
                    probe.finish()
    return found
