"""The exception family. Each class carries the exit code of the command."""

import itertools
from collections.abc import Iterable

from wheelbench.redaction import redact

_LISTING_WIDTH = 200


class WheelbenchError(Exception):
    """Something went wrong. `cause` says what happened, then what to do.

    `install` is the command that installs what is missing, where one can.
    """

    exit_code = 1

    def __init__(self, cause: str, install: str = "") -> None:
        self.cause, self.install = redact(cause), install
        super().__init__(f"{self.cause}. Install it with `{install}`." if install else self.cause)


class UsageError(WheelbenchError):
    """An argument or a configuration file is wrong."""

    exit_code = 2


class MissingToolError(WheelbenchError):
    """A requested step needs a tool that is not installed."""

    exit_code = 3


class StepError(WheelbenchError):
    """One job's step failed. Other jobs go on.

    `excerpt` is what to show of the step's log, if later commands have written over the cause.
    """

    excerpt = ""


class UnavailableError(WheelbenchError):
    """One job's step cannot run on this machine, and is skipped."""

    exit_code = 3


def near_miss(word: str, known: Iterable[str]) -> str:
    """Return a question that names the nearest known word, or nothing if none is near."""
    import difflib

    nearest = difflib.get_close_matches(word.lower(), set(known), n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, or else the first choices."""
    choices = sorted(set(known))
    if not choices:
        return "There is none to choose from."
    widths = itertools.accumulate(len(each) + 2 for each in choices)
    shown = choices[: max(1, sum(width <= _LISTING_WIDTH for width in widths))]
    rest = f" and {len(choices) - len(shown):,} more" if shown != choices else ""
    return near_miss(word, choices) or f"Choose from: {', '.join(shown)}{rest}."
