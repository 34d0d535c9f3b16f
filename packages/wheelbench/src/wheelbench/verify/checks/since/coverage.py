"""Compare who can install two releases, by their wheels' tags and Requires-Python."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from wheelbench.manifest.floors import spell_floor
from wheelbench.platforms import PlatformTag, parse_tag
from wheelbench.platforms.systems import Floor
from wheelbench.results import Finding
from wheelbench.results.wording import some
from wheelbench.verify.checks.since.codes import FLOOR, PLATFORM, PYTHON
from wheelbench.verify.pythons import Python, parse_python
from wheelbench.wheel import FileName

# A release that says only "Python 3" is not taken to have served older ones than this.
_USUAL_OLDEST = 8
_NEWEST_KNOWN = max(14, sys.version_info.minor)
_LAST_MICRO = 30


@dataclass(frozen=True)
class Offer:
    """What one release offers to installers."""

    wheels: Sequence[FileName]
    requires_python: SpecifierSet


class _Interpreter(NamedTuple):
    implementation: str
    version: tuple[int, ...]
    is_free_threaded: bool = False

    def __str__(self) -> str:
        digits = "".join(map(str, self.version))
        return self.implementation + digits + ("t" if self.is_free_threaded else "")


class _Build(NamedTuple):
    python: Python
    platform: str
    tag: PlatformTag

    def floor(self, interpreter: _Interpreter) -> Floor:
        return self.tag.floors(interpreter.version)[self.platform]


def check_coverage(old: Offer, new: Offer, label: str) -> Iterator[Finding]:
    """Everyone who got a wheel of the release `label` gets one of the new release."""
    before, after = set(_builds(old.wheels)), set(_builds(new.wheels))
    # An open tag such as abi3 also serves Pythons that are too new for anyone to build for.
    exact = [each.python.version for each in before | after if each.python.is_exact]
    newest = max(exact)[1] if any(each.python.is_exact for each in after) else _NEWEST_KNOWN
    served: dict[tuple[str, _Interpreter], list[_Build]] = defaultdict(list)
    for build in before:
        for interpreter in _interpreters(build.python, old.requires_python, newest):
            served[build.platform, interpreter].append(build)
    versions = {interpreter.version for _, interpreter in served}
    if excluded := _excluded(versions, old.requires_python, new.requires_python):
        change = f"from {str(old.requires_python) or 'any'} in {label} to {new.requires_python}"
        yield FLOOR.at("Requires-Python", f"It went {change}, which excludes {', '.join(excluded)}")
    risen: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (platform, interpreter), builds in sorted(served.items()):
        if not _admits(new.requires_python, interpreter.version):
            continue
        there = [each for each in after if each.platform in (platform, "any")]
        floors = [each.floor(interpreter) for each in there if _serves(each.python, interpreter)]
        earlier = min(each.floor(interpreter) for each in builds)
        found = f"{label} has a wheel for it, and this release has none"
        if not there:
            yield PLATFORM.at(platform, found)
        elif not any(_serves(each.python, interpreter) for each in after):
            yield PYTHON.at(str(interpreter), found)
        elif not floors:
            yield PLATFORM.at(f"{interpreter}-{platform}", found)
        elif min(floors) > earlier:
            family = builds[0].tag.family
            change = f"from {spell_floor(earlier)} in {label} to {spell_floor(min(floors))}"
            rise = f"{family.floor_name or family.name} rose {change}"
            risen[platform, rise].append(str(interpreter))
    for (platform, rise), names in risen.items():
        yield FLOOR.at(platform, f"For {some(names)}, the oldest {rise}")


def _builds(wheels: Iterable[FileName]) -> Iterator[_Build]:
    for tag in {tag for wheel in wheels for tag in wheel.tags}:
        platform = parse_tag(tag.platform)
        yield from (_Build(parse_python(tag), name, platform) for name in platform.floors())


def _interpreters(python: Python, required: SpecifierSet, newest: int) -> list[_Interpreter]:
    """Return the Pythons that get a wheel. CPython stands for all that take a `py` tag."""
    kind = "cp" if python.implementation == "py" else python.implementation
    if python.is_exact or not python.version:
        versions = [python.version]
    elif python.version[0] == 2:
        versions = [(2, 7)]
    else:
        first = python.version[1] if python.version[1:] else 0 if required else _USUAL_OLDEST
        versions = [(3, minor) for minor in range(first, max(first, newest) + 1)]
    found = [_Interpreter(kind, version, python.is_free_threaded) for version in versions]
    return [each for each in found if _admits(required, each.version)]


def _serves(python: Python, interpreter: _Interpreter) -> bool:
    if python.implementation != "py":
        is_own = python.implementation == interpreter.implementation
        is_threaded_alike = python.is_free_threaded == interpreter.is_free_threaded
        if not (is_own and (is_threaded_alike or python.abi == "none")):
            return False
    if python.is_exact:
        return python.version == interpreter.version
    return python.version[:1] == interpreter.version[:1] and python.version <= interpreter.version


def _releases(version: tuple[int, ...]) -> list[str]:
    return [spell_floor((*version, micro)) for micro in range(_LAST_MICRO + 1)]


def _admits(required: SpecifierSet, version: tuple[int, ...]) -> bool:
    return any(map(required.contains, _releases(version)))


def _excluded(versions: set[tuple[int, ...]], old: SpecifierSet, new: SpecifierSet) -> list[str]:
    """Name the Pythons that only the old Requires-Python admits."""
    names = []
    for version in sorted(versions):
        lost = [each for each in _releases(version) if each in old and each not in new]
        if lost and not _admits(new, version):
            names.append(spell_floor(version))
        elif lost:
            names.append(lost[0] if len(lost) == 1 else f"{lost[0]} to {lost[-1]}")
    return names
