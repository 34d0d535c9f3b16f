"""The part of a probe that every kind of suite shares. It runs on the target's Python.

A probe lists a suite's workloads, is told which to run, and goes through them in turn. At each it
sends `ready`, takes the samples that it is asked for, and sends `status`, each as a JSON line.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import inspect
import itertools
import json
import numbers
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import wheelbench_heap

if sys.platform != "win32":
    import resource

Clock = Callable[[], float]
# Calls a workload so many times, and returns how far the clock advanced during the calls.
Run = Callable[[int, Clock], float]

LEAST_ROUNDS = 5
# No process has this id. The instruction counters watch for the call that asks about it.
_MARK = 0x7762_6E63
_marks = itertools.cycle((0.0, 1e-6))


class Channel:
    """The pipes to the harness, moved to where a workload's own output cannot get into them."""

    def __init__(self) -> None:
        self._orders = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        os.environ.pop("QEMU_PLUGIN", None)  # A child would overwrite this process's counts.
        if (layout := os.environ.get("WHEELBENCH_LAYOUT")) == "aligned":
            wheelbench_heap.align_arenas()
        else:
            wheelbench_heap.shuffle(layout)

    def send(self, **message: object) -> None:
        """Send a message."""
        self._answers.write(json.dumps(message, default=_plain).encode() + b"\n")
        self._answers.flush()

    def receive(self) -> dict[str, Any]:
        """Wait for an order. There is nothing left to do once the harness has hung up."""
        line = self._orders.readline()
        if not line:
            exit_now()
        order: dict[str, Any] = json.loads(line)
        return order


class Rounds:
    """The rounds of one workload, each of which waits for the harness's order.

    `ready` holds the fields of the harness's `Ready`: what the workload declares, and its limits.
    """

    def __init__(self, channel: Channel, timer: Clock, **ready: object) -> None:
        self._channel, self._timer = channel, timer
        channel.send(**ready)
        self._order = channel.receive()
        self._collects = gc.isenabled()
        self._started = [0.0] * 3
        self._watcher: Any = None
        self._is_watching = False

    @property
    def clock(self) -> Clock:
        """What to read before and after the calls of this round."""
        if self._order.get("watch"):
            return self._toggle
        return _mark if self._order.get("count") else self._timer

    def begin(self) -> int:
        """Start a round, and return how many calls it is to make: 0 if no more are wanted."""
        while self._order.get("loops") == 0:  # An empty round shows what the marks cost.
            self._start()
            clock = self.clock
            started = clock()
            self.end(clock() - started)
        if "loops" in self._order:
            self._start()
        return int(self._order.get("loops", 0))

    def end(self, seconds: float) -> None:
        """Report the round, and wait for the next order."""
        own, everyone, started = self._started
        wall, own = time.perf_counter() - started, time.thread_time() - own
        others = _cpu_time() - everyone - own
        seen = self._watcher.report() if self._watcher else {}
        if self._watcher or self._order["count"]:
            seen["map"] = memory_map()
        self._channel.send(seconds=seconds, wall=wall, own=own, others=others, seen=seen)
        if self._order["count"] and self._collects:
            gc.enable()
        self._order = self._channel.receive()

    def serve(self, run: Run, warm_calls: float = 1, warm_seconds: float = 0) -> bool:
        """Warm up, and run rounds until told to finish. Return whether the tool is to measure too.

        Warming up ends at either limit. A count has its own, since it must not depend on time.
        """
        if "loops" in self._order and not (self._order["count"] or self._order["cold"]):
            loops, deadline = self._order["loops"], time.perf_counter() + warm_seconds
            while warm_calls > 0:
                run(loops, self._timer)
                warm_calls = warm_calls - loops if time.perf_counter() < deadline else 0
        while loops := self.begin():
            self.end(run(loops, self.clock))
        return bool(self._order["measure"])

    def _toggle(self) -> float:
        """Stand in for the clock, which is read just before the calls and just after them."""
        self._is_watching = not self._is_watching
        if self._is_watching:
            self._watcher.start(sys._getframe(1))
        else:
            self._watcher.stop()
        return next(_marks)

    def _start(self) -> None:
        self._watcher = None
        if self._order.get("watch"):
            module, name, *arguments = self._order["watch"]
            self._watcher = getattr(importlib.import_module(module), name)(*arguments)
        if self._order["count"]:
            gc.collect()
            gc.disable()
            if starter := os.environ.pop("WHEELBENCH_CALLGRIND", None):
                gc.freeze()  # Later collections would be slow.
                importlib.import_module("ctypes").CDLL(starter).start()
            if self._order["loops"]:
                wheelbench_heap.start_new_pools()
        self._started[:] = time.thread_time(), _cpu_time(), time.perf_counter()


def memory_map() -> str:
    """Return where Linux has put this process's files, to give addresses their names."""
    with contextlib.suppress(OSError), open("/proc/self/maps", errors="surrogateescape") as file:  # noqa: PTH123
        return file.read()
    return ""


def exit_now() -> NoReturn:
    """Exit without Python's own shutdown, which would take as long as the samples did."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def locations(functions: Iterable[Any]) -> list[tuple[str, int]]:
    """Return the file and the line where each function is written."""
    codes = (getattr(inspect.unwrap(function), "__code__", None) for function in functions)
    return [(code.co_filename, code.co_firstlineno) for code in codes if code]


def stable_form(value: object, depth: int = 0) -> object:
    """Return what is the same about a parameter in every process and every checkout."""
    if isinstance(value, (list, tuple)) and depth < 8:
        return [stable_form(each, depth + 1) for each in value]
    if isinstance(value, dict) and depth < 8:
        return stable_form(list(value.items()), depth + 1)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isabs(value)):  # noqa: PTH117
        return os.path.basename(value)  # noqa: PTH119
    if isinstance(value, (str, bytes, int, float, range)):
        return value if isinstance(value, str) else repr(value)
    return getattr(value, "__qualname__", type(value).__name__)


def _mark() -> float:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.getpgid(_MARK)
    return next(_marks)  # A test may divide by the time that it took.


def _cpu_time() -> float:
    seconds = time.process_time()
    if sys.platform != "win32":
        children = resource.getrusage(resource.RUSAGE_CHILDREN)  # os.times() misses up to 20 ms.
        seconds += children.ru_utime + children.ru_stime
    return seconds


def _plain(value: object) -> object:
    return float(value) if isinstance(value, numbers.Real) else repr(value)
