import pytest

from workload import workloads_of


@pytest.mark.parametrize("workload", workloads_of("runtime"), ids=lambda workload: workload.name)
def test_runtime(measure, workload):
    assert measure(workload)
