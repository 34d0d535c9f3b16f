"""The symbols that each platform and each Python defines, and Python's standard modules.

The tables in names/ are written by ci/name_tables.py. A heading lists keys, and the names below it
belong to each of them.
"""

import re
from functools import cache
from pathlib import Path

from wheelbench.platforms.policy import GLIBC, MUSL
from wheelbench.platforms.systems import MACOSX, MANYLINUX, MUSLLINUX, PLAIN_LINUX, WIN
from wheelbench.platforms.tags import PlatformTag

# A symbol from one of these has a version, or is in the table of the C library.
_ELF_RUNTIME = re.compile(
    r"lib(?:m|mvec|dl|rt|util|pthread|resolv|anl|stdc\+\+|gcc_s|atomic|z)\.so(?:\.\d+)?"
)
_APPLE_RUNTIME = re.compile(r"/usr/lib/lib(?:System\.B|c\+\+\.1|z\.1)\.dylib")
# Python links CoreFoundation, which brings these frameworks into every process. There is no table
# of them outside Apple's SDK.
_APPLE_FRAMEWORKS = re.compile(r"k?(?:CF|NS|IO|SC|Sec)[A-Z]|objc_|_?OBJC_|(?:sel|class|object)_")


def has_tables(tag: PlatformTag, architecture: str) -> bool:
    """Whether the tables describe this platform."""
    if tag.family is MACOSX:
        return architecture in ("x86_64", "arm64")
    return tag.family in (MANYLINUX, MUSLLINUX, PLAIN_LINUX, WIN)


def lacked_by_platform(tag: PlatformTag, library: str, names: set[str]) -> set[str]:
    """The names that a system library lacks, or that every process does, if `library` is empty.

    Of a library that has no table, nothing is known to be lacking.
    """
    if tag.family is WIN:
        dll = re.sub(r"^api-ms-win-crt-.*", "ucrtbase", library.lower().removesuffix(".dll"))
        known = _names("windows", dll)
        return {name for name in names - known if name.isidentifier()} if known else set()
    if library:
        is_libc = library == "/usr/lib/libSystem.B.dylib"
        return names - _names("macos", "libSystem") if is_libc else set()
    names = names - _names("zlib", "libz")
    if tag.family is MACOSX:
        names -= _names("macos", "libSystem")
        names = names and names - _names("macos", "libc++")
        return {name for name in names if not _APPLE_FRAMEWORKS.match(name)}
    if tag.family is not MANYLINUX:
        names -= _names("musl", "libc")
    if tag.family is not MUSLLINUX:
        names -= _glibc(tag.version or (99,))
    return names


def is_tabled(library: str) -> bool:
    """Whether the tables hold all that a flat lookup could find in this system library."""
    return any(each.fullmatch(library) for each in (GLIBC, MUSL, _ELF_RUNTIME, _APPLE_RUNTIME))


def python_symbols(abi: str) -> frozenset[str]:
    """What CPython defines under an ABI tag such as cp313t. Empty, if there is no table."""
    match = re.fullmatch(r"cp3(\d+t?)", abi)
    return _names("python", f"3.{match[1]}") if match else frozenset()


@cache
def standard_modules() -> dict[tuple[int, ...], frozenset[str]]:
    """The top-level modules of each Python that has a table, on any system."""
    return {_version(key): _names("stdlib", key) for key in sorted(_keys("stdlib"), key=_version)}


@cache
def _glibc(version: tuple[int, ...]) -> frozenset[str]:
    return _names("glibc", *(key for key in _keys("glibc") if _version(key) <= version))


def _version(key: str) -> tuple[int, ...]:
    return tuple(map(int, key.split(".")))


def _keys(table: str) -> set[str]:
    return {key for keys, _ in _sections(table) for key in keys}


@cache
def _names(table: str, *wanted: str) -> frozenset[str]:
    chosen = (text for keys, text in _sections(table) if not keys.isdisjoint(wanted))
    return frozenset(" ".join(chosen).split())


@cache
def _sections(table: str) -> list[tuple[set[str], str]]:
    text = (Path(__file__).with_name("names") / f"{table}.txt").read_text(encoding="utf-8")
    parts = (section.partition("]") for section in text.split("\n[")[1:])
    return [(set(keys.split()), names) for keys, _, names in parts]
