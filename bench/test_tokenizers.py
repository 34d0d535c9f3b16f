import pytest

from tokenizer_workloads import WORKLOADS


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_tokenizer(measure, workload):
    assert measure(workload)
