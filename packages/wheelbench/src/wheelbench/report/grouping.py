"""Fold findings that say the same of many files into one, for a reader."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wheelbench.results import Finding
from wheelbench.results.wording import some

_LEAST_GROUP = 4
# What differs between files with one fault: hashes, and sizes or line numbers.
_PARTICULARS = re.compile(r"\b\w+=[\w-]{20,}|(?<![\w.-])\d[\d,.]*(?: [kM]B)?(?![\w-])")


def grouped(findings: Sequence[Finding]) -> list[Finding]:
    """The first of each group stands for the rest, and names some of their paths."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault(_kind(finding), []).append(finding)
    shown = []
    for group in groups.values():
        first, rest = group[0], [each.path for each in group[1:] if each.path]
        if len(group) < _LEAST_GROUP or len(rest) < len(group) - 1:
            shown += group
        else:
            shown.append(replace(first, message=f"{first.message} Likewise {some(rest, most=3)}."))
    return shown


def _kind(finding: Finding) -> tuple[str, str, str]:
    stem = finding.path.rpartition("/")[2].partition(".")[0]
    # Only where it ends a word, as in PyInit_NAME, since a short name is part of many.
    message = re.sub(r"\w+", lambda word: _without(word[0], stem), finding.message)
    return finding.code, finding.severity, _PARTICULARS.sub("", message)


def _without(word: str, stem: str) -> str:
    return word.removesuffix(stem) if word == stem or word.endswith(f"_{stem}") else word
