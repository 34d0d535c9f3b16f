"""Measure the verifier's time and peak memory on a 2 GB wheel, and on up to 200,000 entries."""

import argparse
import hashlib
import itertools
import random
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from verify import describe_machine
from wheelbench.wheel import format_digest

MIB = 1 << 20
TAG = "py3-none-manylinux_2_17_x86_64"
PROGRAM = """
import re, sys, time
from pathlib import Path
from wheelbench.verify import verify_paths
started = time.perf_counter()
(outcome,) = verify_paths([Path(sys.argv[1])])
seconds = time.perf_counter() - started
if outcome.status != "passed":
    sys.exit(str(outcome.findings[0]))
if sys.platform == "linux":
    # getrusage would include the peak of the parent, which Linux keeps across exec.
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
elif sys.platform == "win32":
    import psutil
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(seconds, peak)
"""

Members = Iterable[tuple[str, Iterable[bytes]]]


def library(mebibytes: int) -> Iterator[bytes]:
    """An ELF library of noise whose dynamic section is at the very end."""
    size = mebibytes * MIB
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
    header += struct.pack("<IIQQQQQQ", 1, 5, 0, 0, 0, size, size, 4096)
    header += struct.pack("<IIQQQQQQ", 2, 6, size - MIB, size - MIB, 0, 64, 64, 8)
    strings = b"\0libc.so.6\0"
    yield (header + strings).ljust(MIB, b"\0")
    yield from itertools.repeat(random.Random(0).randbytes(MIB), mebibytes - 2)
    yield struct.pack("<6Q", 1, 1, 5, len(header), 10, len(strings)).ljust(MIB, b"\0")


def modules(count: int) -> Members:
    """Small Python files, a hundred to a folder."""
    for number in range(count):
        yield f"big/part{number // 100}/module{number}.py", [b"VALUE = %d\n" % number * 10]


def write_wheel(folder: Path, members: Members) -> Path:
    """Write a sound wheel without holding any member in memory."""
    info = "big-1.0.dist-info"
    metadata = b"Metadata-Version: 2.4\nName: big\nVersion: 1.0\nLicense-Expression: MIT\n"
    wheel = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    fixed = [(f"{info}/METADATA", [metadata]), (f"{info}/WHEEL", [wheel])]
    path = folder / f"big-1.0-{TAG}.whl"
    rows = []
    # Level 0 is a deflate stream too, and takes seconds to write instead of minutes.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, pieces in itertools.chain(members, fixed):
            sha256, size = hashlib.sha256(), 0
            with archive.open(name, "w", force_zip64=name.endswith(".so")) as member:
                for piece in pieces:
                    sha256.update(piece)
                    size += member.write(piece)
            rows.append(f"{name},{format_digest('sha256', sha256.digest())},{size}\n")
        archive.writestr(f"{info}/RECORD", "".join(rows) + f"{info}/RECORD,,\n")
    return path


def measure(label: str, members: Members, entries: int | None = None) -> None:
    """Print one row of the table."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_wheel(Path(folder), members)
        size = path.stat().st_size
        output = subprocess.check_output([sys.executable, "-c", PROGRAM, str(path)])
    seconds, peak = map(float, output.split())
    each = f"{seconds / entries * 1e6:.0f}" if entries else ""
    print(
        f"| {label} | {size / 1e6:,.0f} | {seconds:.2f} | {each} | {peak / 1e6:.0f} |", flush=True
    )


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=2048, help="of the large wheels")
    parser.add_argument("--entries", type=int, default=200_000, help="of the most crowded wheel")
    arguments = parser.parse_args()
    print(describe_machine(), end="\n\n")
    print("| wheel | MB | seconds | microseconds an entry | peak memory, MB |")
    print("| --- | --- | --- | --- | --- |")
    measure("one library", [("big/libbig.so", library(arguments.mebibytes))])
    part = max(arguments.mebibytes // 16, 2)
    measure("16 libraries", [(f"big/lib{number}.so", library(part)) for number in range(16)])
    for count in (arguments.entries // divisor for divisor in (8, 4, 2, 1)):
        measure(f"{count:,} entries", modules(count), count)


if __name__ == "__main__":
    main()
