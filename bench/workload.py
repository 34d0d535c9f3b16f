"""What a workload is. Each is written once, and knows nothing of the tool that times it."""

import functools
import hashlib
import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class InputUnavailableError(Exception):
    """A workload's input cannot be had on this machine, so the workload is skipped."""


@dataclass(frozen=True)
class Trial:
    """A call that is ready to be timed, and the work that it does.

    `reset` runs before each call, untimed, and returns the call's argument.
    """

    call: Callable[[Any], Any]
    reset: Callable[[], Any] = lambda: None
    work: int | None = None
    unit: str = "bytes"


@dataclass(frozen=True)
class Workload:
    """Something to measure. `label` says in a word or two which state the figure describes.

    The figure is the time of the trial's call, or for another `metric` what the call returns.
    `inputs` holds the hashes of the files that it reads.
    """

    name: str
    label: str
    prepare: functools.partial[Trial]
    inputs: tuple[str, ...] = ()
    metric: str = "seconds"

    @functools.cached_property
    def version(self) -> str:
        """A hash of the inputs, the arguments, and the source of each function that it names."""
        reached: dict[Any, str] = {}
        waiting = [self.prepare.func]
        while waiting:
            function = inspect.unwrap(waiting.pop())
            if _is_of_a_suite(function) and function not in reached:
                source = reached[function] = inspect.getsource(function)
                waiting += [
                    each for name, each in function.__globals__.items() if f"{name}(" in source
                ]
        parts = sorted(reached.values()), self.prepare.args, self.prepare.keywords, self.inputs
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _is_of_a_suite(function: object) -> bool:
    """A change to the code that is measured must not start a new series."""
    return inspect.isfunction(function) and not function.__module__.startswith("spoke_")


def workloads_of(name: str) -> list[Workload]:
    """Return those of `NAME_workloads.py`, or none if a package that they measure is missing."""
    try:
        return importlib.import_module(f"{name}_workloads").WORKLOADS
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("spoke_") or "." in str(error.name):
            raise
        return []
