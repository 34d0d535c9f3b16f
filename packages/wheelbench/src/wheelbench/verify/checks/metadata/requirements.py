"""Checks of what a wheel requires: other packages, extras and a version of Python."""

import re
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.fields import DUBIOUS, PROJECT_NAME
from wheelbench.verify.pythons import Python, parse_python
from wheelbench.wheel import Wheel
from wheelbench.wheel.requirements import parse_requirement, parse_specifiers

REQUIREMENT = Check.error(
    "metadata-requirement",
    "A requirement, an extra or Requires-Python is invalid.",
    "Correct it in the project: installers refuse or ignore it.",
)

_EXTRA = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")
_DEVELOPMENT_EXTRA = re.compile(
    r"(?:^|-)(?:tests?|testing|docs?|documentation|dev|devel|develop|development|lint|linting"
    r"|typing|bench|benchmarks?|ci|coverage)(?:-|$)"
)
# These are free text on some hosts, and the verdict must not depend on the host.
_MARKER_VALUES = {"platform_release": "6.1.0", "platform_version": "10.0.0", "extra": ""}
_LAST_MINOR = _LAST_MICRO = 40
_MOST_SPECIFIERS = 200


def dependency_names(wheel: Wheel, *, for_development: bool = True) -> set[str]:
    """The canonical names of all that the wheel may require, under any marker.

    Unless `for_development`, what only extras such as `test` and `docs` require is left out.
    """
    lines = (line for line in wheel.requirements if for_development or _is_for_users(line))
    names: set[str] = {
        canonicalize_name(each.name) for each in map(parse_requirement, lines) if each
    }
    return names - {wheel.name.package}


def check_requirements(wheel: Wheel) -> Iterator[Finding]:
    """Requirements parse, and the extras that they name are valid and declared."""
    if wheel.metadata is None:
        return
    path = f"{wheel.dist_info}/METADATA"
    extras = wheel.metadata.get_all("Provides-Extra")
    for extra in extras:
        if not PROJECT_NAME.fullmatch(extra):
            yield REQUIREMENT.at(path, f"The extra {extra[:80]!r} is no name")
    used = set()
    for line in wheel.requirements:
        requirement = parse_requirement(line)
        if requirement is None:
            found = f"Requires-Dist {line[:200]!r} is not a dependency specifier"
            yield REQUIREMENT.at(path, found)
        elif not _can_evaluate(requirement):
            found = f"Requires-Dist {line[:200]!r} has a marker that cannot be evaluated"
            yield REQUIREMENT.at(path, found)
        used |= set(map(canonicalize_name, _EXTRA.findall(line)))
    if undeclared := used - set(map(canonicalize_name, extras)):
        found = f"Requirements use the extra {some(undeclared)}, which no Provides-Extra declares"
        yield DUBIOUS.at(path, found)


def check_requires_python(wheel: Wheel) -> Iterator[Finding]:
    """Requires-Python parses, and admits a Python that the tags name."""
    stated = wheel.metadata.get("Requires-Python") if wheel.metadata else None
    if stated is None:
        return
    path = f"{wheel.dist_info}/METADATA"
    specifiers = parse_specifiers(stated)
    if specifiers is None:
        found = f"Requires-Python {stated[:200]!r} is not a set of version specifiers"
        yield REQUIREMENT.at(path, found)
        return
    pythons = {parse_python(tag) for tag in wheel.name.tags}
    if len(specifiers) > _MOST_SPECIFIERS or not all(python.version for python in pythons):
        return
    minors = {minor for python in pythons for minor in _minor_versions(python)}
    releases = (f"{minor}.{micro}" for micro in range(_LAST_MICRO + 1) for minor in minors)
    if not any(map(specifiers.contains, releases)):
        named = some({".".join(map(str, python.version)) for python in pythons})
        found = f"Requires-Python {stated[:200]!r} excludes the tag's Python {named}"
        yield REQUIREMENT.at(path, found)


def _minor_versions(python: Python) -> list[str]:
    major, first = (*python.version, 0)[:2]
    last = first if python.is_exact else max(first, _LAST_MINOR)
    return [f"{major}.{minor}" for minor in range(first, last + 1)]


def _can_evaluate(requirement: Requirement) -> bool:
    try:
        if requirement.marker:
            requirement.marker.evaluate(_MARKER_VALUES)
    except (ValueError, KeyError, RecursionError):
        return False
    return True


def _is_for_users(line: str) -> bool:
    extras = [canonicalize_name(extra) for extra in _EXTRA.findall(line)]
    return not extras or not all(map(_DEVELOPMENT_EXTRA.search, extras))
