"""Spread the members of many wheels over threads. Inflating and hashing release the GIL."""

import contextlib
import gc
import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path

from wheelbench.wheel.facts import Wheel
from wheelbench.wheel.faults import UnreadableError
from wheelbench.wheel.reader import Reading
from wheelbench.wheel.record import Record

# Each thread may hold a window of 16 MiB, and more threads would only wait for the GIL.
_MOST_THREADS = 4
# How far reading may run ahead of the caller.
_MOST_OPEN_WHEELS = 32
_MOST_OPEN_ENTRIES = 50_000
_LARGE_BLOCK = 12 << 20
_SWITCH_SECONDS = 0.0002
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


Readout = tuple[int, Wheel | UnreadableError]


class _Queue:
    """Opens wheels some way ahead of the caller, and hands their batches to the threads."""

    def __init__(
        self, paths: Sequence[Path], pool: ThreadPoolExecutor, against: Record | None
    ) -> None:
        self._pool = pool
        self._against = against
        self._waiting = deque(sorted(enumerate(paths), key=lambda item: -_size(item[1])))
        self._open: deque[tuple[int, Reading, list[Future[None]]]] = deque()
        self._failed: list[Readout] = []
        self._fill()

    def __iter__(self) -> Iterator[Readout]:
        while self._open:
            yield self._collect()
            self._fill()
        yield from self._failed

    def _fill(self) -> None:
        while self._waiting and not self._is_full():
            position, path = self._waiting.popleft()
            try:
                reading = Reading(path, self._against)
            except UnreadableError as error:
                # A fresh error, since the traceback of this one holds the wheel's directory.
                self._failed.append(
                    (position, UnreadableError(path, error.fault.detail, error.fault.kind))
                )
                continue
            batches = sorted(reading.batches, key=attrgetter("cost"), reverse=True)
            futures = [self._pool.submit(reading.scan, batch) for batch in batches]
            self._open.append((position, reading, futures))

    def _is_full(self) -> bool:
        entries = sum(reading.count for _, reading, _ in self._open)
        return len(self._open) >= _MOST_OPEN_WHEELS or entries > _MOST_OPEN_ENTRIES

    def _collect(self) -> Readout:
        position, reading, futures = self._open.popleft()
        try:
            for future in futures:
                future.result()
        except UnreadableError as error:
            return position, error
        return position, reading.finish()


def read_wheel(path: Path, against: Record | None = None) -> Wheel:
    """Read a wheel in one pass. Raise UnreadableError if it gives no facts at all."""
    with read_wheels([path], against=against) as readouts:
        _, wheel = next(readouts)
    if isinstance(wheel, UnreadableError):
        raise wheel
    return wheel


@contextlib.contextmanager
def read_wheels(
    paths: Sequence[Path], *, against: Record | None = None
) -> Iterator[Iterator[Readout]]:
    """Start reading, and give an iterator over each path's position and its facts or error.

    The largest goes first, so that no thread ends alone. Members are also hashed with whichever
    algorithms `against` names.
    """
    with _threads() as pool:
        yield iter(_Queue(paths, pool, against))


@contextlib.contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    # glibc hands freed memory back to the kernel until it has seen a large block freed. Without
    # this one, which is never touched, every binary's window is paged in anew.
    bytes(_LARGE_BLOCK)
    # By default, a thread that has hashed a piece waits 5 ms for the GIL, twice the hashing time.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, _SWITCH_SECONDS))
    # The facts are many and have no cycles, so the collector would only walk them again and again.
    threshold = gc.get_threshold()[0]
    gc.set_threshold(threshold and max(threshold, _OBJECTS_BETWEEN_COLLECTIONS))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(max(interval, sys.getswitchinterval()))
        gc.set_threshold(min(threshold, gc.get_threshold()[0]))


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0
