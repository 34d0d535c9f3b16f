"""Checks of one sdist: its name, its members, PKG-INFO and pyproject.toml."""

import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.fields import PROJECT_NAME, format_version, parse_version
from wheelbench.wheel import Headers
from wheelbench.wheel.requirements import parse_requirement, parse_specifiers
from wheelbench.wheel.sdist import Sdist, SdistEntry, parents_of, parse_sdist_name

UNREADABLE = Check.error(
    "sdist-unreadable",
    "The sdist is no archive, is truncated or damaged, or is past a limit.",
    "Download or build the sdist again.",
)
NAME = Check.error(
    "sdist-name",
    "An sdist's file name, its folder and its metadata do not give one name and version.",
    "Set them in the project, and do not rename a built sdist.",
)
LAYOUT = Check.error(
    "sdist-layout",
    "An sdist does not hold exactly one folder, with a pyproject.toml or a setup.py in it.",
    "Build it with a PEP 517 backend.",
)
UNSAFE = Check.error(
    "sdist-unsafe",
    "A member of an sdist, or its link, leads out of the folder, or is a device.",
    "Store the file itself, under a relative name: installers refuse this one.",
)
METADATA = Check.error(
    "sdist-metadata",
    "An sdist's PKG-INFO is missing or invalid, or its pyproject.toml is invalid.",
    "Correct it in the project, or update the build backend.",
)
MISSING_FILE = Check.error(
    "sdist-missing-file",
    "An sdist lacks a file that its build needs, or that its metadata names.",
    "Include it in the sdist, with MANIFEST.in or the backend's settings.",
)
DUBIOUS = Check.warning(
    "sdist-dubious",
    "An sdist stores a name twice, links to nothing, or lacks a file that its build may not need.",
    "Store each file once, and the file itself in place of a link.",
)

_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")


def sdist_findings(sdist: Sdist) -> Iterator[Finding]:
    """Run every check on one sdist."""
    yield from _check_members(sdist)
    yield from _check_layout(sdist)
    if sdist.metadata is None:
        yield METADATA.at("PKG-INFO", "There is no PKG-INFO", "Build it with a PEP 517 backend.")
    else:
        yield from _check_fields(sdist.metadata)
    try:
        pyproject = tomllib.loads((sdist.document("pyproject.toml") or b"").decode())
    except (ValueError, RecursionError) as error:
        yield METADATA.at("pyproject.toml", f"It does not parse: {str(error)[:200]}")
        pyproject = {}
    yield from _check_identity(sdist, pyproject)
    yield from _check_named_files(sdist, pyproject)


def _check_members(sdist: Sdist) -> Iterator[Finding]:
    names = Counter(entry.name for entry in sdist.entries if entry.kind != "folder")
    for entry in sdist.entries:
        path = entry.name.removeprefix(f"{sdist.top}/")
        if _ESCAPES.search(entry.name):
            yield UNSAFE.at(entry.name, "The name is absolute, or has '..'")
        elif entry.kind == "special file":
            yield UNSAFE.at(path, "It is a device, a pipe or another special file")
        elif entry.link and _ESCAPES.search(_target(entry)):
            yield UNSAFE.at(path, f"It links to {entry.link[:200]}, outside the archive")
        elif entry.link and not _holds(sdist, _target(entry).removeprefix(f"{sdist.top}/")):
            yield DUBIOUS.at(path, f"It links to {entry.link[:200]}, which the sdist lacks")
        # Some backends add their PKG-INFO beside that of an unpacked sdist.
        elif names[entry.name] > 1 and path != "PKG-INFO":
            yield DUBIOUS.at(path, f"It is stored {names[entry.name]} times")


def _check_layout(sdist: Sdist) -> Iterator[Finding]:
    tops = {entry.name.partition("/")[0] for entry in sdist.entries} - {"", ".", ".."}
    if not sdist.top or tops != {sdist.top}:
        yield LAYOUT.at("", f"At its top, the archive has {some(tops) or 'nothing'}")
    elif not ("pyproject.toml" in sdist.files or "setup.py" in sdist.files):
        yield LAYOUT.at("", "There is no pyproject.toml and no setup.py, so nothing can build it")


