"""Find the files that a build needs, which the source has and the sdist lacks."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from wheelbench.wheel import UnreadableError
from wheelbench.wheel.sdist import Sdist, read_sdist
from wheelbench.workspace import Package
from wheelbench.workspace.sources import is_leftover

# The words of Python, of compilers, and of CMake, meson, ninja, make, Cython and cargo.
_COMPLAINT = re.compile(
    r"no such file|not found|(does not|doesn't|do not) (exist|match|contain)|not an existing"
    r"|(cannot|can't|could not|couldn't|unable to|failed to) (find|open|read|copy|stat|load|import)"
    r"|no module named|no rule to make|missing and no known rule|non-?existent|FileNotFoundError",
    re.IGNORECASE,
)
_WARNING = re.compile(r"^\W*warning\b|^-- ", re.IGNORECASE)
_WORD = re.compile(r"""[^\s'"`‘’:;,()<>\[\]=]+""")
_QUOTED = re.compile(r"""(?=['"`‘]([^'"`’]{1,1000})['"`’])|(?:: )([^:]{1,1000})(?=: )""")
_MODULE = re.compile(r"No module named '([\w.]+)'")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".pxi")
_COMPILED = re.compile(r"(?!(.*/)?(tests?|examples?|benchmarks?)/).*\.([ch](c|h|pp|xx)?|pyx|pxd)")
_INCLUDE = re.compile(
    r'^[ \t]*(?:#[ \t]*include|include|cdef extern from)[ \t]*"(?:\.+/)*(.+?)"', re.M
)
_SEARCHED_CHARACTERS = 200_000
_MOST_COMPLAINTS = 50
_LONGEST_LINE = 4000
# CMake names the file some lines below its complaint, and breaks its sentences.
_CMAKE_LINES = 5


def left_out_files(log: str, package: Package, sdist: Path) -> list[str]:
    """Return those that the log of a failed build asks for, relative to the package's folder."""
    try:
        packed = read_sdist(sdist)
    except UnreadableError:
        return []
    lacking = [name for name in package.files if not _holds(packed, name)]
    by_name: dict[str, list[str]] = {}
    for name in lacking:
        by_name.setdefault(posixpath.basename(name), []).append(name)
    found = set()
    for word in set(_named(log[-_SEARCHED_CHARACTERS:])):
        path = posixpath.normpath(word.replace("\\", "/").rstrip("."))
        # A path into the unpacked sdist, or one that starts at some folder within it.
        path = re.sub(r"^(\.\./)+", "", path.rpartition(f"/{packed.top}/")[2])
        if _is_in_work_tree(package, path) and not _holds(packed, path):
            found.add(path)
            continue
        for name in by_name.get(posixpath.basename(path), ()):
            if f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}"):
                found.add(name)
    return sorted(found)


def left_out_headers(package: Package, sdist: Sdist) -> dict[str, str]:
    """Map each header that the sdist lacks to a source file in it that includes the header.

    A build can pass without one: on another platform, or after `before-build`, which is given
    every source file.
    """
    packed = set(map(posixpath.basename, sdist.files))
    headers = (name for name in package.files if name.endswith(_HEADERS))
    lacking = [name for name in headers if posixpath.basename(name) not in packed]
    found: dict[str, str] = {}
    for source in package.files if lacking else ():
        if source in sdist.files and _COMPILED.fullmatch(source):
            with contextlib.suppress(OSError):
                text = (package.folder / source).read_text(encoding="utf-8", errors="replace")
                endings = tuple(f"/{name}" for name in _INCLUDE.findall(text))
                found |= {name: source for name in lacking if f"/{name}".endswith(endings)}
    return found


def _named(log: str) -> Iterator[str]:
    """Yield all that could be a path in the complaints of a log."""
    lines = [line[:_LONGEST_LINE] for line in log.splitlines()]
    complaints = []
    for number, line in enumerate(lines):
        if line.startswith("CMake Error"):
            line = " ".join(" ".join(lines[number + 1 : number + 1 + _CMAKE_LINES]).split())
        if _COMPLAINT.search(line) and not _WARNING.match(line):
            complaints.append(line)
    for line in complaints[-_MOST_COMPLAINTS:]:
        # A plain word such as `source` or `tests` is a path only where it is quoted.
        yield from (word for word in _WORD.findall(line) if re.search(r"\w[./\\]\w", word))
        yield from (text for groups in _QUOTED.findall(line) for text in groups if text)
        for module in _MODULE.findall(line):
            yield from (module.replace(".", "/") + end for end in (".py", "/__init__.py"))


def _is_in_work_tree(package: Package, path: str) -> bool:
    """This also finds a folder, and a file that git ignores."""
    with contextlib.suppress(OSError, ValueError):
        place = package.folder / path
        return not Path(path).anchor and place.exists() and not is_leftover(place)
    return False


def _holds(sdist: Sdist, path: str) -> bool:
    return path == "." or path in sdist.files or path in sdist.folders
