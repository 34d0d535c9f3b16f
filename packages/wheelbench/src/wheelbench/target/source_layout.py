"""Tell a source tree's own packages from the helpers, scripts and tests that lie beside them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Protocol

_Kind = Literal["package", "namespace", "module"]

_USUAL_ROOTS = ("", "src/", "lib/", "python/", "source/", "src/python/", "python/src/")
# A name with one of these words is taken for a helper, unless it is the distribution's own.
_HELPER = re.compile(
    r"(?:^|_)(?:(?:conf|unit|doc)?test[a-z]*|bench[a-z]*|build[a-z]*|fuzz[a-z]*|dev(?:tools)?"
    r"|(?:doc|example|sample|demo|script|tool|util|helper|fixture|mock|stub|spec|check|task|hook"
    r"|plugin|resource|asset|case|backend)s?|tooling|utilities|support|common|shared|data|ci|e2e"
    r"|integration|functional|acceptance|regression|perf|asv|misc|contrib|bin|release|packaging|setup"
    r"|noxfile|manage|versioneer|codegen|vendor|third_?party|extern(?:al)?)(?:_|$)",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(r"/(?:(?:test|bench)_\w+|\w+_test|tests|conftest|benchmarks/.*)\.py$")
_TEST_FOLDER = re.compile(r".*?/(?:_?(?:unit_?)?tests?|benchmarks)(?=/)")


class SourceTree(Protocol):
    """What a package of the workspace tells of its source."""

    @property
    def name(self) -> str:
        """The distribution's normalized name."""

    @property
    def folder(self) -> Path:
        """Where it lies."""

    @property
    def files(self) -> Sequence[str]:
        """Its files, as POSIX paths from the folder."""

    @property
    def unshipped(self) -> Sequence[str]:
        """Globs of the paths that the user says are not meant for the wheel."""


@dataclass(frozen=True)
class SourceModule:
    """A top-level package or module, at `path` from its tree's folder.

    It is `evident` if the wheel has its name, or it is named after the distribution.
    """

    name: str
    path: str
    kind: _Kind
    evident: bool


def source_modules(tree: SourceTree, shipped: Collection[str]) -> list[SourceModule]:
    """Return what the tree holds for its wheel, whose top-level names are `shipped`."""
    files = {name for name in tree.files if name.endswith(".py")}
    own = tree.name.replace("-", "_")

    def is_evident(name: str) -> bool:
        bare = name.lower().strip("_")
        if bare in (own, re.sub(r"^py(?:thon)?_?|_py(?:thon)?$|_", "", own)):
            return True
        is_related = bare.startswith(f"{own}_") or own.startswith(f"{bare}_")
        return (name in shipped or is_related) and not _HELPER.search(bare.removeprefix(own))

    roots = set(_USUAL_ROOTS)
    for name in files:
        *above, package, file = f"/{name}".split("/")
        is_top = file == "__init__.py" and is_evident(package)
        if is_top and not any(part in shipped or _HELPER.search(part) for part in above):
            roots.add(name.removesuffix(f"{package}/{file}"))
    found = {
        root: [SourceModule(*entry, is_evident(entry[0])) for entry in _entries(root, files)]
        for root in sorted(roots)
        if root in _USUAL_ROOTS or not _is_within_package(root, files)
    }
    # Where one folder evidently holds the code, what lies in the others is not meant to ship.
    evident = {root for root, modules in found.items() if any(each.evident for each in modules)}
    return [
        module
        for root in sorted(evident or found)
        for module in found[root]
        if module.evident
        or (not _is_helper(module, files) and (root or module.kind == "package" or not evident))
        if not any(fnmatchcase(module.path, pattern) for pattern in tree.unshipped)
    ]


def tests_within(tree: SourceTree, module: SourceModule) -> set[str]:
    """Return the dotted names of the test folders and test modules in a package."""
    inner = (
        module.name + name.removeprefix(module.path)
        for name in tree.files
        if name.startswith(f"{module.path}/") and _TEST_FILE.search(name)
    )
    paths = (folder[0] if (folder := _TEST_FOLDER.match(name)) else name[:-3] for name in inner)
    return {path.replace("/", ".") for path in paths}


def _is_helper(module: SourceModule, files: Collection[str]) -> bool:
    """Whether its name says so, or it is a suite: it has tests outside a folder for them."""
    inner = (name.removeprefix(module.path) for name in files if name.startswith(f"{module.path}/"))
    suite = (name for name in inner if _TEST_FILE.search(name) and not _TEST_FOLDER.match(name))
    return bool(_HELPER.search(module.name)) or any(suite)


def _entries(root: str, files: Collection[str]) -> list[tuple[str, str, _Kind]]:
    tops = {name.removeprefix(root).partition("/")[0] for name in files if name.startswith(root)}
    entries: list[tuple[str, str, _Kind]] = []
    for top in sorted(tops):
        name, path = top.removesuffix(".py"), root + top
        if not name.isidentifier() or name.startswith("__"):
            continue
        if name != top:
            entries.append((name, path, "module"))
        elif f"{path}/" not in _USUAL_ROOTS:
            entries.append(
                (name, path, "package" if f"{path}/__init__.py" in files else "namespace")
            )
    return entries


def _is_within_package(root: str, files: Collection[str]) -> bool:
    ends = (match.end() for match in re.finditer("/", root))
    return any(f"{root[:end]}__init__.py" in files for end in ends)
