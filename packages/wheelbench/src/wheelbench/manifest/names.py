"""Names of files and libraries that stay the same across versions, Pythons and repair tools."""

import re

from wheelbench.wheel import install_location

DIST_INFO = "{dist-info}"
DATA = "{data}"
BUNDLED = "{libs}"
EXTENSION = ".{ext}"

# auditwheel adds 8 digits, and again if the library came from another wheel. delvewheel adds 32.
_HASH = re.compile(r"(?:-[0-9a-f]{8}|-[0-9a-f]{32}){1,4}(?=\.)")
_EXTENSION = re.compile(r"(\w+)(\.(?:abi3t?|cp\d|cpython-|pypy|graalpy)[\w-]*)?\.(so|pyd)")
_LIBRARY = re.compile(r"\.(?:so(?:\.\d\w*){0,6}|dylib|dll)$", re.IGNORECASE)
_OTHER_NATIVE = (".a", ".exe", ".lib")
_ELF_MINOR = re.compile(r"(\.so\.\d+)(?:\.\w+){1,5}$")
_MACHO_MINOR = re.compile(r"(\.\d+)(?:\.\d+){1,4}(?=\.dylib$)")


def without_version(path: str) -> str:
    """Name a member by where it is installed, with no project version in its folder."""
    top, slash, rest = path.partition("/")
    if slash and top.endswith(".dist-info"):
        return f"{DIST_INFO}/{rest}"
    scheme, inner = install_location(path)
    return inner if scheme == "site" else f"{DATA}/{scheme}/{inner}"


def portable_path(path: str) -> str:
    """Return the name by which a contract knows a member."""
    folder, slash, name = without_version(path).rpartition("/")
    in_repair_folder = folder.endswith((".libs", ".dylibs"))
    # delvewheel puts the DLLs of a top-level extension beside it.
    if is_library(name) and (in_repair_folder or (not folder and _HASH.search(name))):
        return f"{BUNDLED}/{library_name(name)}"
    if in_repair_folder:
        return f"{BUNDLED}/{name}"
    match = _EXTENSION.fullmatch(name)
    if match and (match[2] or match[3] == "pyd" or not name.startswith("lib")):
        name = match[1] + EXTENSION
    return folder + slash + name


def loose_path(path: str) -> str:
    """Return a name that a member shares with its counterpart on another operating system."""
    portable = portable_path(path).replace(f"{DIST_INFO}/licenses/", f"{DIST_INFO}/")
    folder, _, name = portable.rpartition("/")
    if name.endswith(".exe"):
        name = name.removesuffix(".exe")
    elif name.endswith((".a", ".lib")):
        name = f"{_stem(name)}.a"
    elif is_library(name) or name.endswith(EXTENSION):
        name = f"{_stem(name)}.so"
    return f"{folder}/{name}"


def library_name(reference: str) -> str:
    """Name a library with no folder, no repair tool's hash, and no minor version."""
    name = _HASH.sub("", reference.rpartition("/")[2], count=1)
    if name.lower().endswith((".dll", ".drv")):
        return name.lower()
    return _MACHO_MINOR.sub(r"\1", _ELF_MINOR.sub(r"\1", name))


def is_library(name: str) -> bool:
    """Whether a file is named like a shared library."""
    return _LIBRARY.search(name) is not None


def is_platform_specific(name: str) -> bool:
    """Whether another operating system would give this file another name."""
    return is_library(name) or name.endswith(_OTHER_NATIVE)


def _stem(name: str) -> str:
    stem = library_name(name).partition(".")[0].lower().removeprefix("lib")
    base, dash, version = stem.rpartition("-")
    return base if dash and version.isdigit() else stem
