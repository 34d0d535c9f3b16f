"""Pair the wheels of one release with those of another."""

import re
from collections.abc import Sequence

from wheelbench.wheel import FileName


def pair_wheels(old: Sequence[FileName], new: Sequence[FileName]) -> dict[FileName, FileName]:
    """Map each new wheel to the old one for its platform, and for the nearest Python.

    Only where no wheel of the release has one, any old wheel will do.
    """
    alike = {wheel: [each for each in old if _is_alike(each, wheel)] for wheel in new}
    if not any(alike.values()):
        alike = {wheel: list(old) for wheel in new}
    return {wheel: _nearest(wheel, choices) for wheel, choices in alike.items() if choices}


def _nearest(wheel: FileName, choices: Sequence[FileName]) -> FileName:
    def distance(other: FileName) -> tuple[int, bool, int, bool, str]:
        shared = len(set(other.tags) & set(wheel.tags))
        abis = {tag.abi for tag in other.tags}.isdisjoint(tag.abi for tag in wheel.tags)
        machines = _machines(other) != _machines(wheel)
        return -shared, abis, abs(_minor(other) - _minor(wheel)), machines, other.text

    return min(choices, key=distance)


def _is_alike(one: FileName, other: FileName) -> bool:
    kinds = [{tag.interpreter[:2] for tag in each.tags} for each in (one, other)]
    same_python = bool(kinds[0] & kinds[1]) or "py" in kinds[0] | kinds[1]
    return same_python and not _machines(one).isdisjoint(_machines(other))


def _machines(wheel: FileName) -> set[str]:
    return {name for tag in wheel.platform_tags for name in tag.floors()}


def _minor(wheel: FileName) -> int:
    found = re.fullmatch(r"[a-z]+\d(\d{1,3})", wheel.tags[0].interpreter)
    return int(found[1]) if found else 0
