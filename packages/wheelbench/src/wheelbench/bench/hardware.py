"""Say what this machine is."""

import functools
import os
import platform

from wheelbench.platforms.host import allowed_cores
from wheelbench.platforms.table import cpu_name
from wheelbench.results import Hardware


@functools.cache
def this_machine() -> Hardware:
    """Describe the hardware by nothing that differs between two machines of one kind."""
    import cpuinfo

    cpu = cpuinfo.get_cpu_info()
    # A cloud gives several generations of CPU one brand, such as "AMD EPYC Processor".
    numbers = [f"{key[0]}{cpu[key]}" for key in ("family", "model", "stepping") if key in cpu]
    return Hardware(
        system=platform.system(),
        architecture=cpu_name(platform.machine().lower()),
        cpu=cpu.get("brand_raw") or platform.processor() or "unknown CPU",
        cores=len(allowed_cores()) or os.cpu_count() or 1,
        signature="".join(numbers),
        features=tuple(cpu.get("flags", ())),
    )
