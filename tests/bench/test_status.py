import pytest

from wheelbench import Comparison, Outcome, Result
from wheelbench.bench.comparison import GateResult, status_of
from wheelbench.cli.output import conclude
from wheelbench.report.files import result_html
from wheelbench.report.markdown import result_markdown


def gate_result(verdicts, interruption=""):
    comparisons = (Comparison("work", verdict, pairs=48) for verdict in verdicts.split())
    return GateResult(tuple(comparisons), interruption)


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        ("same faster head-only skipped", "passed"),
        ("same inconclusive", "skipped"),
        ("head-only skipped", "skipped"),
        ("same base-only", "failed"),
        ("inconclusive slower", "failed"),
        ("same failed", "failed"),
    ],
)
def test_the_gravest_verdict_decides(verdicts, status):
    assert status_of(gate_result(verdicts), 0.02)[0] == status


def test_a_run_that_was_cut_short_fails():
    found = status_of(gate_result("same head-only", "time is up"), 0.02)
    assert found == ("failed", "1 same, 1 new; threshold 2%; time is up")


def test_an_inconclusive_workload_is_nowhere_shown_as_passed():
    found = gate_result("same inconclusive")
    status, reason = status_of(found, 0.02)
    place = {"step": "compare", "package": "demo", "target": "cp312-win_amd64"}
    result = Result(
        (Outcome(**place, status=status, reason=reason, comparisons=found.comparisons),)
    )
    assert "Steps: 0 passed, 0 failed, 1 skipped" in result_markdown(result)
    assert "<title>wheelbench: inconclusive</title>" in result_html(result)
    assert [conclude(result, "json", require_run=each) for each in (False, True)] == [0, 3]
