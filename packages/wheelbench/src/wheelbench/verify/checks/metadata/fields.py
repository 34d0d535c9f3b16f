"""Checks of the dist-info folder, METADATA, WHEEL and the .data layout."""

import re
from collections import Counter
from collections.abc import Iterator

from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.wheel import Headers, Wheel
from wheelbench.wheel.requirements import parse_requirement, parse_specifiers

DIST_INFO = Check.error(
    "metadata-dist-info",
    "There is not exactly one dist-info folder, named for the file's project and version.",
    "Set the name and version in the project, and do not rename a built wheel.",
)
ABSENT = Check.error(
    "metadata-absent", "METADATA or WHEEL is missing.", "Build with a PEP 517 backend."
)
SYNTAX = Check.error(
    "metadata-syntax",
    "METADATA or WHEEL is not UTF-8 text with one field to a line.",
    "Look for a line break in a value, or update the build backend.",
)
NAME = Check.error(
    "metadata-name",
    "METADATA's name is missing, invalid or not the file's.",
    "Set the name in the project, and do not rename a built wheel.",
)
VERSION = Check.error(
    "metadata-version",
    "METADATA's version is missing, invalid or not the file's.",
    "Set the version in the project, and do not rename a built wheel.",
)
FIELD = Check.error(
    "metadata-field",
    "A field of METADATA or WHEEL is missing, repeated or invalid.",
    "Correct it in the project, or update the build backend.",
)
DUBIOUS = Check.warning(
    "metadata-dubious",
    "Installers accept a field, but it is unlikely to do what was meant.",
    "Correct it in the project, or update the build backend.",
)
TAGS = Check.error(
    "metadata-tags",
    "The tags or build numbers of WHEEL and the file name differ, or no Python takes the tags.",
    "Change tags with `wheel tags`, which rewrites both.",
)
DATA_LAYOUT = Check.error(
    "metadata-data-layout",
    "The .data folder is misnamed, or holds something outside the five schemes.",
    "Use NAME-VERSION.data with purelib, platlib, headers, scripts or data below it.",
)

PROJECT_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?")
_METADATA_VERSIONS = ("1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6")
_SINGLE_USE = {
    *("metadata-version", "name", "version", "summary", "description", "keywords", "home-page"),
    *("description-content-type", "download-url", "author", "author-email", "maintainer"),
    *("maintainer-email", "license", "license-expression", "requires-python"),
    *("wheel-version", "root-is-purelib", "build"),
}
# License-File is not here: setuptools wrote it for years before version 2.4 defined it.
_INTRODUCED = {"Dynamic": (2, 2), "License-Expression": (2, 4), "Import-Name": (2, 5)}
_CONTENT_TYPES = ("text/plain", "text/x-rst", "text/markdown")
_SCHEMES = ("purelib", "platlib", "headers", "scripts", "data")
_MOST_TAGS = 500
_REQUIREMENT_LINE = re.compile(r"^(Requires-(?:Dist|Python)): (.+)", re.MULTILINE)
# Enough for the text of a long licence.
_SEARCHED_CHARACTERS = 100_000


def format_version(headers: Headers, field: str = "Metadata-Version") -> tuple[int, ...]:
    """The two numbers of a format's version, or none if it is missing or invalid."""
    match = re.fullmatch(r"([0-9]{1,4})\.([0-9]{1,4})", headers.get(field) or "")
    return (int(match[1]), int(match[2])) if match else ()


def check_dist_info(wheel: Wheel) -> Iterator[Finding]:
    """There is one dist-info folder, named as the file is, with METADATA and WHEEL."""
    if wheel.dist_info is None:
        yield DIST_INFO.at("", "The wheel has no dist-info folder")
        return
    for other in _top_folders(wheel, ".dist-info"):
        if other != wheel.dist_info:
            yield DIST_INFO.at(other, f"It lies beside {wheel.dist_info}")
    if not _is_named_as_file(wheel, wheel.dist_info.removesuffix(".dist-info")):
        found = f"The file name says {wheel.name.package} {wheel.name.version}"
        yield DIST_INFO.at(wheel.dist_info, f"{found}, and this folder does not")
    for name in ("METADATA", "WHEEL"):
        if f"{wheel.dist_info}/{name}" not in wheel.files:
            yield ABSENT.at(f"{wheel.dist_info}/{name}", f"There is no {name}")


