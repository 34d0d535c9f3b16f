"""A result as GitHub Actions annotations."""

from wheelbench.report.tables import title
from wheelbench.results import Result
from wheelbench.results.wording import printable


def annotations(result: Result) -> str:
    """Return a workflow command for each finding and each failure, errors first."""
    found: list[tuple[str, str, str]] = []
    for outcome in result.outcomes:
        for finding in outcome.findings:
            message = f"{finding.path}: {finding.message}" if finding.path else finding.message
            found.append((finding.severity, f"{finding.code} in {outcome.wheel}", message))
        explained = any(finding.severity == "error" for finding in outcome.findings)
        if outcome.status == "failed" and not explained:
            parts = outcome.reason, outcome.log_tail, outcome.reproduce
            found.append(("error", title(outcome), "\n".join(filter(None, parts))))
    return "".join(
        f"::{level} title={_property(heading)}::{_data(message)}\n"
        for level, heading, message in sorted(found, key=lambda each: each[0])
    )


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
