"""Watchers that say where a workload's calls spend their time.

Each reports `stacks`: the Python functions from the outermost, as name and file, the native
addresses from the innermost, and a weight.
"""

from __future__ import annotations

import cProfile
import ctypes
import functools
import gc
import os
import random
import sys
from collections import Counter
from types import CodeType, FrameType, FunctionType
from typing import Any

_WORD = ctypes.sizeof(ctypes.c_void_p)
_PERIOD_NANOSECONDS = 137_000
_CAPACITY = 1 << 22
# From Python 3.11 to 3.12, the thread's state has the record of the running frame here.
_RECORD_IN_STATE = 7
_TAG_BITS = 7


class Layout(ctypes.Structure):
    """What sample_stacks.c is told."""

    _fields_ = [
        (name, ctypes.c_ssize_t)
        for name in "current within code previous base samples capacity used".split()
    ]


class Sampling:
    """Samples the calling thread's native and Python stacks."""

    def __init__(self) -> None:
        self._library, self._layout, self._samples = _sampler()
        self._layout.used = 0

    def start(self, caller: FrameType) -> None:
        """Begin. The stacks end below `caller`."""
        self._layout.base = _record_of(caller)
        first = random.SystemRandom().randrange(1, _PERIOD_NANOSECONDS)
        times = map(ctypes.c_long, (first, _PERIOD_NANOSECONDS))
        self._library.start(ctypes.byref(self._layout), *times)

    def stop(self) -> None:
        """End."""
        self._library.stop()

    def report(self) -> dict[str, Any]:
        """Return the stacks. The weight of each is its number of samples."""
        words, at = self._samples[: self._layout.used], 0
        counts: Counter[tuple[tuple[int, ...], tuple[int, ...]]] = Counter()
        while at < len(words):
            middle = at + 2 + words[at]
            end = middle + words[at + 1]
            counts[tuple(words[middle:end]), tuple(words[at + 2 : middle])] += 1
            at = end
        known, stacks = _all_code(), []
        for (codes, native), count in counts.items():
            found = (known.get(each & ~_TAG_BITS) for each in reversed(codes))
            stacks.append(([_name(code) for code in found if code], native, count))
        return {"stacks": stacks}


class Timing:
    """Times each Python function with cProfile, where nothing can be sampled."""

    def __init__(self) -> None:
        self._profile = cProfile.Profile(builtins=False)

    def start(self, caller: FrameType) -> None:
        """Begin."""
        self._profile.enable()

    def stop(self) -> None:
        """End."""
        self._profile.disable()

    def report(self) -> dict[str, Any]:
        """Return each function, with its own seconds."""
        entries = self._profile.getstats()
        timed = ((each.code, each.inlinetime) for each in entries)
        return {"stacks": [([_name(c)], (), own) for c, own in timed if isinstance(c, CodeType)]}


class Bytecodes:
    """Counts the bytecodes that each Python function runs."""

    def __init__(self) -> None:
        self._counts: Counter[CodeType] = Counter()

    def start(self, caller: FrameType) -> None:
        """Begin."""
        caller.f_trace_opcodes = True  # Python 3.12 sends no such event unless one frame asks.
        sys.settrace(self._trace)

    def stop(self) -> None:
        """End."""
        sys.settrace(None)

    def report(self) -> dict[str, Any]:
        """Return each function, with its count."""
        return {"stacks": [([_name(code)], (), count) for code, count in self._counts.items()]}

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "call":
            frame.f_trace_opcodes, frame.f_trace_lines = True, False
        self._counts[frame.f_code] += 1
        return self._trace


def _name(code: CodeType) -> tuple[str, str]:
    return getattr(code, "co_qualname", code.co_name), code.co_filename


def _all_code() -> dict[int, CodeType]:
    """A sample may name code that is gone by now, so no address in it is followed."""
    codes = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
    for code in codes:
        codes += [each for each in code.co_consts if type(each) is CodeType]
    return {id(code): code for code in codes}


def _record_of(frame: FrameType) -> int:
    """Return the address of what the interpreter keeps for a frame."""
    if sys.hexversion < 0x030B_0000:
        return id(frame)
    return ctypes.c_size_t.from_address(id(frame) + object.__basicsize__ + _WORD).value


@functools.cache
def _sampler() -> tuple[ctypes.CDLL, Layout, Any]:
    # PyDLL keeps the GIL, and with it the thread's state as it is.
    library = ctypes.PyDLL(os.environ["WHEELBENCH_SAMPLER"])
    if library.prepare():
        raise OSError("this system gives no timer to sample with")
    samples = (ctypes.c_size_t * _CAPACITY)()
    layout = Layout(samples=ctypes.addressof(samples), capacity=_CAPACITY)
    _find_frames(layout, sys._getframe())
    return library, layout, samples


def _find_frames(layout: Layout, caller: FrameType) -> None:
    """Look for addresses that are known in this very frame, and in the thread's state."""
    frame, words = sys._getframe(), ctypes.c_size_t * 16
    record = _record_of(frame)
    own = [word & ~_TAG_BITS for word in words.from_address(record)]
    layout.code, layout.previous = own.index(id(frame.f_code)), own.index(_record_of(caller))
    state = ctypes.PYFUNCTYPE(ctypes.c_size_t)(("PyThreadState_Get", ctypes.pythonapi))()
    fields = list(words.from_address(state))
    if record in fields:
        layout.current, layout.within = state + _WORD * fields.index(record), -1
    elif sys.version_info[:2] < (3, 13):
        layout.current = state + _WORD * _RECORD_IN_STATE
        layout.within = list(words.from_address(fields[_RECORD_IN_STATE])).index(record)
    else:
        raise ValueError("this Python keeps its frames in an unknown way")