def _check_fields(metadata: Headers) -> Iterator[Finding]:
    problems = [problem[:1].upper() + problem[1:] for problem in metadata.problems]
    for field in "Metadata-Version", "Name", "Version":
        if (count := len(metadata.get_all(field))) != 1:
            problems.append(f"{field} is given {count} times" if count else f"It has no {field}")
    stated = metadata.get("Metadata-Version")
    if stated is not None and not (1, 0) <= format_version(metadata) < (3, 0):
        problems.append(f"Metadata-Version {stated[:80]!r} is unknown")
    if (name := metadata.get("Name")) is not None and not PROJECT_NAME.fullmatch(name):
        problems.append(f"Name {name[:80]!r} is invalid")
    for field, parse in ("Requires-Dist", parse_requirement), ("Requires-Python", parse_specifiers):
        invalid = (value for value in metadata.get_all(field) if parse(value) is None)
        problems += (f"{field} {value[:200]!r} is invalid" for value in invalid)
    for field in metadata.get_all("Dynamic"):
        if field.lower() in ("name", "version", "metadata-version"):
            problems.append(f"{field} may not be Dynamic")
    yield from (METADATA.at("PKG-INFO", problem) for problem in problems)


def _check_identity(sdist: Sdist, pyproject: dict[str, Any]) -> Iterator[Finding]:
    release = parse_sdist_name(sdist.path.name)
    if release is None:
        yield NAME.at("", "The file is not named NAME-VERSION.tar.gz")
        return
    package, version = release
    if sdist.top and parse_sdist_name(f"{sdist.top}.tar.gz") != release:
        yield NAME.at("", f"The folder is {sdist.top[:200]}, not {package}-{version}")
    claims = {"pyproject.toml": [_lookup(pyproject, "project", key) for key in ("name", "version")]}
    if sdist.metadata:
        claims["PKG-INFO"] = [sdist.metadata.get(field) for field in ("Name", "Version")]
    for path, (name, number) in claims.items():
        if name is not None and canonicalize_name(str(name)) != package:
            yield NAME.at(path, f"It has the name {str(name)[:80]!r}, the file name {package!r}")
        # setuptools' tag_build adds a suffix to the version in pyproject.toml.
        allowed = [version] if path == "PKG-INFO" else [version, Version(version.base_version)]
        if number is not None and parse_version(str(number)) not in allowed:
            yield NAME.at(path, f"It has the version {str(number)[:80]!r}, the file name {version}")


def _check_named_files(sdist: Sdist, pyproject: dict[str, Any]) -> Iterator[Finding]:
    folders = _lookup(pyproject, "build-system", "backend-path")
    named = [
        ("project.readme", _lookup(pyproject, "project", "readme")),
        ("project.readme", _lookup(pyproject, "project", "readme", "file")),
        ("project.license", _lookup(pyproject, "project", "license", "file")),
        *(("backend-path", each) for each in (folders if isinstance(folders, list) else ())),
    ]
    if sdist.metadata and format_version(sdist.metadata) >= (2, 4):
        named += (("License-File", each) for each in sdist.metadata.get_all("License-File"))
    backend = str(_lookup(pyproject, "build-system", "build-backend") or "setuptools")
    for key, name in named:
        if isinstance(name, str) and not _holds(sdist, posixpath.normpath(name)):
            # setuptools builds without a readme or a licence file, and other backends stop.
            is_optional = backend.startswith("setuptools") and key.startswith("project.")
            found = f"{key} names it, but the sdist lacks it"
            yield (DUBIOUS if is_optional else MISSING_FILE).at(
                name[:200], found, MISSING_FILE.remedy
            )


def _lookup(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _target(entry: SdistEntry) -> str:
    folder = posixpath.dirname(entry.name) if entry.kind == "link" else ""
    return posixpath.normpath(posixpath.join(folder, entry.link))


def _holds(sdist: Sdist, path: str) -> bool:
    """Whether the project has a file or a folder. What lies behind a link counts as there."""
    is_known = path in (".", sdist.top) or path in sdist.files or path in sdist.folders
    return is_known or any(parent in sdist.files for parent in parents_of(path))
