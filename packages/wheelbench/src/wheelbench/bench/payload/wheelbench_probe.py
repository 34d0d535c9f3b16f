"""The part of a probe that every kind of suite shares. It runs on the target's Python.

A probe lists a suite's workloads, is told which to run, and goes through them in turn. At each it
sends `ready`, takes the samples that it is asked for, and sends `ended`. A message is a JSON line.
"""

from __future__ import annotations

import contextlib
import gc
import inspect
import json
import numbers
import os
import random
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

Clock = Callable[[], float]
# Calls a workload so many times, and returns how far the clock advanced during the calls.
Run = Callable[[int, Clock], float]

# No process has this id. The instruction counters watch for the call that asks about it.
_MARK = 0x7762_6E63
_ballast: list[bytes] = []


class Channel:
    """The pipes to the harness, moved to where a workload's own output cannot get into them."""

    def __init__(self) -> None:
        self._orders = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        os.environ.pop("QEMU_PLUGIN", None)  # A child would overwrite this process's counts.
        # Small objects are laid out by what came before them, which address randomization misses.
        layout = random.Random(os.environ.get("PYTHONHASHSEED"))
        _ballast.extend(bytes(layout.randrange(1024)) for _ in range(layout.randrange(2000)))

    def send(self, **message: object) -> None:
        """Send a message."""
        self._answers.write(json.dumps(message, default=_plain).encode() + b"\n")
        self._answers.flush()

    def receive(self) -> dict[str, Any]:
        """Wait for an order. There is nothing left to do once the harness has hung up."""
        line = self._orders.readline()
        if not line:
            leave()
        order: dict[str, Any] = json.loads(line)
        return order

    def serve(self, run: Run, *, batched: bool, declared: dict[str, Any]) -> bool:
        """Take samples until told to finish. Return whether the suite's tool is to measure too.

        A workload is `batched` unless something untimed has to happen before each call.
        """
        self.send(ready=True, batched=batched, declared=declared)
        while "loops" in (order := self.receive()):
            if order["count"]:
                gc.collect()
                gc.disable()
            own, everyone, started = time.thread_time(), _cpu_time(), time.perf_counter()
            seconds = run(order["loops"], _mark if order["count"] else time.perf_counter)
            wall, own = time.perf_counter() - started, time.thread_time() - own
            self.send(seconds=seconds, wall=wall, own=own, others=_cpu_time() - everyone - own)
            if order["count"]:
                gc.enable()
        return bool(order["measure"])


def leave() -> NoReturn:
    """Exit without Python's own shutdown, which would take as long as the samples did."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def repeated(call: Callable[..., object], args: Iterable[Any], kwargs: dict[str, Any]) -> Run:
    """Return the run of a workload that needs nothing between its calls."""

    def run(loops: int, clock: Clock) -> float:
        turns = range(loops)
        started = clock()
        for _ in turns:
            call(*args, **kwargs)
        return clock() - started

    return run


def places(functions: Iterable[Any]) -> list[tuple[str, int]]:
    """Return the file and the line where each function is written."""
    codes = (getattr(inspect.unwrap(function), "__code__", None) for function in functions)
    return [(code.co_filename, code.co_firstlineno) for code in codes if code]


def outline(value: object, depth: int = 0) -> object:
    """Return what is the same about a parameter in every process and every checkout."""
    if isinstance(value, (list, tuple)) and depth < 8:
        return [outline(each, depth + 1) for each in value]
    if isinstance(value, dict) and depth < 8:
        return outline(list(value.items()), depth + 1)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isabs(value)):  # noqa: PTH117
        return os.path.basename(value)  # noqa: PTH119
    if isinstance(value, (str, bytes, int, float, range)):
        return value if isinstance(value, str) else repr(value)
    return getattr(value, "__qualname__", type(value).__name__)


def _mark() -> float:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.getpgid(_MARK)
    return 0.0


def _cpu_time() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _plain(value: object) -> object:
    return float(value) if isinstance(value, numbers.Real) else repr(value)
