"""Read from qemu's log of system calls which file held an illegal instruction."""

import re
from collections.abc import Iterator
from pathlib import Path

_OPENED = re.compile(r'open(?:at)?\((?:[^",]*,)?"(.*)",.*\) = (\d+)$')
_MAPPED = re.compile(r"mmap\(\w+,(\d+),[^,]*,[^,]*,(-?\d+),\w+\) = (0x[0-9a-f]+)$")
# A positive code comes from the CPU. pytest's faulthandler raises the signal again, with a name.
_FAULT = re.compile(r"--- SIGILL \{si_signo=SIGILL, si_code=\d+, si_addr=(0x[0-9a-f]+)")
# A library may try an instruction and catch the signal, so only a process that dies of it counts.
_DIED = re.compile(r"user_dump_core_and_abort .* signal 4\b")


def crashed_files(trace: Path, program: Path) -> Iterator[Path | None]:
    """Yield the file in which a program or a fork of it died. Code made at run time has none."""
    opened: dict[str, Path] = {}
    regions: list[tuple[range, Path | None]] = []
    faults = []
    with trace.open(encoding="utf-8", errors="surrogateescape") as lines:
        for line in lines:
            if match := _OPENED.search(line):
                opened[match[2]] = Path(match[1])
            elif match := _MAPPED.search(line):
                start = int(match[3], 16)
                regions.append((range(start, start + int(match[1])), opened.get(match[2])))
            elif match := _FAULT.search(line):
                address = int(match[1], 16)
                # qemu maps the program itself with no system call.
                files = (file for span, file in reversed(regions) if address in span)
                faults.append(next(files, program))
            elif faults and _DIED.search(line):
                yield faults.pop()
