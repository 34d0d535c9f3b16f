"""Watchers of the memory that a workload's calls allocate.

Each reports the `peak`, what is `kept` at the end, the `seconds` between, and for each of the
first two where it was allocated.
"""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

_FILE = Path(f"memory-{os.getpid()}.bin").absolute()


@contextlib.contextmanager
def _memray_in_reach() -> Iterator[None]:
    """Last on the path and only briefly, so that the project meets none of its requirements."""
    sys.path.append(os.environ["WHEELBENCH_MEMRAY"])
    try:
        yield
    finally:
        sys.path.remove(os.environ["WHEELBENCH_MEMRAY"])


class _Watcher:
    _started = _seconds = 0.0

    def start(self, caller: FrameType) -> None:
        """Begin."""
        self._caller = caller.f_code.co_name
        gc.freeze()  # The collection at the end then looks only at what is new.
        self._begin()
        self._started = time.perf_counter()

    def stop(self) -> None:
        """End, without what only the collector or the interpreter's caches still hold."""
        self._seconds = time.perf_counter() - self._started
        getattr(sys, "_clear_internal_caches", getattr(sys, "_clear_type_cache", list))()
        gc.collect()
        self._end()
        gc.unfreeze()

    def _begin(self) -> None:
        raise NotImplementedError

    def _end(self) -> None:
        raise NotImplementedError


class Allocations(_Watcher):
    """memray sees every allocation, of native code too. `with_places` makes it far slower."""

    def __init__(self, with_places: bool = False) -> None:
        with _memray_in_reach():
            import memray
        self._memray, self._with_places = memray, with_places

    def report(self) -> dict[str, Any]:
        """Return the figures of the last calls."""
        if not self._started:
            return {}
        with _memray_in_reach(), self._memray.FileReader(_FILE) as reader:
            peak = list(reader.get_high_watermark_allocation_records(merge_threads=True))
            kept = list(reader.get_leaked_allocation_records(merge_threads=True))
            return {
                "seconds": self._seconds,
                "peak": sum(record.size for record in peak),
                "kept": sum(record.size for record in kept),
                "peak_places": self._places(peak),
                "kept_places": self._places(kept),
            }

    def _begin(self) -> None:
        _FILE.unlink(missing_ok=True)
        with _memray_in_reach():
            self._tracker = self._memray.Tracker(
                _FILE,
                native_traces=self._with_places,
                trace_python_allocators=True,
                file_format=self._memray.FileFormat.AGGREGATED_ALLOCATIONS,
            )
        self._tracker.__enter__()

    def _end(self) -> None:
        self._tracker.__exit__(None, None, None)

    def _places(self, records: Iterable[Any]) -> list[tuple[list[tuple[str, str]], int]]:
        """Return each stack from the innermost frame up to the caller of the workload."""
        sizes: Counter[tuple[tuple[str, str], ...]] = Counter()
        for record in records if self._with_places else ():
            frames = [frame[:2] for frame in record.hybrid_stack_trace()]
            names = [name for name, _ in frames]
            end = names.index(self._caller) if self._caller in names else len(names)
            sizes[tuple(frames[:end])] += record.size
        return [(list(frames), size) for frames, size in sizes.items()]


class PythonAllocations(_Watcher):
    """tracemalloc sees only what Python allocates, and knows places only for what is kept."""

    def __init__(self, with_places: bool = False) -> None:
        import tracemalloc

        self._tracemalloc = tracemalloc
        self._found: dict[str, Any] = {}

    def report(self) -> dict[str, Any]:
        """Return the figures of the last calls."""
        return self._found

    def _begin(self) -> None:
        self._tracemalloc.start()

    def _end(self) -> None:
        kept, peak = self._tracemalloc.get_traced_memory()
        snapshot = self._tracemalloc.take_snapshot()
        self._tracemalloc.stop()
        lines = ((each.traceback[0], each.size) for each in snapshot.statistics("lineno"))
        places = [([(f"line {frame.lineno}", frame.filename)], size) for frame, size in lines]
        self._found = {"seconds": self._seconds, "peak": peak, "kept": kept}
        self._found.update(peak_places=[], kept_places=places)
