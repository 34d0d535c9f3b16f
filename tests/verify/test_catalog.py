"""One table gives the explanations and the docs. Run this file to write the page again."""

from pathlib import Path

import pytest

from wheelbench.errors import UsageError
from wheelbench.verify import CHECKS, explain, finding

PAGE = Path(__file__).parents[2] / "docs" / "findings.md"


def findings_page():
    """Return the text of docs/findings.md."""
    lines = [
        "# Findings",
        "",
        "Every code that [`wheelbench verify`](verify.md) reports. Errors fail a wheel, and so do",
        "warnings under `--strict`. This page is generated from `verify/catalog.py` by",
        "`python tests/verify/test_catalog.py`.",
        "",
        "| code | severity | meaning | remedy |",
        "| --- | --- | --- | --- |",
    ]
    lines += [f"| `{c.code}` | {c.severity} | {c.summary} | {c.remedy} |" for c in CHECKS]
    return "\n".join(lines) + "\n"


def test_the_docs_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == findings_page()


def test_codes_are_distinct():
    assert len({check.code for check in CHECKS}) == len(CHECKS)


def test_an_explanation_has_the_severity_and_the_remedy():
    assert explain("record-algorithm").startswith("record-algorithm (error)")
    assert explain("record-algorithm").endswith("Use sha256.")


def test_a_mistyped_code_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean 'binary-abi3'"):
        explain("binary-abi")


def test_a_finding_cannot_steer_a_terminal():
    item = finding("record-algorithm", "a\x1b[2J", "It has \udcff")
    assert (item.path, item.message) == ("a\\x1b[2J", "It has \\udcff. Use sha256.")


if __name__ == "__main__":
    PAGE.write_text(findings_page(), encoding="utf-8", newline="\n")
