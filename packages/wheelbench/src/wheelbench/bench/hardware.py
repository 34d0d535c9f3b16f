"""Say what this machine is."""

import functools
import os
import platform
import sys

from wheelbench.results import Hardware

_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}


@functools.cache
def this_machine() -> Hardware:
    """Describe the hardware by nothing that differs between two machines of one kind."""
    import cpuinfo

    cpu = cpuinfo.get_cpu_info()
    # A cloud gives several generations of CPU one brand, such as "AMD EPYC Processor".
    numbers = [f"{key[0]}{cpu[key]}" for key in ("family", "model", "stepping") if key in cpu]
    architecture = platform.machine().lower()
    return Hardware(
        system=platform.system(),
        architecture=_ARCHITECTURES.get(architecture, architecture),
        cpu=cpu.get("brand_raw") or platform.processor() or "unknown CPU",
        cores=_cores(),
        signature="".join(numbers),
        features=tuple(cpu.get("flags", ())),
    )


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
