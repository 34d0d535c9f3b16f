"""Time workloads with pytest-benchmark."""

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
        benchmark.extra_info.update(
            name=workload.name, label=workload.label, work=trial.work, unit=trial.unit
        )
        return benchmark.pedantic(trial.call, setup=lambda: ((trial.reset(),), {}), rounds=SAMPLES)

    return run
