import dataclasses

import measured
from samples import needs_git
from wheelbench import Result
from wheelbench.history.run import run_of
from wheelbench.report.charts import charts_of
from wheelbench.report.overview import side_by_side

pytestmark = needs_git
ELSEWHERE = dataclasses.replace(measured.X86, cpu="A third CPU")


def speeds(outcomes, recorded):
    """Another machine has run another workload, so that there is a table."""
    other = measured.outcome((outcomes or recorded)[0].commit, ELSEWHERE, other=1)
    table = side_by_side(Result(tuple(outcomes)), list(map(run_of, [other, *recorded])))
    [cells] = (row[1:] for row in table.rows if row[0] == "demo: parse")
    return sorted(filter(None, cells))


def test_one_machine_gets_no_table(tmp_path):
    [commit] = measured.commits(tmp_path, 1)
    assert side_by_side(Result((measured.outcome(commit, parse=0.02),)), []) is None


def test_the_speed_is_that_of_the_results_newest_commit(tmp_path):
    first, second = measured.commits(tmp_path, 2)
    old, new = measured.outcome(first, parse=0.02), measured.outcome(second, parse=0.01)
    recorded_already = dataclasses.replace(new, status="skipped", measurements=())
    assert speeds([old, recorded_already], [new, old]) == ["100 MB/s"]
    assert speeds([old], [new]) == ["50.0 MB/s"]


def test_machines_may_differ_in_a_workloads_version_until_it_changes(tmp_path):
    *earlier, last = measured.commits(tmp_path, 3)
    recorded = [
        measured.outcome(commit, hardware, version, parse=seconds)
        for commit in earlier
        for hardware, version, seconds in ((measured.X86, "lf", 0.01), (measured.ARM, "crlf", 0.02))
    ]
    assert speeds([], recorded) == ["100 MB/s", "50.0 MB/s"]
    assert len(charts_of(list(map(run_of, recorded)))) == 2
    changed = measured.outcome(last, measured.X86, "new", parse=0.1)
    assert speeds([changed], recorded) == speeds([], [*recorded, changed]) == ["10.0 MB/s"]
