import dataclasses
import io
import time

from wheelbench import Commit, Outcome
from wheelbench.report import progress


def test_only_a_step_that_has_not_ended_is_called_running(monkeypatch):
    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.01)
    bench = Outcome(step="bench", package="done", target="any", status="skipped")
    stream = io.StringIO()
    with progress.ProgressDisplay(stream) as display:
        display.started(bench, str)
        display.started(dataclasses.replace(bench, package="busy"), str)
        commit = Commit("0123456789", "Work", 0, 1)
        display.finished(dataclasses.replace(bench, status="passed", commit=commit))
        while stream.getvalue().partition("passed")[2].count("running bench busy") < 2:
            time.sleep(0.01)
    assert "running bench done" not in stream.getvalue().partition("passed")[2]