def check_syntax(wheel: Wheel) -> Iterator[Finding]:
    """METADATA and WHEEL parse, and repeat no field that takes one value."""
    for name, headers in (("METADATA", wheel.metadata), ("WHEEL", wheel.wheel_file)):
        if headers is None:
            continue
        path = f"{wheel.dist_info}/{name}"
        for problem in headers.problems:
            yield SYNTAX.at(path, f"In {name}, {problem}")
        for field, count in Counter(key.lower() for key, _ in headers.fields).items():
            if count > 1 and field in _SINGLE_USE:
                yield FIELD.at(path, f"{field.title()} is given {count} times")


def check_identity(wheel: Wheel) -> Iterator[Finding]:
    """METADATA gives the file's name and version."""
    if wheel.metadata is None:
        return
    path = f"{wheel.dist_info}/METADATA"
    name, version = wheel.metadata.get("Name"), wheel.metadata.get("Version")
    if (
        not name
        or not PROJECT_NAME.fullmatch(name)
        or canonicalize_name(name) != wheel.name.package
    ):
        found = f"METADATA has {_quote('Name', name)}, the file name {wheel.name.package!r}"
        yield NAME.at(path, found)
    if parse_version(version or "") != wheel.name.version:
        found = f"METADATA has {_quote('Version', version)}, the file name '{wheel.name.version}'"
        yield VERSION.at(path, found)


def check_fields(wheel: Wheel) -> Iterator[Finding]:
    """METADATA's own version is known, and its other fields are what that version allows."""
    metadata, path = wheel.metadata, f"{wheel.dist_info}/METADATA"
    if metadata is None:
        return
    stated, version = metadata.get("Metadata-Version"), format_version(metadata)
    if stated not in _METADATA_VERSIONS:
        check = DUBIOUS if (2, 0) < version < (3, 0) else FIELD
        yield check.at(path, f"It has {_quote('Metadata-Version', stated)}, which is unknown")
    for field, since in _INTRODUCED.items():
        if version and version < since and metadata.get(field):
            yield DUBIOUS.at(path, f"Metadata {stated} has no field {field}")
    for field in metadata.get_all("Dynamic"):
        if field.lower() in ("name", "version", "metadata-version"):
            yield FIELD.at(path, f"{field} may not be Dynamic")
    content_type = metadata.get("Description-Content-Type") or "text/plain"
    if content_type.partition(";")[0].strip().lower() not in _CONTENT_TYPES:
        found = f"It has {_quote('Description-Content-Type', content_type)}, which is unknown"
        yield DUBIOUS.at(path, found)
    for value in metadata.get_all("Import-Name") + metadata.get_all("Import-Namespace"):
        module = value.partition(";")[0].strip()
        if module and not all(part.isidentifier() for part in module.split(".")):
            yield FIELD.at(path, f"The import name {module[:80]!r} is invalid")


def check_hidden_fields(wheel: Wheel) -> Iterator[Finding]:
    """No blank line in a value has turned the requirements after it into the description."""
    if wheel.metadata is None:
        return
    body = wheel.metadata.body[:_SEARCHED_CHARACTERS].replace("\r\n", "\n")
    # A description may quote metadata in a block of code.
    prose = body.partition("```")[0].partition("~~~")[0]
    stated = {
        field: wheel.metadata.get_all(field) for field in ("Requires-Dist", "Requires-Python")
    }
    for line in _REQUIREMENT_LINE.finditer(prose):
        field, value = line[1], line[2].strip()
        is_near = "\n\n" not in prose[: line.start()].lstrip()
        if field == "Requires-Python":
            is_lost = not stated[field] and bool(parse_specifiers(value))
        else:
            is_new = value not in stated[field] if is_near else not stated[field]
            is_lost = is_new and parse_requirement(value) is not None
        if is_lost:
            found = f"A blank line ends the fields before {field}, so installers do not see it"
            check = SYNTAX if is_near else DUBIOUS
            yield check.at(f"{wheel.dist_info}/METADATA", found)
            return


