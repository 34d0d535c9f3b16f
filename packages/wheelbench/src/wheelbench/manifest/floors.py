"""The oldest system that a wheel claims on each of its platforms."""

import re

from wheelbench.platforms import find_platform, parse_tag
from wheelbench.platforms.systems import Family, Floor
from wheelbench.platforms.table import split_name
from wheelbench.wheel import Wheel


def family_of(platform: str) -> Family:
    """Return the family of a platform that a contract may not know."""
    parts = split_name(platform)
    return find_platform(*parts).family if parts else Family(platform)


def floors_of(wheel: Wheel) -> dict[str, Floor | None]:
    """Map each of a wheel's platforms to the oldest system that it installs on, if it says."""
    needed = {name for binary in wheel.binaries for name in binary.needed}
    stated = max((binary.os_floor for binary in wheel.binaries if binary.os_floor), default=())
    claims: dict[str, list[Floor]] = {}
    for tag in map(parse_tag, wheel.name.platforms):
        # A Windows tag has no version, but each binary's header has.
        floor = tag.version or (stated[:2] if tag.family.floor_name else ())
        claims.setdefault(tag.repaired_name(needed), []).extend(filter(None, [floor]))
    return {platform: min(floors, default=None) for platform, floors in claims.items()}


def parse_floor(text: str) -> Floor:
    """Read a version such as "2.28" or "11"."""
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4})?", text):
        raise ValueError(f'floor must be a version such as "2.28" or "11.0", not {text!r}.')
    major, _, minor = text.partition(".")
    return int(major), int(minor or 0)


def spell_floor(floor: Floor) -> str:
    """Write a version as a contract does."""
    return ".".join(map(str, floor))
