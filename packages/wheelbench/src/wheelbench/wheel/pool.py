"""Spread the reading of wheels over the cores.

Inflating and hashing release the GIL, so threads can share out the members of one wheel. Over a
third of the work is Python's, though, so many wheels are read sooner by a process for each core.
"""

import contextlib
import gc
import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path

from wheelbench.platforms.forks import MOST_JOBS, can_fork, shared_out
from wheelbench.wheel.facts import Wheel
from wheelbench.wheel.faults import UnreadableError
from wheelbench.wheel.reader import Reading
from wheelbench.wheel.record import Record

# Each worker may hold a window of 16 MiB, and more threads would only wait for the GIL.
_MOST_WORKERS = 4
_LEAST_BYTES_TO_FORK = 4 << 20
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
        self, paths: list[tuple[int, Path]], pool: ThreadPoolExecutor, against: Record | None
    ) -> None:
        self._pool = pool
        self._against = against
        self._waiting = deque(paths)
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
                self._failed.append((position, _detached(error)))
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

    The largest goes first, so that no worker ends alone. Members are also hashed with whichever
    algorithms `against` names.
    """
    sizes = list(map(_size, paths))
    order = sorted(range(len(paths)), key=lambda position: -sizes[position])
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    is_even = sum(sizes) >= max([_LEAST_BYTES_TO_FORK, *(size * workers * 0.8 for size in sizes)])
    with _thrifty_memory():
        if workers > 1 and is_even and len(paths) <= MOST_JOBS and can_fork():
            with shared_out(
                lambda n: _read_alone(paths[n], against), order, workers - 1
            ) as results:
                yield results
        else:
            with _threads(workers) as pool:
                yield iter(_Queue([(n, paths[n]) for n in order], pool, against))


def _read_alone(path: Path, against: Record | None) -> Wheel | UnreadableError:
    try:
        reading = Reading(path, against)
        for batch in reading.batches:
            reading.scan(batch)
    except UnreadableError as error:
        return _detached(error)
    return reading.finish()


def _detached(error: UnreadableError) -> UnreadableError:
    """A fresh error, since the traceback of this one holds the wheel's directory."""
    return UnreadableError(error.path, error.fault.detail, error.fault.kind)


@contextlib.contextmanager
def _thrifty_memory() -> Iterator[None]:
    # glibc hands freed memory back to the kernel until it has seen a large block freed. Without
    # this one, which is never touched, every binary's window is paged in anew.
    bytes(_LARGE_BLOCK)
    # The facts are many and have no cycles, so the collector would only walk them again and again.
    threshold = gc.get_threshold()[0]
    gc.set_threshold(threshold and max(threshold, _OBJECTS_BETWEEN_COLLECTIONS))
    try:
        yield
    finally:
        if threshold < _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(threshold)


@contextlib.contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    # By default, a thread that has hashed a piece waits 5 ms for the GIL, twice the hashing time.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, _SWITCH_SECONDS))
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(max(interval, sys.getswitchinterval()))


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0
