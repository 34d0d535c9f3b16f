"""Find the line in which a test run sums itself up."""

import re

from wheelbench.errors import StepError

_PYTEST_SUMMARY = re.compile(r"^(?:=+ )?(\d+ [a-z]+[a-z\d, ]*) in [\d.]+s", re.MULTILINE)
_IMPORTED = re.compile(r"^imported \d+ [\w -]+", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def summary_of(output: str) -> str:
    """Return pytest's counts, or else what the default test imported, or else nothing."""
    plain = _COLOUR.sub("", output)
    found = _PYTEST_SUMMARY.findall(plain) or _IMPORTED.findall(plain)
    return found[-1] if found else ""


def with_summary(error: StepError, output: str) -> StepError:
    """Return the error of a failed run, with the counts where its output has them."""
    summary = summary_of(output)
    return StepError(f"{error}: {summary}" if summary else str(error))


def imports_in(output: str) -> str:
    """Return the line in which the default test counts what it imported."""
    found = _IMPORTED.search(output)
    if not found:
        raise StepError("Python exited while it imported the wheel's modules")
    return found.group()
