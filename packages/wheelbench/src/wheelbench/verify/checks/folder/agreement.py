"""Checks across the wheels of one folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.platforms import PlatformTag
from wheelbench.results import Finding
from wheelbench.results.checks import Check, lookup
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.entry_points import command_names
from wheelbench.wheel import FileName, Headers, Member, Wheel, install_location
from wheelbench.wheel.requirements import parse_specifiers, spell_requirement

METADATA = Check.error(
    "folder-metadata",
    "Wheels of one version differ in their metadata. Resolvers read only one of them.",
    "Build all from one commit, and put platform differences in environment markers.",
)
EXTRAS = Check.warning(
    "folder-extras",
    "Wheels of one version differ in what their extras require.",
    "Put platform differences in environment markers.",
)
PYTHON_FILES = Check.error(
    "folder-python-files",
    "Wheels of one version differ in their Python files.",
    "Build all from one commit, or waive a file that is generated for each platform.",
)
BUILD_RECORD = Check.warning(
    "folder-build-record",
    "Wheels of one version differ in a Python file that is named like a record of the build.",
    "Waive it, if the build writes it for each platform.",
)
SUBFOLDERS = Check.warning(
    "folder-subfolders",
    "Wheels of one version, in different subfolders, differ in metadata or Python files.",
    "If they are one release, build all from one commit.",
)
SHARED_PATH = Check.error(
    "folder-shared-path",
    "Two packages install the same path or command.",
    "Ship it in one of them only: each overwrites and uninstalls the other's.",
)

# What resolvers and indexes take from whichever wheel they meet first. The other fields vary
# with the version of the build backend, or with the licences of bundled libraries.
_FIELDS = ("Requires-Dist", "Requires-Python", "Provides-Extra", "Summary", "License-Expression")
# Such as NumPy's __config__.py and contourpy's _build_config.py.
_RECORDS_BUILD = re.compile(r"(?:^|/)(?:__config__|_*(?:build|distributor)_\w+|_build)\.py$")


@dataclass(frozen=True)
class Summary:
    """The little of a wheel that is kept until all are read."""

    folder: Path
    name: FileName
    platforms: list[PlatformTag]
    dist_info: str
    fields: Mapping[str, frozenset[str]]
    # By the place of installation.
    files: Mapping[str, Member]
    # The same for the commands of entry points, each with the file that declares it.
    commands: Mapping[str, Member]


@dataclass(frozen=True)
class _Claim:
    key: int
    summary: Summary
    place: str
    member: Member


def summarise(wheel: Wheel, folder: Path) -> Summary:
    """Keep what the checks across wheels need."""
    fields = resolver_fields(wheel.metadata) if wheel.metadata else {}
    entry_points = wheel.documents.get(f"{wheel.dist_info}/entry_points.txt", b"")
    lines = entry_points.decode(errors="replace").replace(" ", "").split()
    fields["entry points"] = frozenset(line for line in lines if "=" in line)
    files = {}
    for path, member in wheel.files.items():
        scheme, inner = install_location(path)
        if scheme != "headers":
            files[inner if scheme == "site" else f"<{scheme}>/{inner}"] = member
    declaration = Member(f"{wheel.dist_info}/entry_points.txt", 0, "")
    commands = {f"<scripts>/{name}": declaration for name in command_names(wheel)}
    platforms, dist_info = wheel.name.platform_tags, wheel.dist_info or ""
    return Summary(folder, wheel.name, platforms, dist_info, fields, files, commands)


def resolver_fields(metadata: Headers) -> dict[str, frozenset[str]]:
    """Return what resolvers read, spelled one way."""
    return {
        field: frozenset(_normal(field, value) for value in metadata.get_all(field))
        for field in _FIELDS
    }


def describe_change(own: frozenset[str], other: frozenset[str]) -> str:
    """Say what one field has and lacks, beside the same field elsewhere."""
    sides = (("has", own - other), ("lacks", other - own))
    return " and ".join(f"{verb} {some(items)}" for verb, items in sides if items)


def check_folders(summaries: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """Yield each finding with the key of the wheel that it belongs to."""
    folders: dict[Path, dict[int, Summary]] = defaultdict(dict)
    releases: dict[Hashable, dict[int, Summary]] = defaultdict(dict)
    for key, summary in sorted(summaries.items()):
        folders[summary.folder][key] = summary
        releases[summary.folder, summary.name.package, summary.name.version][key] = summary
    for release in releases.values():
        if len(release) > 1:
            yield from check_same_metadata(release)
            yield from check_same_python(release)
    for folder in folders.values():
        yield from check_shared_paths(folder)


def check_subfolders(summaries: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """Compare one version's wheels across folders. Copies of one name are separate builds."""
    copies = Counter(summary.name.text for summary in summaries.values())
    releases: dict[Hashable, dict[int, Summary]] = defaultdict(dict)
    for key, summary in sorted(summaries.items()):
        if copies[summary.name.text] == 1:
            releases[summary.name.package, summary.name.version][key] = summary
    for release in releases.values():
        if len({summary.folder for summary in release.values()}) > 1:
            yield from check_same_metadata(release)
            yield from check_same_python(release)


