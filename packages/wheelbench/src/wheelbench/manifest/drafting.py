"""Draft a contract from built wheels, or bring one up to date with them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wheelbench.errors import UsageError
from wheelbench.manifest import breaches
from wheelbench.manifest.contract import VERSION, Contract, parse_contract, read_contract, selects
from wheelbench.manifest.editing import Editor
from wheelbench.manifest.floors import floors_of, spell_floor
from wheelbench.manifest.names import is_platform_specific, portable_path
from wheelbench.manifest.origin import origin_of
from wheelbench.manifest.patterns import Patterns
from wheelbench.platforms import PLATFORMS
from wheelbench.results.checks import lookup
from wheelbench.wheel import Wheel

_HEADROOM = 1.5
_FIRST_DRAFT = """\
# What the wheels of {package} must be. `wheelbench manifest update` drafts the rest of this
# file from built wheels, and keeps your comments. What is not stated here is not checked.
#
#   files           each must be in the wheel, and the wheel may hold no others
#   optional-files  may be in the wheel
#   libraries       may be linked or bundled
#   floor           the oldest glibc, musl or macOS that a release must install on
#   max-size-mb     the budget for the wheel's file
#
# A table such as [platforms."manylinux_*"] adds to these. In a name, * stands for any text.
version = {version}
"""


@dataclass(frozen=True)
class Edit:
    """One change to a contract, or a limit that was `kept` although a wheel breaks it."""

    action: Literal["added", "removed", "kept"]
    platform: str | None
    key: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Draft:
    """A contract's new text, the wheels that it was drafted from, and what changed."""

    package: str
    path: Path
    text: str
    wheels: tuple[str, ...]
    edits: tuple[Edit, ...]


def first_draft(package: str) -> str:
    """Return the contract of a package with no wheel yet. It explains itself, and asks nothing."""
    return _FIRST_DRAFT.format(package=package, version=VERSION)


def draft_contract(package: str, path: Path, wheels: Sequence[Wheel]) -> Draft:
    """Return the contract at `path`, changed to admit the wheels. No floor or budget is raised."""
    text = first_draft(package)
    if path.exists():
        read_contract(path)
        text = path.read_bytes().decode("utf-8-sig")
    drafting = _Drafting(path, text, wheels)
    drafting.drop_missing_files()
    drafting.add_new_files()
    for platform in drafting.wheels:
        drafting.add_libraries(platform)
        drafting.add_limits(platform)
    names = tuple(wheel.name.text for wheel in wheels)
    return Draft(package, path, drafting.editor.text(), names, tuple(drafting.edits))


