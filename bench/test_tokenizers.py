import pytest

from workload import workloads_of


@pytest.mark.parametrize("workload", workloads_of("tokenizer"), ids=lambda workload: workload.name)
def test_tokenizer(measure, workload):
    assert measure(workload)