def as_subfolder_warning(found: Finding) -> Finding:
    """Soften a finding: wheels in different folders need not be meant as one release."""
    message = found.message.removesuffix(lookup(found.code).remedy).rstrip()
    return SUBFOLDERS.at(found.path, message)


def check_same_metadata(release: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """One version's wheels agree in what resolvers read."""
    for field in (*_FIELDS, "entry points"):
        values = {key: each.fields[field] for key, each in release.items() if field in each.fields}
        for key, model in _outliers(values):
            change = describe_change(values[key], values[model])
            found = f"Unlike {release[model].name.text}, in {field} it {change}"
            file = "METADATA" if field in _FIELDS else "entry_points.txt"
            is_optional = all("extra ==" in item for item in values[key] ^ values[model])
            check = EXTRAS if is_optional else METADATA
            yield key, check.at(f"{release[key].dist_info}/{file}", found)


def check_same_python(release: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """One version's wheels have the same Python files, apart from line ends."""
    places = {place for each in release.values() for place in each.files}
    for place in sorted(place for place in places if place.endswith((".py", ".pyi"))):
        members = {key: each.files.get(place) for key, each in release.items()}
        values = {
            key: member.text_crc if member else None
            for key, member in members.items()
            if not (member and is_patched_by_repair(member, release[key]))
        }
        for key, model in _outliers(values):
            member, other = members[key], release[model].name.text
            if member is None:
                yield key, PYTHON_FILES.at(place, f"It is missing, but in {other}")
            else:
                relation = "differs from the one in" if members[model] else "is not in"
                check = BUILD_RECORD if _RECORDS_BUILD.search(place) else PYTHON_FILES
                yield key, check.at(member.path, f"It {relation} {other}")


def check_shared_paths(folder: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """No two packages that can be installed together install one path."""
    if len({summary.name.package for summary in folder.values()}) < 2:
        return
    first: dict[str, str] = {}
    contested = set()
    for summary in folder.values():
        for place in (*summary.files, *summary.commands):
            if first.setdefault(place.lower(), summary.name.package) != summary.name.package:
                contested.add(place.lower())
    claims: dict[str, list[_Claim]] = defaultdict(list)
    for key, summary in folder.items():
        for place, member in (*summary.files.items(), *summary.commands.items()):
            if place.lower() in contested:
                claims[place.lower()].append(_Claim(key, summary, place, member))
    for _, rivals in sorted(claims.items()):
        for claim in rivals:
            if rival := next((other for other in rivals if _clash(claim, other)), None):
                found = f"{rival.summary.name.text} installs {rival.place} too"
                yield claim.key, SHARED_PATH.at(claim.member.path, found)


def _clash(one: _Claim, other: _Claim) -> bool:
    if one.summary.name.package == other.summary.name.package:
        return False
    # The portions of a pkgutil namespace each carry the same __init__.py.
    is_same = one.place == other.place and one.member.digest == other.member.digest
    if is_same and one.place.endswith("/__init__.py") and one.member.extends_path:
        return False
    pairs = product(one.summary.platforms, other.summary.platforms)
    return any(_meet(a, b, same_case=one.place == other.place) for a, b in pairs)


def _meet(a: PlatformTag, b: PlatformTag, *, same_case: bool) -> bool:
    if not same_case and (a.family.is_case_sensitive or b.family.is_case_sensitive):
        return False
    is_alike = a.system == b.system and not set(a.architectures).isdisjoint(b.architectures)
    return is_alike or "any" in (a.text, b.text)


def is_patched_by_repair(member: Member, summary: Summary) -> bool:
    """Whether delvewheel or repairwheel wrote the code that finds bundled DLLs into this file."""
    is_patched = member.finds_dlls or member.sets_path
    return is_patched and any(".libs/" in place for place in summary.files)


def _outliers(values: Mapping[int, Hashable]) -> Iterator[tuple[int, int]]:
    """Pair each key whose value is not the commonest with a key whose value is."""
    counts = Counter(values.values())
    if len(counts) > 1:
        usual = max(counts, key=lambda value: (counts[value], value is not None))
        model = next(key for key, value in values.items() if value == usual)
        yield from ((key, model) for key, value in values.items() if value != usual)


def _normal(field: str, value: str) -> str:
    """Spell a value one way, since build backends differ in quotes, spaces and order."""
    if field == "Requires-Dist":
        return spell_requirement(value)
    if field == "Requires-Python":
        return str(parse_specifiers(value) or value)
    return canonicalize_name(value) if field == "Provides-Extra" else value
