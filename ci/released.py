"""Compare a cross-built wheel's files and linked libraries with those of the released one."""

import re
from collections.abc import Iterator
from pathlib import Path

from wheelbench.wheel import read_wheel

# Each difference reads `extra|lacks file|library NAME`. The first pattern that matches explains it.
KINDS = {
    r"extra file .*/sboms/wheelbench\.cdx\.json": "wheelbench's SBOM",
    r"lacks (file|library) (.*/)?(libstdc\+\+|libc\+\+|libgcc_s|msvcp140).*": (
        "zig links its C++ library and its unwinder statically"
    ),
    r"lacks library vcruntime140(_1)?\.dll": "MinGW's start-up code stands in for Visual C++'s",
    r"\w+ library api-ms-win-crt-.*": "the runtimes call other parts of the Universal C Runtime",
    r"\w+ library (lib(m|dl|pthread|rt)\.so\.\d|ld-linux.*)": (
        "the runtimes call other parts of glibc"
    ),
    r"lacks file .*(/DELVEWHEEL|/sboms/auditwheel\.cdx\.json)": "no library had to be bundled",
    r"lacks file .*\.cp\d+-win_amd64\.lib": "an extension's import library, which nothing uses",
    r"lacks file ujson-stubs/__init__\.py": "delvewheel writes this file to find the bundled DLL",
    r"\w+ (file cwcwidth/_impl\..*|library python3\d*\.dll)": (
        "cwcwidth's releases use the stable ABI, by a variable that its sdist does not set"
    ),
}


def differences(ours: Path, released: Path) -> Iterator[str]:
    """Yield what one wheel has and the other lacks."""
    mine, theirs = _contents(ours), _contents(released)
    yield from (f"extra {each}" for each in sorted(mine - theirs))
    yield from (f"lacks {each}" for each in sorted(theirs - mine))


def kind_of(difference: str) -> str | None:
    """Return the explanation of a difference, if it has one."""
    matching = (text for pattern, text in KINDS.items() if re.fullmatch(pattern, difference))
    return next(matching, None)


def _contents(path: Path) -> set[str]:
    wheel = read_wheel(path)
    files = {f"file {name}" for name in wheel.files}
    libraries = {f"library {name.lower()}" for each in wheel.binaries for name in each.needed}
    return files | libraries
