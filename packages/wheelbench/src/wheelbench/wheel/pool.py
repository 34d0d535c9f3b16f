"""Spread the members of many wheels over threads. Inflating and hashing release the GIL."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from wheelbench.wheel.facts import Wheel
from wheelbench.wheel.faults import UnreadableError
from wheelbench.wheel.reader import Reading
from wheelbench.wheel.record import Record

# Each thread may hold a window of 16 MiB, and more threads would only wait for the GIL.
_MOST_THREADS = 4
# How far reading may run ahead of the caller.
_MOST_OPEN_WHEELS = 32
_MOST_OPEN_ENTRIES = 50_000


class _Pending(NamedTuple):
    position: int
    reading: Reading
    futures: list[Future[None]]


def read_wheel(path: Path) -> Wheel:
    """Read a wheel in one pass. Raise UnreadableError if it gives no facts at all."""
    ((_, wheel),) = read_wheels([path])
    if isinstance(wheel, UnreadableError):
        raise wheel
    return wheel


def read_wheels(
    paths: Sequence[Path], *, jobs: int | None = None, against: Record | None = None
) -> Iterator[tuple[int, Wheel | UnreadableError]]:
    """Yield each path's position and facts, the largest first, so that no thread ends alone.

    Members are also hashed with whichever algorithms `against` names.
    """
    pool = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, _MOST_THREADS))
    queue: deque[_Pending] = deque()
    try:
        for position in sorted(range(len(paths)), key=lambda index: -_size(paths[index])):
            try:
                reading = Reading(paths[position], against)
            except UnreadableError as error:
                yield position, error
                continue
            batches = sorted(reading.batches, key=attrgetter("cost"), reverse=True)
            futures = [pool.submit(reading.scan, batch) for batch in batches]
            queue.append(_Pending(position, reading, futures))
            while _is_full(queue):
                yield _collect(queue.popleft())
        while queue:
            yield _collect(queue.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0


def _is_full(queue: deque[_Pending]) -> bool:
    entries = sum(pending.reading.count for pending in queue)
    return len(queue) > _MOST_OPEN_WHEELS or entries > _MOST_OPEN_ENTRIES


def _collect(pending: _Pending) -> tuple[int, Wheel | UnreadableError]:
    try:
        for future in pending.futures:
            future.result()
    except UnreadableError as error:
        return pending.position, error
    return pending.position, pending.reading.finish()
