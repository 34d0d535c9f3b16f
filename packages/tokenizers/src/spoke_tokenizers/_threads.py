"""How many threads a call may use."""

import operator
import os
import sys

_MOST_THREADS = 4096
# The values that `tokenizers` reads as no.
_OFF = {"", "0", "f", "false", "n", "no", "off"}


def thread_limit(threads: int | None = None) -> int:
    """By default the CPUs that this process may use, or 1 if TOKENIZERS_PARALLELISM is off."""
    if threads is None:
        if os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in _OFF:
            return 1
        if sys.platform == "linux":
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if (limit := operator.index(threads)) < 1:
        raise ValueError(f"threads must be at least 1, not {limit}")
    return min(limit, _MOST_THREADS)
