"""Put Python's allocator of small objects into a random state, or into a known one."""

from __future__ import annotations

import contextlib
import functools
import gc
import mmap
import random
import sys
from collections.abc import Callable

_ARENA_BYTES = 1 << 20
_POOL_BYTES = 16_384 if sys.version_info[:2] > (3, 9) and sys.maxsize > 2**32 else 4096
_POOL_HEADER_BYTES = 48
# One kind of object for each size of block: 16 bytes, 32, and so on up to 512.
_MAKERS: list[Callable[[], object]] = [object, functools.partial(complex, 1, 1)]
_MAKERS += [functools.partial(bytes, size - 33) for size in range(48, 513, 16)]
_held: list[object] = []


def shuffle(seed: str | None) -> None:
    """Move the objects that are made from now on, and the libraries that are loaded."""
    layout = random.Random(seed)
    _held.append(mmap.mmap(-1, mmap.PAGESIZE * layout.randrange(1, 1 << 14)))
    _held.extend(bytes(layout.randrange(1024)) for _ in range(layout.randrange(2000)))


def align_arenas() -> None:
    """Have pools come from arenas that start at a multiple of their size. This is for Linux.

    Any other arena spans two entries of CPython's radix tree, and freeing a block takes four
    instructions more in one than in the other: 1.5% of a loop that adds numbers.
    """
    with contextlib.suppress(ImportError, AttributeError):
        import ctypes

        # It holds a context, alloc(context, size) and free. That stays munmap, so malloc never
        # gets an arena back, and aligned_alloc takes the context for the alignment.
        allocator = (ctypes.c_void_p * 3)()
        ctypes.pythonapi.PyObject_GetArenaAllocator(allocator)
        aligned_alloc = ctypes.cast(ctypes.CDLL(None).aligned_alloc, ctypes.c_void_p)
        allocator[0], allocator[1] = _ARENA_BYTES, aligned_alloc.value
        ctypes.pythonapi.PyObject_SetArenaAllocator(allocator)
    gc.collect()
    _held.extend(_MAKERS[-1]() for _ in range(3 * _ARENA_BYTES // 512))  # Use up the older arenas.


def start_new_pools() -> None:
    """Fill every partly used pool, so that each size of block is next served from a new one.

    A loop that works at the edge of a pool links and unlinks it on every turn, which takes up to
    30% more instructions. Where the edge lies depends on all that the process did before.
    """
    for index, make in enumerate(_MAKERS):
        _fill_pools(make, 16 * (index + 1))
    # That left a few blocks free. This loop takes them, and has no temporary object of its own.
    turn = 0
    while turn < 256:
        _held.append(_MAKERS[turn % 32]())
        turn += 1


def _fill_pools(make: Callable[[], object], size: int) -> None:
    """Take blocks until a whole pool has been taken, which shows that no older one has room."""
    whole = 0.99 * (_POOL_BYTES - _POOL_HEADER_BYTES) / size - 1
    pool, taken = 0, 0
    for _ in range(sys.getallocatedblocks()):  # It is 0 under an allocator without pools.
        _held.append(make())
        if id(_held[-1]) // _POOL_BYTES != pool:
            if taken > whole:
                return
            pool, taken = id(_held[-1]) // _POOL_BYTES, 0
        taken += 1
