"""Measure workloads with pytest-benchmark."""

import pytest

from workload import InputUnavailableError

SAMPLES = 15


@pytest.fixture(scope="session")
def unavailable():
    """Why input is missing. Without a network, one wait for it is enough."""
    return []


@pytest.fixture
def measure(benchmark, unavailable):
    def run(workload):
        try:
            trial = None if unavailable else workload.prepare()
        except InputUnavailableError as error:
            unavailable.append(str(error))
        if unavailable:
            pytest.skip(unavailable[0])
        declared = benchmark.extra_info
        declared.update(name=workload.name, label=workload.label, metric=workload.metric)
        declared.update(work=trial.work, unit=trial.unit, version=workload.version)
        is_timed = workload.metric == "seconds"
        rounds = SAMPLES if is_timed else 1
        result = benchmark.pedantic(trial.call, setup=lambda: ((trial.reset(),), {}), rounds=rounds)
        if not is_timed:
            declared["value"] = result
        return result

    return run
