"""Hold a wheel's or an sdist's name and archive to PyPI's rules."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelbench.platforms.pypi import is_taken_by_pypi
from wheelbench.results import Finding
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.entry_points import command_names
from wheelbench.verify.checks.pypi.codes import ARCHIVE, METADATA, NAME, SIZE, TAG, VERSION
from wheelbench.verify.checks.pypi.metadata import metadata_findings
from wheelbench.wheel import Wheel
from wheelbench.wheel.directory import UTF8_FLAG
from wheelbench.wheel.limits import MIB
from wheelbench.wheel.sdist import ZIP_ERRORS, Sdist, parse_sdist_name

_LARGEST_FILE = 100 * MIB
# Past this size, a wheel may inflate this many times.
_FREELY_INFLATED, _MOST_EXPANSION = 64 * MIB, 50
_DESCRIPTOR_FLAG = 0x8
_COMMAND = re.compile(r"[\w.-]+")


def wheel_refusals(wheel: Wheel) -> Iterator[Finding]:
    """Yield what PyPI would refuse in a wheel, beyond what every verification does."""
    name = wheel.name
    yield from _check_upload(wheel.path, name.version.local)
    spelled, version, _ = name.text.split("-", 2)
    if spelled != (normal := name.package.replace("-", "_")):
        yield NAME.at("", f"The file name starts with {spelled!r}, and PyPI wants {normal!r}")
    if wheel.dist_info and wheel.dist_info != (expected := f"{spelled}-{version}.dist-info"):
        yield NAME.at(wheel.dist_info, f"PyPI looks for {expected}")
    if refused := [tag for tag in name.platforms if not is_taken_by_pypi(tag)]:
        yield TAG.at("", f"PyPI does not take {some(refused)}")
    for command in command_names(wheel):
        if not _COMMAND.fullmatch(command):
            found = f"PyPI takes only letters, digits, '_', '.' and '-' in {command[:80]!r}"
            yield METADATA.at(f"{wheel.dist_info}/entry_points.txt", found)
    path = f"{wheel.dist_info}/METADATA"
    try:
        with zipfile.ZipFile(wheel.path) as archive:
            yield from _check_zip(archive.infolist(), wheel.size)
            data = archive.read(path) if wheel.metadata else None
    except (OSError, KeyError, *ZIP_ERRORS) as error:
        yield ARCHIVE.at("", f"PyPI's reader cannot open it: {error}")
    else:
        yield from metadata_findings(data, path) if data else ()


def sdist_refusals(sdist: Sdist) -> Iterator[Finding]:
    """Yield the same for an sdist."""
    if release := parse_sdist_name(sdist.path.name):
        package, version = release
        yield from _check_upload(sdist.path, version.local)
        if sdist.path.name != (expected := f"{package.replace('-', '_')}-{version}.tar.gz"):
            yield NAME.at("", f"PyPI wants the file name {expected}")
    if sparse := [path for path, entry in sdist.files.items() if entry.is_sparse]:
        yield ARCHIVE.at("", f"PyPI takes no sparse member: {some(sparse)}", "Pack it without.")
    if data := sdist.document("PKG-INFO"):
        yield from metadata_findings(data, "PKG-INFO")


def _check_upload(path: Path, local: str | None) -> Iterator[Finding]:
    if local:
        yield VERSION.at("", f"The version has the local part +{local}")
    if (size := path.stat().st_size) > _LARGEST_FILE:
        yield SIZE.at("", f"It has {size / MIB:,.1f} MiB")


def _check_zip(members: Sequence[zipfile.ZipInfo], size: int) -> Iterator[Finding]:
    usual = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    features = {
        "a data descriptor": [each for each in members if each.flag_bits & _DESCRIPTOR_FLAG],
        "a comment": [each for each in members if each.comment],
        "another compression than deflate": [m for m in members if m.compress_type not in usual],
        "a name that is not marked as UTF-8": [
            each for each in members if not (each.filename.isascii() or each.flag_bits & UTF8_FLAG)
        ],
    }
    for feature, found in features.items():
        if found:
            names = some((each.filename for each in found), 3)
            yield ARCHIVE.at("", f"PyPI takes no member with {feature}: {names}")
    inflated = sum(each.file_size for each in members)
    if inflated > max(_FREELY_INFLATED, _MOST_EXPANSION * size):
        found_text = f"It inflates {inflated / size:,.0f} times, and PyPI takes {_MOST_EXPANSION}"
        yield ARCHIVE.at("", found_text, "Leave out or shrink the files that compress so well.")
