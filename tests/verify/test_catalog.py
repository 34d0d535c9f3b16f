"""The declarations give the explanations and the docs. Run this file to write the page again."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import wheelbench
from wheelbench.errors import UsageError
from wheelbench.results.checks import Check, all_checks, lookup
from wheelbench.verify import explain
from wheelbench.verify.checks import order

SOURCE = Path(wheelbench.__file__).parent
PAGE = Path(__file__).parents[2] / "docs" / "findings.md"


def findings_page():
    """Return the text of docs/findings.md."""
    lines = [
        "# Findings",
        "",
        "Every code that [`wheelbench verify`](verify.md) reports. Errors fail a wheel, and so do",
        "warnings under `--strict`. This page is generated from the checks' declarations by",
        "`python tests/verify/test_catalog.py`.",
        "",
        "| code | severity | meaning | remedy |",
        "| --- | --- | --- | --- |",
    ]
    checks = all_checks().values()
    lines += [f"| `{c.code}` | {c.severity} | {c.summary} | {c.remedy} |" for c in checks]
    return "\n".join(lines) + "\n"


def test_the_docs_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == findings_page()


def test_a_code_cannot_be_declared_twice():
    with pytest.raises(ValueError, match="declared twice"):
        Check.error("record-hash", "Something else.", "Nothing.")


def test_a_fresh_process_knows_every_code_that_the_source_declares():
    pattern = re.compile(r'Check\.(?:error|warning)\(\s*"([\w-]+)"')
    texts = [path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")]
    script = "from wheelbench.results.checks import all_checks; print(*all_checks())"
    known = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert known == sorted(code for text in texts for code in pattern.findall(text))


def test_every_module_of_checks_on_one_wheel_is_run():
    others = "folder", "pypi", "sdist", "since"
    files = {p for p in SOURCE.glob("verify/checks/*/[!_]*.py") if p.parent.name not in others}
    assert {Path(module.__file__) for module in order.MODULES} == files


def test_an_explanation_has_the_severity_and_the_remedy():
    assert explain("record-algorithm").startswith("record-algorithm (error)")
    assert explain("record-algorithm").endswith("Use sha256.")


def test_a_mistyped_code_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean 'binary-abi3'"):
        explain("binary-abi")


def test_a_finding_cannot_steer_a_terminal():
    item = lookup("record-algorithm").at("a\x1b[2J", "It has \udcff")
    assert (item.path, item.message) == ("a\\x1b[2J", "It has \\udcff. Use sha256.")


if __name__ == "__main__":
    PAGE.write_text(findings_page(), encoding="utf-8", newline="\n")
