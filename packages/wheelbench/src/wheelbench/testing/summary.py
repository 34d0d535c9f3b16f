"""Read the counts with which pytest and unittest end a run."""

import re
from dataclasses import dataclass

from wheelbench.errors import StepError

_COUNT = r"\d+ (?:subtests )?(?:x?passed|x?failed|skipped|deselected|warnings?|errors?|rerun)"
_COLLECTED = r"(?:no|[\d/]+) tests? collected(?: \(\d+ deselected\))?"
_MARKS = re.compile(
    r"(?P<start>= test session starts =)"
    r"|(?P<captured>^-+ Captured \w+ \w+ -+$)"
    r"|^(?P<progress>[.sxXFE]+) +\[ *\d+%\]$"
    rf"|^(?P<banner>=+ )?(?P<pytest>(?:no tests ran|{_COLLECTED}|{_COUNT})(?:, \d+ [a-z ]+?)*)"
    r" in [\d.]+(?:s| seconds)(?: \(.*\))?(?: =+)?$"
    r"|^Ran (?P<unittest>\d+) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(?P<details>.*)",
    re.MULTILINE,
)
_PYTEST_RAN = re.compile(r"\b[1-9]\d* (?:subtests )?x?(?:passed|failed)")
_UNITTEST_PASSED = re.compile(r"^[sx]*\.[.sx]*\n-{70}$|(?:^| \.\.\. )ok$", re.MULTILINE)


class NoTestError(StepError):
    """A command ended well, and said that it ran no test."""


@dataclass(frozen=True)
class _Run:
    counts: str
    ran_a_test: bool


def judged_summary(what: str, output: str) -> str:
    """Return the last counts that show a test. Raise NoTestError if there are only others."""
    runs = _runs(output)
    if runs and not any(run.ran_a_test for run in runs):
        raise NoTestError(f"{what} ran no test: {runs[-1].counts or 'all were skipped'}")
    return next((run.counts for run in reversed(runs) if run.ran_a_test), "")


def with_summary(error: StepError, output: str) -> StepError:
    """Return the error of a failed run, with the counts where its output has them."""
    counts = [run.counts for run in _runs(output) if run.counts]
    return StepError(f"{error}: {counts[-1]}" if counts else str(error))


def _runs(output: str) -> list[_Run]:
    """Return each run of the command itself, and none that one of its tests printed."""
    # On Windows, a line that a test has captured gets a second carriage return.
    output = output.replace("\r", "")
    runs: list[_Run] = []
    depth = previous = 0
    in_capture = False
    for mark in _MARKS.finditer(output):
        if mark["start"]:
            depth += 1
        elif mark["captured"]:
            # A quiet run has no first line, so this is all that shows it to be under way.
            in_capture = in_capture or not depth
        elif mark["pytest"]:
            depth = max(0, depth - bool(mark["banner"]))
            if not (depth or (in_capture and mark["banner"])):
                in_capture = False
                runs.append(_Run(mark["pytest"], bool(_PYTEST_RAN.search(mark["pytest"]))))
        elif depth or in_capture:
            pass
        elif mark["progress"]:  # With -qq, pytest prints no more than this.
            runs.append(_Run("", bool(mark["progress"].strip("sE"))))
        else:
            runs.append(_unittest_run(mark, output[previous : mark.start()]))
        previous = mark.end()
    return runs


def _unittest_run(mark: re.Match[str], progress: str) -> _Run:
    total = int(mark["unittest"])
    skipped = sum(map(int, re.findall(r"skipped=(\d+)", mark["details"])))
    # A skipped class or subtest counts as skipped, but not among the tests that ran.
    ran = total > skipped or (total > 0 and bool(_UNITTEST_PASSED.search(progress)))
    return _Run(f"unittest ran {total}{mark['details']}", ran)
