"""Checks of a wheel's licence."""

import posixpath
import re
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.verify.checks.metadata.fields import DUBIOUS, format_version
from wheelbench.wheel import Wheel

LICENSE = Check.error(
    "metadata-license",
    "A declared licence file is missing, or the licence expression is invalid.",
    "Correct `license` or `license-files` in the project.",
)
NO_LICENSE = Check.warning(
    "content-no-license",
    "The wheel neither names a licence nor carries one.",
    "Set `license` and `license-files` in the project.",
)

_LICENSE_FILE = re.compile(r"(?:^|/)(?:un)?(?:licen[cs]e|copying)[^/]*(?<!\.py)$", re.IGNORECASE)
_UNSAFE_PATH = re.compile(r"^/|^[A-Za-z]:|\\|(?:^|/)\.\.(?:/|$)")


def check_license_files(wheel: Wheel) -> Iterator[Finding]:
    """Each declared licence file is in the wheel."""
    if wheel.metadata is None:
        return
    info = wheel.dist_info
    is_specified = format_version(wheel.metadata) >= (2, 4)
    for declared in wheel.metadata.get_all("License-File"):
        path = f"{info}/licenses/{posixpath.normpath(declared)}"
        if is_specified and _UNSAFE_PATH.search(declared):
            found = f"License-File {declared[:200]!r} is not a relative path with forward slashes"
            yield LICENSE.at(f"{info}/METADATA", found)
        elif is_specified and path not in wheel.files:
            yield LICENSE.at(path, "METADATA declares it, but it is missing")
        elif not is_specified:
            # Before version 2.4, each backend chose a place of its own.
            base = posixpath.basename(declared)
            places = (path, f"{info}/{base}", f"{info}/license_files/{declared}", declared)
            if not any(place in wheel.files for place in (*places, f"{info}/{declared}")):
                found = f"License-File {declared[:200]!r} is not in the wheel"
                yield DUBIOUS.at(f"{info}/METADATA", found)


def check_license_expression(wheel: Wheel) -> Iterator[Finding]:
    """The licence expression is valid SPDX, and stands alone."""
    expression = wheel.metadata.get("License-Expression") if wheel.metadata else None
    if wheel.metadata is None or expression is None:
        return
    from packaging.licenses import canonicalize_license_expression

    path = f"{wheel.dist_info}/METADATA"
    try:
        canonicalize_license_expression(expression)
    except (ValueError, RecursionError, MemoryError):
        yield LICENSE.at(path, f"License-Expression {expression[:200]!r} is not an SPDX expression")
    if wheel.metadata.get("License") and format_version(wheel.metadata) >= (2, 4):
        yield LICENSE.at(path, "License and License-Expression exclude each other")


def check_has_license(wheel: Wheel) -> Iterator[Finding]:
    """The wheel names a licence, or carries one."""
    if wheel.metadata is None:
        return
    fields = map(wheel.metadata.get, ("License", "License-Expression", "License-File"))
    classifiers = wheel.metadata.get_all("Classifier")
    if not (
        any(value and value != "UNKNOWN" for value in fields)
        or any(classifier.startswith("License ::") for classifier in classifiers)
        or any(map(_LICENSE_FILE.search, wheel.files))
    ):
        found = "There is no licence field, classifier or file"
        yield NO_LICENSE.at(f"{wheel.dist_info}/METADATA", found)
