"""Warnings of what a build left in a wheel by mistake."""

import re
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.wheel import Wheel, install_location

BUILD_PATH = Check.warning(
    "binary-build-path",
    "A library search path names a folder of the build machine, or the current folder.",
    "Keep only paths that start with $ORIGIN or @loader_path.",
)
DEBUG_DATA = Check.warning(
    "binary-debug-data",
    "The wheel carries debug data.",
    "Strip it, and publish the symbols separately.",
)
TOP_LEVEL = Check.warning(
    "content-top-level",
    "A top-level name is one that many projects use, or that nothing can import.",
    "Move it into the package, or leave it out of the wheel.",
)
BUILD_FILE = Check.warning(
    "content-build-file", "A file is left over from a build.", "Leave it out."
)
SHADOWED = Check.warning(
    "content-shadowed",
    "A package hides a stub or a module of the same name.",
    "Move it into the package as `__init__`, or remove it.",
)

_RELATIVE_STARTS = ("$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path", "@rpath")
_SYSTEM_STARTS = ("/usr/lib/swift", "/System/Library/")
# The C runtime's start files bring a little debug data into many stripped-looking builds.
_LEAST_DEBUG_BYTES = 16 * 1024
_LEAST_DEBUG_SHARE = 0.02
_COMMON_NAMES = frozenset(
    """
    __init__ __main__ benchmark benchmarks bin build conftest data dist doc docs example examples
    include lib lib64 noxfile samples scripts setup share src test testing tests tools utils venv
    """.split()
)
_BUILD_ENDINGS = (
    *(".pyc", ".pyo", ".o", ".ilk", ".exp", ".gcda", ".gcno", ".py.orig", ".rej", ".swp", "~"),
    *("/CMakeCache.txt", "/cmake_install.cmake", "/build.ninja", "/.ninja_log", "/.ninja_deps"),
    *("/compile_commands.json", "/.DS_Store", "/Thumbs.db", "/.coverage"),
)
_BUILD_FOLDER = re.compile(
    r"/(?:__pycache__|CMakeFiles|__MACOSX|\.(?:git|hg|svn|tox|nox|\w+_cache)|\.ipynb_checkpoints)/"
)


def check_search_paths(wheel: Wheel) -> Iterator[Finding]:
    """Search paths start at the binary's own folder."""
    for binary in wheel.binaries:
        strays = [
            repr(folder)
            for folder in binary.search_paths
            if not folder.startswith(_RELATIVE_STARTS + _SYSTEM_STARTS)
        ]
        if strays:
            kind = "RUNPATH" if any(image.runpath for image in binary.images) else "RPATH"
            yield BUILD_PATH.at(binary.path, f"Its {kind} has {some(strays)}")


def check_debug_data(wheel: Wheel) -> Iterator[Finding]:
    """Binaries are stripped, and no file of debug symbols is shipped."""
    for binary in wheel.binaries:
        size = max(wheel.files[binary.path].size, 1) if binary.path in wheel.files else 1
        if binary.debug_size >= min(_LEAST_DEBUG_BYTES, size * _LEAST_DEBUG_SHARE):
            found = f"{_amount(binary.debug_size)} of its {_amount(size)} are debug data"
            yield DEBUG_DATA.at(binary.path, found)
    stems = {binary.path.rpartition(".")[0] for binary in wheel.binaries}
    stems |= {re.sub(r"\.[^/]*$", "", binary.path) for binary in wheel.binaries}
    for path, member in wheel.files.items() if stems else ():
        # Protein structures end in .pdb too, but lie beside no binary.
        if path.endswith(".pdb") and path.removesuffix(".pdb") in stems:
            yield DEBUG_DATA.at(path, f"It is {_amount(member.size)} of debug data")


def check_top_level(wheel: Wheel) -> Iterator[Finding]:
    """Top-level names are importable, and not those that every project has."""
    places = (install_location(path) for path in wheel.files)
    tops = {"".join(place.partition("/")[:2]) for scheme, place in places if scheme == "site"}
    for top in sorted(tops):
        name = top.removesuffix("/").partition(".")[0]
        is_module = top.endswith((".py", ".pyi", ".pyc", ".so", ".pyd"))
        if top.endswith((".dist-info/", ".data/", ".libs/", ".dylibs/", ".pth", ".start")):
            continue
        if name.lower() in _COMMON_NAMES and name.lower() != wheel.name.package:
            yield TOP_LEVEL.at(top, "Other projects install this name too")
        elif not (is_module or top.endswith(("/", ".dll"))):
            yield TOP_LEVEL.at(top, "It lands in site-packages, and is no module")
        elif top.endswith(".egg-info/"):
            yield BUILD_FILE.at(top, "It is setuptools' working copy of metadata")


def check_build_files(wheel: Wheel) -> Iterator[Finding]:
    """No bytecode, object file, cache or editor's file is shipped."""
    folders = set()
    for path in wheel.files:
        rooted = f"/{path}"
        if match := _BUILD_FOLDER.search(rooted):
            folders.add(rooted[1 : match.end()])
        elif rooted.endswith(_BUILD_ENDINGS):
            yield BUILD_FILE.at(path, "A compiler, build tool or editor wrote it")
    for folder in sorted(folders):
        yield BUILD_FILE.at(folder, "It is a tool's working folder")


def check_shadowed(wheel: Wheel) -> Iterator[Finding]:
    """No stub or module lies beside a package of the same name."""
    for path in wheel.files:
        if path.endswith((".py", ".pyi")):
            stem, _, ending = path.rpartition(".")
            if f"{stem}/__init__.py" in wheel.files or f"{stem}/__init__.{ending}" in wheel.files:
                kind = "stub" if ending == "pyi" else "module"
                yield SHADOWED.at(path, f"The package {stem}/ hides this {kind}")


def _amount(size: int) -> str:
    if size >= 10**7:
        return f"{size / 1e6:,.0f} MB"
    return f"{size / 1e6:.1f} MB" if size >= 10**6 else f"{size / 1e3:.1f} kB"
