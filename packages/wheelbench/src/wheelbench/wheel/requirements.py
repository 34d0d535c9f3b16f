"""Requirements and version specifiers, parsed so that no later use of them fails."""

import re
from functools import lru_cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

# Versions are parsed on first use, and Python may refuse a number of over 640 digits.
_ENDLESS_NUMBER = re.compile(r"(?<!\d)\d{641}")


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> Requirement | None:
    """Return None for text that is no dependency specifier."""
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


def spell_requirement(text: str) -> str:
    """Spell a requirement one way, since build backends differ in quotes, spaces and order."""
    requirement = parse_requirement(text)
    if requirement is None:
        return text
    try:
        return canonicalize_name(requirement.name) + str(requirement)[len(requirement.name) :]
    except RecursionError:
        return text
