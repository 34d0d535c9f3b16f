"""A probe of an asv suite. Its argument is the suite's `benchmark_dir`."""

from __future__ import annotations

import functools
import hashlib
import importlib
import itertools
import math
import numbers
import pickle
import pkgutil
import re
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.benchmarks.mark import SkipNotImplemented
from asv_runner.discovery import disc_benchmarks
from wheelbench_probe import LEAST_ROUNDS, Channel, Clock, Rounds, exit_now, locations, stable_form


def main(folder: Path) -> None:
    """List the workloads, and run those that are asked for."""
    channel = Channel()
    update_sys_path(str(folder))
    uncollected = _import_failures(folder.name)
    cases = {}
    for benchmark in disc_benchmarks(str(folder), ignore_import_errors=True):
        for index, values in enumerate(itertools.product(*benchmark.params)):
            name = f"{benchmark.name}({', '.join(values)})" if values else benchmark.name
            cases[name] = benchmark, index
    channel.send(workloads={name: name for name in cases}, uncollected=uncollected)
    for name in channel.receive()["run"]:
        channel.receive()
        try:
            channel.send(**_run(channel, *cases[name]))
        except SkipNotImplemented as error:
            channel.send(status="skipped", reason=str(error) or "it is not implemented")
        except Exception:
            channel.send(**_failure())
    exit_now()


def _import_failures(name: str) -> list[dict[str, str]]:
    try:
        module = importlib.import_module(name)
    except Exception:
        return [{"name": name, **_failure()}]
    children = pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}.")
    return [ending for child in children for ending in _import_failures(child.name)]


def _failure() -> dict[str, str]:
    details = traceback.format_exc()
    return {"status": "failed", "reason": details.strip().rpartition("\n")[2], "details": details}


def _run(channel: Channel, benchmark: Any, index: int) -> dict[str, object]:
    benchmark.set_param_idx(index)
    benchmark.set_cache(_cache(benchmark))
    if benchmark.do_setup():
        return {"status": "skipped", "reason": "its setup is not implemented for this case"}
    try:
        declared = _declared(benchmark)
        result = benchmark.do_run() if _serve(channel, benchmark, declared) else 0
    finally:
        benchmark.do_teardown()
    if benchmark.type == "peakmemory" and result:
        result = _own_peak() or result
    if result is None or (isinstance(result, numbers.Real) and math.isnan(result)):
        return {"status": "skipped", "reason": "it gave no result"}
    return {
        "status": "passed",
        "declared": declared,
        "samples": result["samples"] if isinstance(result, dict) else [result],
        "locations": locations([benchmark.func, *benchmark._setups, benchmark._setup_cache]),
        "parameters": stable_form(benchmark._current_params),
    }


def _own_peak() -> int:
    """asv asks for ru_maxrss, which on Linux starts at the size of the parent process."""
    status = Path("/proc/self/status")
    found = status.exists() and re.search(rb"VmHWM:\s*(\d+) kB", status.read_bytes())
    return 1024 * int(found[1]) if found else 0


def _cache(benchmark: Any) -> object:
    """As in asv, `setup_cache` runs once, and later processes find what it left in this folder."""
    if benchmark.setup_cache_key is None:
        return None
    file = Path(hashlib.sha256(benchmark.setup_cache_key.encode()).hexdigest() + ".pickle")
    if not file.exists():
        file.write_bytes(pickle.dumps(benchmark.do_setup_cache()))
    return pickle.loads(file.read_bytes())


def _declared(benchmark: Any) -> dict[str, Any]:
    """A suite may use these names for its own data, so only a value of the right kind counts."""
    kinds = {"bytes": numbers.Real, "work": numbers.Real, "unit": str, "label": str}
    declared = {"metric": benchmark.unit}
    for source in reversed(benchmark._attr_sources):
        values = {key: getattr(source, key, None) for key in kinds}
        declared.update({key: values[key] for key in kinds if isinstance(values[key], kinds[key])})
        if getattr(source, "version", None) is not None:
            declared["version"] = benchmark.version
    if benchmark.type != "time" and benchmark.unit == "seconds":
        declared["value"] = None  # The time that counts is the one that it returns.
    return declared


def _serve(channel: Channel, benchmark: Any, declared: dict[str, Any]) -> bool:
    """Serve a benchmark with asv's own timers, which repeat its setup and switch the GC off."""
    parameters = benchmark._build_params()
    if benchmark.type != "time":
        rounds = Rounds(channel, time.perf_counter, declared=declared)
        return rounds.serve(lambda _loops, _clock: 0.0)
    is_raw = type(benchmark).__name__ == "TimerawBenchmark"
    interleaves = bool(benchmark._setups) and not is_raw

    @functools.cache
    def timer(clock: Clock) -> Any:
        benchmark.timer = clock
        make = benchmark._get_interleaved_timer if interleaves else benchmark._get_timer
        return make(*parameters)

    repeat = benchmark.repeat
    if isinstance(repeat, numbers.Real):
        repeat = repeat or LEAST_ROUNDS, repeat, math.inf
    least, most, seconds = repeat
    own = {name for source in benchmark._attr_sources for name in dir(source)}
    rounds = Rounds(
        channel,
        getattr(benchmark, "timer", time.perf_counter),
        declared=declared,
        batched=not (is_raw or interleaves),
        calls=benchmark.number or int(bool(interleaves and most)),
        least_rounds=min(int(least), LEAST_ROUNDS),
        most_rounds=int(most) or math.inf,
        most_seconds=seconds,
        least_wall=benchmark.sample_time if own & {"sample_time", "timer"} else 0,
    )
    warm_seconds = benchmark.warmup_time
    warm_up = (math.inf, warm_seconds) if warm_seconds > 0 else (int(warm_seconds < 0), 0)
    return rounds.serve(lambda loops, clock: timer(clock).timeit(loops), *warm_up)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
