"""Run a few lines in a new Python, for what only a new process shows."""

import subprocess
import sys

# ru_maxrss would start from the parent's peak on Linux, and Windows does not have it.
_PRINT_PEAK = """
import sys
if sys.platform == "linux":
    print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024)
elif sys.platform == "win32":
    import psutil
    print(psutil.Process().memory_info().peak_wset)
else:
    import resource
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def run(code: str, *arguments: str, feed: bytes = b"") -> str:
    """Return what the code prints."""
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, input=feed, stdout=subprocess.PIPE, check=True).stdout.decode()


def peak_memory(code: str, *arguments: str, feed: bytes = b"") -> int:
    """Return the most bytes that the process held in memory."""
    return int(run(code + _PRINT_PEAK, *arguments, feed=feed))
