"""The workloads of this folder as asv benchmarks. Each becomes a class of its own."""

import functools
import re
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from workload import InputUnavailableError, Workload, workloads_of

SAMPLES = 15
WORKLOADS = [
    workload
    for path in sorted(Path(__file__).parents[1].glob("*_workloads.py"))
    for workload in workloads_of(path.stem.removesuffix("_workloads"))
]


def _benchmark_class(workload: Workload) -> type:
    prepare = functools.cache(workload.prepare)

    class Benchmark:
        number = 1
        timeout = 600
        version = workload.version

        def setup(self) -> None:
            try:
                self.trial = prepare()
            except InputUnavailableError as error:
                raise NotImplementedError(error) from error
            self.argument = self.trial.reset()

    def call(self: Benchmark) -> object:
        return self.trial.call(self.argument)

    def throughput(self: Benchmark) -> float:
        if self.trial.work is None:
            return float("nan")
        times = []
        for _ in range(SAMPLES):
            self.setup()
            started = time.perf_counter()
            call(self)
            times.append(time.perf_counter() - started)
        return self.trial.work / statistics.median(times)

    call.pretty_name, call.unit = workload.name, workload.metric
    throughput.pretty_name, throughput.unit = f"{workload.name}: throughput", "work/s"
    if workload.metric == "seconds":
        Benchmark.time_call, Benchmark.track_throughput = call, throughput
    else:
        Benchmark.track_value = call
    Benchmark.__name__ = re.sub(r"\W+", "_", workload.name).strip("_")
    return Benchmark


globals().update({each.__name__: each for each in map(_benchmark_class, WORKLOADS)})
