"""Requirements and version specifiers, parsed so that no later use of them fails."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.utils import canonicalize_name

from wheelbench.importing import IMPORT_LOCK

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_LAST_MINOR = 40
_MOST_SPECIFIERS = 200
# Versions are parsed on first use, and Python may refuse a number of over 640 digits.
_ENDLESS_NUMBER = re.compile(r"(?<!\d)\d{641}")


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> "Requirement | None":
    """Return None for text that is no dependency specifier."""
    with IMPORT_LOCK:  # Reading a wheel need not wait for it.
        from packaging.requirements import Requirement

    try:
        return None if _ENDLESS_NUMBER.search(text) else Requirement(text)
    except (ValueError, SyntaxError, RecursionError):
        return None


def parse_specifiers(text: str) -> SpecifierSet | None:
    """Return None for text that is no set of version specifiers."""
    try:
        return None if _ENDLESS_NUMBER.search(text) else SpecifierSet(text)
    except ValueError:
        return None


def allowed_pythons(tags: Iterable[Tag], requires_python: str | None) -> Iterator[tuple[int, int]]:
    """Yield each minor version of Python 3 that both allow, the oldest first."""
    minors: set[int] = set()
    for tag in tags:
        if match := re.fullmatch(r"([a-z]+)3_?([0-9]{0,2})", tag.interpreter):
            is_open = match[1] == "py" or not match[2] or tag.abi.startswith("abi3")
            first = int(match[2] or 0)
            minors.update(range(first, _LAST_MINOR) if is_open else [first])
    specifiers = parse_specifiers(requires_python or "") or SpecifierSet()
    for minor in sorted(minors) if len(specifiers) <= _MOST_SPECIFIERS else ():
        if any(specifiers.contains(f"3.{minor}.{micro}") for micro in (99, 0)):
            yield 3, minor


def oldest_python(tags: Iterable[Tag], requires_python: str | None) -> tuple[int, int] | None:
    """The oldest Python 3 that a wheel promises, and that any check here knows."""
    oldest = next(allowed_pythons(tags, requires_python), None)
    if oldest == (3, 0):
        # Nobody who writes ">=3" or ">=2.7" means 3.0, or would give up f-strings for it.
        return (3, 6) if requires_python else None
    return oldest and max(oldest, (3, 5))


def spell_requirement(text: str) -> str:
    """Spell a requirement one way, since build backends differ in quotes, spaces and order."""
    requirement = parse_requirement(text)
    if requirement is None:
        return text
    try:
        return canonicalize_name(requirement.name) + str(requirement)[len(requirement.name) :]
    except RecursionError:
        return text
