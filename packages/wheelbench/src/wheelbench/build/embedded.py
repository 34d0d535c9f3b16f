"""Recognise other projects' code that was compiled into a binary."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from wheelbench.build.request import Provenance
from wheelbench.manifest.names import library_name
from wheelbench.wheel import Binary
from wheelbench.workspace.declared import package_requirements

_CHUNK = 1 << 20
_OVERLAP = 64
# Text that each one leaves in a binary, even a stripped one: messages, and names of C++ types.
_FROM_REQUIREMENTS = {
    "cython": (b"cython_runtime",),
    "nanobind": (b"nanobind",),
    "pybind11": (b"pybind11",),
}
_FROM_ZIG = {
    "libc++": (b"NSt3__1", b"libc++abi"),
    "libc++abi": (b"libc++abi", b"N10__cxxabiv1"),
    "libunwind": (b"libunwind: ",),
    "mingw-w64": (b"Mingw-w64 runtime failure",),
}


@dataclass(frozen=True)
class Embedded:
    """Code that a build had at hand, from PyPI or else with zig, and the marks that it leaves."""

    name: str
    version: str | None
    from_pypi: bool
    marks: tuple[bytes, ...]


def candidates(provenance: Provenance) -> list[Embedded]:
    """Return what the build could have compiled in."""
    found = {}
    for requirement in package_requirements(provenance.requirements):
        name = canonicalize_name(requirement.name)
        if name in _FROM_REQUIREMENTS:
            pins = [each.version for each in requirement.specifier if each.operator == "=="]
            version = next((pin for pin in pins if "*" not in pin), None)
            found[str(name)] = Embedded(name, version, True, _FROM_REQUIREMENTS[name])
    if provenance.toolchain == "zig":
        found |= {name: Embedded(name, None, False, marks) for name, marks in _FROM_ZIG.items()}
    return list(found.values())


def embedded_in(
    archive: zipfile.ZipFile, binary: Binary, possible: Sequence[Embedded]
) -> list[Embedded]:
    """Return the candidates that left a mark in the binary, and are not linked dynamically."""
    dynamic = {library_name(name).partition(".")[0] for name in binary.needed}
    if "libc++" in dynamic:  # Apple's brings the other two.
        dynamic |= {"libc++abi", "libunwind"}
    static = [each for each in possible if each.name not in dynamic]
    unseen = {mark for each in static for mark in each.marks}
    with archive.open(binary.path) as member:
        window = b""
        while unseen and (chunk := member.read(_CHUNK)):
            window = window[-_OVERLAP:] + chunk
            unseen = {mark for mark in unseen if mark not in window}
    return [each for each in static if not unseen.issuperset(each.marks)]
