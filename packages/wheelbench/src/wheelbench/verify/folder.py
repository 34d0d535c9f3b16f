"""Checks across the wheels of one folder."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.results import Finding
from wheelbench.verify.catalog import finding, some
from wheelbench.verify.platforms import Platform, platforms_of
from wheelbench.verify.requirements import parse_requirement, parse_specifiers
from wheelbench.wheel import FileName, Member, Wheel, install_location

# What resolvers and indexes take from whichever wheel they meet first. The other fields vary
# with the version of the build backend, or with the licences of bundled libraries.
_FIELDS = ("Requires-Dist", "Requires-Python", "Provides-Extra", "Summary", "License-Expression")


@dataclass(frozen=True)
class Summary:
    """The little of a wheel that is kept until all are read."""

    folder: Path
    name: FileName
    platforms: list[Platform]
    dist_info: str
    fields: Mapping[str, frozenset[str]]
    # By the place of installation.
    files: Mapping[str, Member]


def summarise(wheel: Wheel) -> Summary:
    """Keep what the checks across wheels need."""
    fields = {}
    if wheel.metadata:
        for field in _FIELDS:
            fields[field] = frozenset(_normal(field, v) for v in wheel.metadata.get_all(field))
    entry_points = wheel.documents.get(f"{wheel.dist_info}/entry_points.txt", b"")
    lines = entry_points.decode(errors="replace").replace(" ", "").split()
    fields["entry points"] = frozenset(line for line in lines if "=" in line)
    files = {}
    for path, member in wheel.files.items():
        scheme, inner = install_location(path)
        if scheme != "headers":
            files[inner if scheme == "site" else f"<{scheme}>/{inner}"] = member
    folder = wheel.path.absolute().parent
    return Summary(folder, wheel.name, platforms_of(wheel), wheel.dist_info or "", fields, files)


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


def check_same_metadata(release: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """One version's wheels agree in what resolvers read."""
    for field in (*_FIELDS, "entry points"):
        values = {key: each.fields[field] for key, each in release.items() if field in each.fields}
        for key, model in _dissenters(values):
            sides = (("has", values[key] - values[model]), ("lacks", values[model] - values[key]))
            change = " and ".join(f"{verb} {some(items)}" for verb, items in sides if items)
            found = f"Unlike {release[model].name.text}, in {field} it {change}"
            file = "METADATA" if field in _FIELDS else "entry_points.txt"
            is_optional = all("extra ==" in item for item in values[key] ^ values[model])
            code = "folder-extras" if is_optional else "folder-metadata"
            yield key, finding(code, f"{release[key].dist_info}/{file}", found)


def check_same_python(release: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """One version's wheels have the same Python files, apart from line ends."""
    places = {place for each in release.values() for place in each.files}
    for place in sorted(place for place in places if place.endswith((".py", ".pyi"))):
        members = {key: each.files.get(place) for key, each in release.items()}
        values = {
            key: member.text_crc if member else None
            for key, member in members.items()
            if not (member and _is_patched_by_repair(member, release[key]))
        }
        for key, model in _dissenters(values):
            member, other = members[key], release[model].name.text
            if member is None:
                yield key, finding("folder-python-files", place, f"It is missing, but in {other}")
            else:
                relation = "differs from the one in" if members[model] else "is not in"
                yield key, finding("folder-python-files", member.path, f"It {relation} {other}")


def check_shared_paths(folder: Mapping[int, Summary]) -> Iterator[tuple[int, Finding]]:
    """No two packages that can be installed together install one path."""
    if len({summary.name.package for summary in folder.values()}) < 2:
        return
    first: dict[str, str] = {}
    contested = set()
    for summary in folder.values():
        for place in summary.files:
            if first.setdefault(place, summary.name.package) != summary.name.package:
                contested.add(place)
    for place in sorted(contested):
        holders = {key: each for key, each in folder.items() if place in each.files}
        for key, summary in holders.items():
            rival = _find_rival(summary, list(holders.values()), place)
            if rival:
                found = f"{rival.name.text} installs the same path"
                yield key, finding("folder-shared-path", summary.files[place].path, found)


def _find_rival(summary: Summary, holders: Sequence[Summary], place: str) -> Summary | None:
    for other in holders:
        # The portions of a pkgutil namespace each carry the same __init__.py.
        same = other.files[place].digest == summary.files[place].digest
        if same and place.endswith("/__init__.py") and _is_namespace(place, summary, other):
            continue
        if other.name.package != summary.name.package and _meet(summary, other):
            return other
    return None


def _is_namespace(place: str, *summaries: Summary) -> bool:
    return all(summary.files[place].extends_path for summary in summaries)


def _meet(one: Summary, other: Summary) -> bool:
    return any(
        "any" in (a.family, b.family)
        or (a.system == b.system and not set(a.architectures).isdisjoint(b.architectures))
        for a in one.platforms
        for b in other.platforms
    )


def _is_patched_by_repair(member: Member, summary: Summary) -> bool:
    # delvewheel and repairwheel write the code that finds bundled DLLs into a Python file.
    return member.finds_dlls and any(".libs/" in place for place in summary.files)


def _dissenters(values: Mapping[int, Hashable]) -> Iterator[tuple[int, int]]:
    """Pair each key whose value is not the commonest with a key whose value is."""
    counts = Counter(values.values())
    if len(counts) > 1:
        usual = max(counts, key=lambda value: (counts[value], value is not None))
        model = next(key for key, value in values.items() if value == usual)
        yield from ((key, model) for key, value in values.items() if value != usual)


def _normal(field: str, value: str) -> str:
    """Spell a value one way, since build backends differ in quotes, spaces and order."""
    if field == "Requires-Dist" and (requirement := parse_requirement(value)):
        return canonicalize_name(requirement.name) + str(requirement)[len(requirement.name) :]
    if field == "Requires-Python":
        return str(parse_specifiers(value) or value)
    return canonicalize_name(value) if field == "Provides-Extra" else value
