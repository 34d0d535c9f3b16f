"""The exception family. Each class carries the exit code of the command."""

from collections.abc import Iterable

from wheelbench.redaction import redact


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
    """One job's step failed. Other jobs go on."""


class UnavailableError(WheelbenchError):
    """One job's step cannot run on this machine, and is skipped."""

    exit_code = 3


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, or else the choices."""
    import difflib

    choices = sorted(set(known))
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."