def check_wheel_fields(wheel: Wheel) -> Iterator[Finding]:
    """WHEEL has a version that installers take, and says where its root goes."""
    headers, path = wheel.wheel_file, f"{wheel.dist_info}/WHEEL"
    if headers is None:
        return
    version = format_version(headers, "Wheel-Version")
    if version != (1, 0):
        check = DUBIOUS if version[:1] == (1,) else FIELD
        stated = _quote("Wheel-Version", headers.get("Wheel-Version"))
        yield check.at(path, f"It has {stated}, where 1.0 is expected")
    purelib = headers.get("Root-Is-Purelib")
    if (purelib or "").lower() not in ("true", "false"):
        found = f"It has {_quote('Root-Is-Purelib', purelib)}, where true or false is expected"
        yield FIELD.at(path, found)
    elif purelib == "true" and wheel.name.platforms != ("any",):
        images = (i for b in wheel.binaries if ".data/" not in b.path for i in b.images)
        if any(image.initializers for image in images):
            yield DUBIOUS.at(path, "Root-Is-Purelib is true, but extension modules lie in the root")


def check_tags(wheel: Wheel) -> Iterator[Finding]:
    """WHEEL has the file name's tags and build number."""
    headers, path = wheel.wheel_file, f"{wheel.dist_info}/WHEEL"
    if headers is None:
        return
    stated: set[Tag] = set()
    for line in headers.get_all("Tag"):
        tags = _parse_tags(line)
        if not tags:
            yield TAGS.at(path, f"WHEEL's tag {line[:80]!r} is invalid")
        stated |= tags
    named = some(map(str, wheel.name.tags))
    if not stated and "Tag:" in headers.body:
        found = "A blank line ends WHEEL's fields before the Tag lines, so it declares no tag"
        yield TAGS.at(path, found)
    elif stated != set(wheel.name.tags):
        found = f"WHEEL declares {some(map(str, stated)) or 'no tag'}, the file name {named}"
        yield TAGS.at(path, found)
    if (headers.get("Build") or "") != wheel.name.build:
        found = f"WHEEL has {_quote('Build', headers.get('Build'))}, the file name"
        # A rebuild is often only renamed, and installers take it.
        check = TAGS if headers.get("Build") else DUBIOUS
        yield check.at(path, f"{found} {wheel.name.build or 'none'}", TAGS.remedy)


def check_data_layout(wheel: Wheel) -> Iterator[Finding]:
    """The .data folder is named as the dist-info is, and holds only the five schemes."""
    folders = _top_folders(wheel, ".data")
    stem = (wheel.dist_info or "").removesuffix(".dist-info")
    for folder in folders:
        if not _is_named_as_file(wheel, folder.removesuffix(".data")):
            found = f"The folder is not named for {wheel.name.package} {wheel.name.version}"
            yield DATA_LAYOUT.at(folder, found)
        elif folder != f"{stem}.data" and _is_named_as_file(wheel, stem):
            is_case = folder.lower() == f"{stem}.data".lower()
            check = DUBIOUS if is_case else DATA_LAYOUT
            yield check.at(folder, f"uv looks for {stem}.data only", "Give it that name.")
    for path in wheel.files if folders else ():
        top, _, rest = path.partition("/")
        scheme, _, inner = rest.partition("/")
        if top in folders and not inner:
            yield DATA_LAYOUT.at(path, "It lies in no scheme's folder")
        elif top in folders and scheme not in _SCHEMES:
            yield DATA_LAYOUT.at(path, f"{scheme!r} is no installation scheme")


def _top_folders(wheel: Wheel, suffix: str) -> list[str]:
    tops = {path.partition("/")[0] for path in wheel.files if f"{suffix}/" in path}
    return sorted(top for top in tops if top.endswith(suffix))


def _is_named_as_file(wheel: Wheel, stem: str) -> bool:
    # Old tools left hyphens in the name, so either end may hold the one that counts.
    return any(
        canonicalize_name(name) == wheel.name.package
        and wheel.name.version in map(parse_version, (version, version.replace("_", "+", 1)))
        for name, _, version in (stem.partition("-"), stem.rpartition("-"))
    )


def parse_version(text: str) -> Version | None:
    """Return None for text that is no version."""
    try:
        return Version(text)
    except ValueError:
        return None


def _parse_tags(line: str) -> frozenset[Tag]:
    # Dotted tags multiply, so a long line could name millions.
    counts = [part.count(".") + 1 for part in line.split("-")]
    if len(counts) != 3 or counts[0] * counts[1] * counts[2] > _MOST_TAGS:
        return frozenset()
    try:
        return parse_tag(line)
    except ValueError:
        return frozenset()


def _quote(field: str, value: str | None) -> str:
    return f"no {field}" if value is None else f"{field} {value[:80]!r}"
