"""Checks of what a wheel requires: other packages, extras and a version of Python."""

import re
from collections.abc import Iterator
from functools import lru_cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelbench.results import Finding
from wheelbench.verify.catalog import finding, some
from wheelbench.verify.pythons import parse_python
from wheelbench.wheel import Wheel

NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?")
_EXTRA = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> Requirement | None:
    """Return None for text that is no dependency specifier."""
    try:
        return Requirement(text)
    except (ValueError, SyntaxError, RecursionError):
        return None


def parse_specifiers(text: str) -> SpecifierSet | None:
    """Return None for text that is no set of version specifiers."""
    try:
        specifiers = SpecifierSet(text)
        # Versions are parsed on first use, which fails on a number of thousands of digits.
        hash(specifiers)
    except ValueError:
        return None
    return specifiers


def dependency_names(wheel: Wheel) -> set[str]:
    """The canonical names of all that the wheel may require, under any marker."""
    requirements = map(parse_requirement, wheel.requirements)
    names: set[str] = {canonicalize_name(each.name) for each in requirements if each}
    return names - {wheel.name.package}


def check_requirements(wheel: Wheel) -> Iterator[Finding]:
    """Requirements parse, and the extras that they name are valid and declared."""
    if wheel.metadata is None:
        return
    path = f"{wheel.dist_info}/METADATA"
    extras = wheel.metadata.get_all("Provides-Extra")
    for extra in extras:
        if not NAME.fullmatch(extra):
            yield finding("metadata-requirement", path, f"The extra {extra[:80]!r} is no name")
    used = set()
    for line in wheel.requirements:
        if parse_requirement(line) is None:
            found = f"Requires-Dist {line[:200]!r} is not a dependency specifier"
            yield finding("metadata-requirement", path, found)
        used |= set(map(canonicalize_name, _EXTRA.findall(line)))
    if undeclared := used - set(map(canonicalize_name, extras)):
        found = f"Requirements use the extra {some(undeclared)}, which no Provides-Extra declares"
        yield finding("metadata-dubious", path, found)


def check_requires_python(wheel: Wheel) -> Iterator[Finding]:
    """Requires-Python parses, and admits a Python that the tags name."""
    stated = wheel.metadata.get("Requires-Python") if wheel.metadata else None
    if stated is None:
        return
    path = f"{wheel.dist_info}/METADATA"
    specifiers = parse_specifiers(stated)
    if specifiers is None:
        found = f"Requires-Python {stated[:200]!r} is not a set of version specifiers"
        yield finding("metadata-requirement", path, found)
        return
    pythons = {parse_python(tag) for tag in wheel.name.tags}
    if all(python.is_exact for python in pythons):
        minors = {".".join(map(str, python.version)) for python in pythons}
        releases = (f"{minor}.{micro}" for minor in minors for micro in range(40))
        if not any(map(specifiers.contains, releases)):
            found = f"Requires-Python {stated[:200]!r} excludes the tag's Python {some(minors)}"
            yield finding("metadata-requirement", path, found)


CHECKS = (check_requirements, check_requires_python)
