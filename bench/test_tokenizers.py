import pytest

from tokenizer_workloads import WORKLOADS


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_encode(measure, workload):
    ids, starts = measure(workload)
    assert starts[-1] == len(ids) > 0
