"""A wheel's modules, and which of them import which."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from wheelbench.wheel.facts import Wheel, install_location, once_per_wheel
from wheelbench.wheel.sources import Statement, statements
from wheelbench.wheel.suppliers import squeeze

_CODE_ENDINGS = (".py", ".pyc", ".so", ".pyd")
_LONGEST_PATH = 4096
_SCRIPT_MODULE = re.compile(rb"^[^=\n]*+= *([\w.]+)", re.MULTILINE)
_SCRIPT_GROUP = re.compile(rb"\[(?:console|gui)_scripts\]([^\[]*)")
_NOT_FOR_USERS = re.compile(
    r"(?:^|\.)(?:_|(?:vendor(?:ed)?|third_?party|extern(?:al|als)?|bundled|\w*[tT]ests?)\.)"
    r"|^(?:benchmarks?|build|docs?|examples?|scripts|setup|conftest|noxfile|tools)\b"
)

# A module, and the names that are taken from it.
Import = tuple[str, tuple[str, ...]]


class ImportGraph:
    """`paths` maps each module's dotted name to its file. `folders` may have no __init__."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self.paths: dict[str, str] = {}
        self.folders: set[str] = set()
        self.packages: set[str] = set()
        self.alters_path = False
        self._names: dict[str, str] = {}
        places = set()
        for path in wheel.files:
            scheme, place = install_location(path)
            if scheme != "site" or len(place) > _LONGEST_PATH:
                continue
            folder, _, file = place.rpartition("/")
            places.add(folder)
            if file.endswith(_CODE_ENDINGS) and "." not in folder:
                self._add(path, folder.replace("/", "."), file.partition(".")[0])
            self.alters_path |= not folder and file.endswith(".pth")
        for folder in places:
            name = folder.replace("/", ".") if "." not in folder else ""
            while name and name not in self.folders:
                self.folders.add(name)
                name = name.rpartition(".")[0]

    def _add(self, path: str, folder: str, stem: str) -> None:
        name = folder if stem == "__init__" else f"{folder}.{stem}" if folder else stem
        if stem == "__init__":
            self.packages.add(name)
        # A package hides a module of its name. Of a compiled module's files, the source says more.
        if name not in self.paths or (path.endswith(".py") and (stem == "__init__") == (name in self.packages)):
            self.paths[name] = path
        self._names[path] = name

    def name_of(self, path: str) -> str:
        """The name that imports a file, or "" if none does."""
        name = self._names.get(path, "")
        return name if self.paths.get(name) == path else ""

    def package_of(self, name: str) -> str:
        """Where a module's relative imports start."""
        return name if name in self.packages else name.rpartition(".")[0]

    def imports_of(self, name: str, *, nested: bool = False) -> Iterator[Import]:
        """What a module imports whenever it runs, or else in its functions and on conditions."""
        source = self._wheel.sources.get(self.paths.get(name, ""))
        if source:
            package = self.package_of(name)
            for statement in statements(source.nested) if nested else source.imports:
                yield from resolve(package, statement)

    def is_certain(self, name: str) -> bool:
        """Whether importing a top-level package, or running a command, imports the module."""
        return name in self._certain

    def is_offered(self, path: str) -> bool:
        """Whether users can expect to import the file on every system that takes the wheel."""
        name = self.name_of(path)
        return bool(name) and (name in self._certain or name in self._offered)

    @cached_property
    def _certain(self) -> set[str]:
        declared = self._wheel.documents.get(f"{self._wheel.dist_info}/entry_points.txt", b"")
        commands = _SCRIPT_MODULE.findall(b"\n".join(_SCRIPT_GROUP.findall(declared)))
        outermost = (name for name in self.paths if self.packages.isdisjoint(parents(name)))
        # A namespace's modules are parts of equal rank, which users choose among.
        tops = (name for name in outermost if name in self.packages or "." not in name)
        public = [name for name in tops if not name.startswith("_") and _is_importable(name)]
        # Beside the project's own package, another may serve an extra.
        own = [name for name in public if squeeze(name) == squeeze(self._wheel.name.package)]
        return self._closure([*(own or public), *map(bytes.decode, commands)])

    @cached_property
    def _offered(self) -> set[str]:
        """What is reached from the modules that are there for users, not for the wheel's code."""
        named: set[str] = set()
        for name in self.paths:
            for nested in (False, True):
                found = self._targets(self.imports_of(name, nested=nested))
                named.update(each for each in found if not f"{name}.".startswith(f"{each}."))
        optional = named - self._certain
        return self._closure(
            name
            for name in self.paths.keys() - named
            if _is_importable(name)
            and not _NOT_FOR_USERS.search(name)
            and self._is_in_package(name)
            and optional.isdisjoint(parents(name))
        )

    def _is_in_package(self, name: str) -> bool:
        """A folder without __init__ in a package is more likely to hold scripts or data."""
        parent = name.rpartition(".")[0]
        return parent in self.packages or self.packages.isdisjoint(parents(name))

    def _targets(self, imports: Iterable[Import]) -> Iterator[str]:
        for module, names in imports:
            candidates = (*parents(module), module, *(f"{module}.{name}" for name in names))
            yield from filter(self.paths.__contains__, candidates)

    def _closure(self, roots: Iterable[str]) -> set[str]:
        reached = set(self._targets((root, ()) for root in roots))
        queue = list(reached)
        while queue:
            new = set(self._targets(self.imports_of(queue.pop()))) - reached
            reached |= new
            queue += new
        return reached


import_graph = once_per_wheel(ImportGraph)


def resolve(package: str, statement: Statement) -> tuple[Import, ...]:
    """Give a statement's modules their absolute names."""
    level, imports = _parse(statement)
    if not level:
        return imports
    parts = package.rsplit(".", level - 1)
    if len(parts) < level or not package:
        return ()
    return tuple((f"{parts[0]}.{name}" if name else parts[0], names) for name, names in imports)


@lru_cache(maxsize=4096)
def _parse(statement: Statement) -> tuple[int, tuple[Import, ...]]:
    module, listed = (part.decode(errors="replace") for part in statement)
    items = listed.replace("\\", " ").lstrip("(").split(",")
    names = tuple([words[0] for item in items if (words := item.split())])
    if not module:
        return 0, tuple((name, ()) for name in names if _is_importable(name))
    bare = module.lstrip(".")
    return len(module) - len(bare), ((bare, names),)


@lru_cache(maxsize=4096)
def parents(name: str) -> tuple[str, ...]:
    """The packages above a module, the outermost first."""
    return tuple(name[: dot.start()] for dot in re.finditer(r"\.", name[:_LONGEST_PATH]))


def _is_importable(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))
