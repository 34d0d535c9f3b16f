"""What a workload is. Each is written once, and knows nothing of the tool that times it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class InputUnavailableError(Exception):
    """A workload's input cannot be had on this machine, so the workload is skipped."""


@dataclass(frozen=True)
class Trial:
    """A call that is ready to be timed, and the work that it does.

    `reset` runs before each sample, untimed, and returns the call's argument.
    """

    call: Callable[[Any], object]
    reset: Callable[[], Any]
    work: int
    unit: str = "bytes"


@dataclass(frozen=True)
class Workload:
    """Something to measure. `label` says in a word or two which state the figure describes."""

    name: str
    label: str
    prepare: Callable[[], Trial]
