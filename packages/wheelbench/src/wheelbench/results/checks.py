"""Declare the code of a finding, with its severity and its remedy, and look one up."""

import textwrap
from dataclasses import dataclass
from importlib import import_module
from typing import Self

from wheelbench.errors import UsageError, suggestion
from wheelbench.importing import IMPORT_LOCK
from wheelbench.results import Finding, Severity
from wheelbench.results.wording import one_line

# Importing these declares every code. They lie in higher layers, and load only for a lookup.
_DECLARING = (
    "verify.checks.order",
    "verify.checks.folder.agreement",
    "verify.checks.sdist.contents",
    "verify.checks.sdist.beside",
    "verify.checks.pypi.codes",
    "verify.checks.since.codes",
    "manifest.breaches",
    "testing.imports",
)
_DECLARED: dict[str, "Check"] = {}


@dataclass(frozen=True)
class Check:
    """A stable code, what it means, and what to do about it."""

    code: str
    severity: Severity
    summary: str
    remedy: str

    def __post_init__(self) -> None:
        if _DECLARED.setdefault(self.code, self) != self:
            raise ValueError(f"{self.code} is declared twice")

    @classmethod
    def error(cls, code: str, summary: str, remedy: str) -> Self:
        """Declare a code that fails a wheel."""
        return cls(code, "error", summary, remedy)

    @classmethod
    def warning(cls, code: str, summary: str, remedy: str) -> Self:
        """Declare a code that fails a wheel only under --strict."""
        return cls(code, "warning", summary, remedy)

    def at(self, path: str, found: str, remedy: str = "") -> Finding:
        """Make a finding whose message says what was found, and then the remedy."""
        message = f"{found.rstrip('.')}. {remedy or self.remedy}"
        return Finding(self.code, self.severity, one_line(path), one_line(message))


def all_checks() -> dict[str, Check]:
    """Return every check, sorted by its code."""
    with IMPORT_LOCK:
        for module in _DECLARING:
            import_module(f"wheelbench.{module}")
    return dict(sorted(_DECLARED.copy().items()))


def lookup(code: str) -> Check:
    """Return the check with this code."""
    if check := _DECLARED.get(code) or all_checks().get(code):
        return check
    raise UsageError(f"'{code}' is not the code of a finding. {suggestion(code, all_checks())}")


def explain(code: str) -> str:
    """Describe one code for the terminal."""
    check = lookup(code)
    paragraphs = (f"{check.code} ({check.severity})", check.summary, f"Remedy: {check.remedy}")
    return "\n\n".join(textwrap.fill(paragraph, 80) for paragraph in paragraphs)