class _Drafting:
    def __init__(self, path: Path, text: str, wheels: Sequence[Wheel]) -> None:
        self.editor = Editor(text)
        self.edits: list[Edit] = []
        self.wheels = _by_platform(wheels)
        self._path = path
        contract = self._contract()
        # Wheels for only new platforms say nothing of those that the contract already describes.
        self._speaks_for_all = not contract.platforms or any(map(contract.keys_for, self.wheels))

    def drop_missing_files(self) -> None:
        """Remove an entry that no wheel has, and make optional one that only some have."""
        contract = self._contract()
        for key, terms in [(None, contract), *contract.platforms.items()]:
            covered = [name for name in self.wheels if key is None or selects(key, name)]
            expected = Patterns(terms.files or ())
            lacking = [
                set(expected.unmatched({*wheel.files, *map(portable_path, wheel.files)}))
                for platform in covered
                for wheel in self.wheels[platform]
            ]
            missing = set().union(*lacking)
            if missing:
                gone = missing.intersection(*lacking) if self._speaks_for_all else set()
                self.editor.remove(key, "files", sorted(missing))
                self.edits += [Edit("removed", key, "files", name) for name in sorted(missing)]
                self._add(key, "optional-files", missing - gone, "not every wheel has it")

    def add_new_files(self) -> None:
        """List each new file at the top if all the wheels have it, else under its platforms."""
        contract = self._contract()
        unlisted = {
            platform: [_unlisted(wheel, contract, platform) for wheel in wheels]
            for platform, wheels in self.wheels.items()
        }
        shared: set[str] = set()
        if self._speaks_for_all:
            shared = set.intersection(*(names for each in unlisted.values() for names in each))
            shared = {name for name in shared if not is_platform_specific(name)}
        self._add(None, "files", shared)
        for platform, each in unlisted.items():
            always = set.intersection(*each)
            self._add(platform, "files", always - shared)
            sometimes = set.union(*each) - always
            self._add(platform, "optional-files", sometimes, "not every wheel has it")

    def add_libraries(self, platform: str) -> None:
        """Allow what the wheels link. None is removed, since another toolchain may need it."""
        wheels, terms = self.wheels[platform], self._contract().terms_for(platform)
        linked = {name for wheel in wheels for name in breaches.libraries_to_list(wheel)}
        if terms.libraries is not None:
            allowed = breaches.allowed_libraries(terms)
            self._add(platform, "libraries", (name for name in linked if name not in allowed))
            return
        static_cxx = any("libc++" in origin_of(wheel).components for wheel in wheels)
        # With what the usual toolchains link unasked, a draft from one admits the others.
        family = PLATFORMS[platform].family
        runtimes, cxx = family.c_runtime.split(), family.cxx_runtime.split()
        runtimes += cxx if static_cxx or linked.intersection(cxx) else []
        covered = Patterns(runtimes)
        self.editor.add(platform, "libraries", [])
        self._add(platform, "libraries", [*runtimes, *(n for n in linked if n not in covered)])

    def add_limits(self, platform: str) -> None:
        """State a floor and a budget where there is none, and report those that are broken."""
        wheels, terms = self.wheels[platform], self._contract().terms_for(platform)
        if terms.floor is None and PLATFORMS[platform].family.usual_floor:
            floor, note = _floor(platform, wheels)
            self.editor.state(platform, "floor", floor)
            self.edits.append(Edit("added", platform, "floor", floor, note))
        if terms.max_size_mb is None:
            largest = max(wheel.size for wheel in wheels)
            budget = math.ceil(largest * _HEADROOM / breaches.MEGABYTE * 10) / 10
            self.editor.state(platform, "max-size-mb", budget)
            note = f"the largest wheel has {largest:,} bytes"
            self.edits.append(Edit("added", platform, "max-size-mb", f"{budget:g}", note))
        terms = self._contract().terms_for(platform)
        limits = {breaches.FLOOR.code: ("floor", str(terms.floor))}
        limits[breaches.SIZE.code] = ("max-size-mb", f"{terms.max_size_mb:g}")
        for wheel in wheels:
            for breach in breaches.check_limits(wheel, terms, platform, floors_of(wheel)[platform]):
                if breach.code in limits:
                    found = breach.message.removesuffix(lookup(breach.code).remedy)
                    note = f"{wheel.name.text} fails: {found}Raise it yourself if that is meant"
                    self.edits.append(Edit("kept", platform, *limits[breach.code], note))

    def _add(self, platform: str | None, key: str, entries: Iterable[str], note: str = "") -> None:
        if ordered := sorted(entries):
            self.editor.add(platform, key, ordered)
            self.edits += [Edit("added", platform, key, entry, note) for entry in ordered]

    def _contract(self) -> Contract:
        return parse_contract(self.editor.values(), self._path)


def _by_platform(wheels: Sequence[Wheel]) -> dict[str, list[Wheel]]:
    groups = defaultdict(list)
    for wheel in wheels:
        for platform in floors_of(wheel):
            if platform not in PLATFORMS:
                raise UsageError(
                    f"{wheel.path} is for {platform}, which a contract cannot describe. "
                    "Choose the other wheels with --target."
                )
            groups[platform].append(wheel)
    return dict(sorted(groups.items()))


def _unlisted(wheel: Wheel, contract: Contract, platform: str) -> set[str]:
    terms = contract.terms_for(platform)
    listed = Patterns([*(terms.files or ()), *(terms.optional_files or ())])
    names = breaches.files_to_list(wheel)
    new = {name for path, name in names.items() if name not in listed and path not in listed}
    # A library or a data file may carry the project's version in its name.
    version = str(wheel.name.version)
    whole = re.compile(rf"(?<!\d)(?<!\d\.){re.escape(version)}(?!\.?\d)")
    return {whole.sub("*", name) for name in new} if "." in version else new


def _floor(platform: str, wheels: Sequence[Wheel]) -> tuple[str, str]:
    portable = [wheel for wheel in wheels if not origin_of(wheel).is_host_build]
    floors = [floor for wheel in portable if (floor := floors_of(wheel)[platform])]
    if floors and any(origin_of(wheel).builder != "local" for wheel in portable):
        return spell_floor(max(floors)), "as the wheels are tagged"
    floor = max([*floors, PLATFORMS[platform].family.usual_floor])
    return spell_floor(floor), "the usual floor of a release build, since none was seen"
