"""Share out numbered jobs among this process and forks of it.

multiprocessing takes longer to load than a fork takes to start, and leaves the caller idle.
"""

import contextlib
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import BinaryIO, TypeVar

_Result = TypeVar("_Result")
_WORD = 4
# Their numbers fit in the smallest pipe.
MOST_JOBS = 1024


def can_fork() -> bool:
    """Whether a fork is safe: Linux shows that no thread exists, not even a library's."""
    try:
        return hasattr(os, "fork") and len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    except OSError:
        return False


@contextlib.contextmanager
def shared_out(
    work: Callable[[int], _Result], jobs: list[int], helpers: int
) -> Iterator[Iterator[tuple[int, _Result]]]:
    """Start on the jobs in their order, and give an iterator over each with its result.

    The caller does a job itself whenever no result is waiting, and any that a fork has failed at.
    """
    tickets, feed = os.pipe()
    os.write(feed, b"".join(job.to_bytes(_WORD) for job in jobs))
    os.close(feed)
    children: dict[int, BinaryIO] = {}
    received: SimpleQueue[bytes] = SimpleQueue()
    readers = []

    def results() -> Iterator[tuple[int, _Result]]:
        left, running, own = dict.fromkeys(jobs), len(children), _take(tickets)
        while left:
            job = next(own, None) if received.empty() else None
            if job is None and running:
                if message := received.get():
                    job, result = pickle.loads(message)
                    del left[job], message
                    yield job, result
                    del result
                else:
                    running -= 1
                continue
            job = next(iter(left)) if job is None else job
            del left[job]
            yield job, work(job)

    try:
        with contextlib.suppress(OSError):
            for _ in range(helpers):
                _start(work, tickets, children)
        for pipe in children.values():
            readers.append(threading.Thread(target=_receive, args=(pipe, received), daemon=True))
            readers[-1].start()
        yield results()
    finally:
        _stop(children)
        for reader in readers:
            reader.join()
        for pipe in children.values():
            pipe.close()
        os.close(tickets)


def _take(tickets: int) -> Iterator[int]:
    while ticket := os.read(tickets, _WORD):
        yield int.from_bytes(ticket)


def _start(work: Callable[[int], object], tickets: int, children: dict[int, BinaryIO]) -> None:
    incoming, outgoing = os.pipe()
    pipe = os.fdopen(incoming, "rb")
    with os.fdopen(outgoing, "wb") as back:
        if child := os.fork():  # type: ignore[attr-defined, unused-ignore]
            children[child] = pipe
            return
        try:
            # With no other reader left, a write ends this process once its parent is gone.
            for each in (pipe, *children.values()):
                each.close()
            for job in _take(tickets):
                message = pickle.dumps((job, work(job)), pickle.HIGHEST_PROTOCOL)
                back.writelines([len(message).to_bytes(2 * _WORD), message])
                back.flush()
        finally:
            os._exit(0)


def _receive(pipe: BinaryIO, received: "SimpleQueue[bytes]") -> None:
    """Keep the pipe empty, so that no fork waits for a busy parent. End with an empty message."""
    while size := int.from_bytes(pipe.read(2 * _WORD)):
        message = pipe.read(size)
        if len(message) == size:
            received.put(message)
    received.put(b"")


def _stop(children: dict[int, BinaryIO]) -> None:
    for child in children:
        with contextlib.suppress(OSError):
            os.kill(child, signal.Signals["SIGKILL"])
            os.waitpid(child, 0)
