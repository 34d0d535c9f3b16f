"""The list of checks that each wheel goes through. A new check is one function in it."""

from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.verify import (
    archive,
    binaries,
    content,
    extensions,
    licenses,
    linux,
    metadata,
    misnamed,
    requirements,
)
from wheelbench.verify.apple import check_apple_floor
from wheelbench.verify.entry_points import check_entry_points
from wheelbench.verify.libraries import check_libraries, check_python_is_linked
from wheelbench.verify.record import check_record
from wheelbench.verify.sbom import check_sboms
from wheelbench.verify.tags import check_tags_are_taken
from wheelbench.wheel import Wheel

_CHECKS = (
    *archive.CHECKS,
    check_record,
    *metadata.CHECKS,
    check_tags_are_taken,
    *requirements.CHECKS,
    *licenses.CHECKS,
    check_entry_points,
    check_sboms,
    *binaries.CHECKS,
    check_apple_floor,
    *linux.CHECKS,
    *extensions.CHECKS,
    *misnamed.CHECKS,
    check_libraries,
    check_python_is_linked,
    *content.CHECKS,
)


def check_wheel(wheel: Wheel) -> Iterator[Finding]:
    """Run every check of a single wheel."""
    for check in _CHECKS:
        yield from check(wheel)
