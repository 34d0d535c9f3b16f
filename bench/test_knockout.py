import pytest

from workload import workloads_of


@pytest.mark.parametrize("workload", workloads_of("knockout"), ids=lambda workload: workload.name)
def test_knockout(measure, workload):
    assert measure(workload)
