"""Checks that an sdist agrees with the wheels beside it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.checks.folder.agreement import (
    Summary,
    describe_change,
    is_patched_by_repair,
    resolver_fields,
)
from wheelbench.verify.checks.metadata.fields import format_version
from wheelbench.wheel import Headers
from wheelbench.wheel.sdist import Sdist, parse_sdist_name

WHEELS = Check.error(
    "sdist-wheels",
    "An sdist and the wheels beside it differ in their version, or in metadata that it fixes.",
    "Build all from one commit, and the wheels from the sdist.",
)
DRIFT = Check.warning(
    "sdist-drift",
    "An sdist lacks a wheel's Python file, or differs from it in such a file or in open metadata.",
    "Build the wheels from the sdist, or waive a file that the build generates.",
)

# What builds commonly write or rewrite.
_GENERATED = re.compile(r"version|config|build|distributor|_pb2|_rc\.py$|^ui_", re.IGNORECASE)


def check_beside_wheels(
    sdists: Mapping[Path, tuple[Sdist, Path]], summaries: Sequence[Summary]
) -> Iterator[tuple[Path, Finding]]:
    """Compare each sdist, which comes with its folder, with the wheels there.

    A release's only sdist is also compared with its wheels in other folders.
    """
    releases = {path: parse_sdist_name(path.name) for path in sdists}
    for path, (sdist, folder) in sdists.items():
        if (release := releases[path]) is None:
            continue
        package, version = release
        own = [each for each in summaries if each.name.package == package]
        beside = [each for each in own if each.folder == folder]
        is_only = list(releases.values()).count(release) == 1
        wheels = [each for each in (own if is_only else beside) if each.name.version == version]
        paired = {releases[other] for other in sdists if sdists[other][1] == folder}
        if beside and paired.isdisjoint((package, each.name.version) for each in beside):
            versions = some({str(each.name.version) for each in beside})
            yield path, WHEELS.at("", f"It is {version}, but the wheels beside it are {versions}")
        if sdist.metadata:
            yield from ((path, each) for each in _check_fields(sdist.metadata, wheels))
        yield from ((path, each) for each in _check_python_files(sdist, wheels))


def _check_fields(metadata: Headers, wheels: Sequence[Summary]) -> Iterator[Finding]:
    # Since version 2.2, a field that is not Dynamic promises what every wheel will say.
    is_binding = format_version(metadata) >= (2, 2)
    dynamic = {field.lower() for field in metadata.get_all("Dynamic")}
    for field, stated in resolver_fields(metadata).items():
        if field.lower() in dynamic or not (is_binding or stated):
            continue
        if other := next(
            (each for each in wheels if each.fields.get(field, stated) != stated), None
        ):
            change = describe_change(stated, other.fields[field])
            check = WHEELS if is_binding else DRIFT
            yield check.at("PKG-INFO", f"Unlike {other.name.text}, in {field} it {change}")


def _check_python_files(sdist: Sdist, wheels: Sequence[Summary]) -> Iterator[Finding]:
    # A backend may move a package, so a file is looked for by its name and its bytes alone.
    versions: dict[str, set[int | None]] = defaultdict(set)
    for path, entry in sdist.files.items():
        versions[posixpath.basename(path)].add(entry.text_crc)
    endings = {tuple(path.split("/")[-2:]) for path in sdist.files}
    # A file such as x.py.in, x.i or x.proto may be the source of x.py.
    templates = {name.partition(".")[0] for name in versions if not name.endswith(".py")}
    reported = set()
    for wheel in wheels:
        for place, member in wheel.files.items():
            name = posixpath.basename(place)
            if not name.endswith(".py") or place.startswith("<") or place in reported:
                continue
            if not member.size or {member.text_crc, None} & versions.get(name, set()):
                continue
            is_generated = _GENERATED.search(name) or name.partition(".")[0] in templates
            if not (
                is_generated
                or _wraps_extension(place, wheel)
                or is_patched_by_repair(member, wheel)
            ):
                reported.add(place)
                is_there = tuple(place.split("/")[-2:]) in endings or place in versions
                relation = "differs from the one in" if is_there else "is missing, but in"
                yield DRIFT.at(place, f"It {relation} {wheel.name.text}")


def _wraps_extension(place: str, wheel: Summary) -> bool:
    """maturin writes a package around an extension that has no Python code."""
    package, _, name = place.rpartition("/")
    start = f"{package}/{posixpath.basename(package)}."
    extensions = (each for each in wheel.files if each.endswith((".so", ".pyd")))
    return name == "__init__.py" and any(each.startswith(start) for each in extensions)
