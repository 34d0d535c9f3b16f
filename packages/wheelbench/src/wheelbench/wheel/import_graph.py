"""A wheel's modules, and which of them import which."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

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
        # The wheel keeps its graph, so keeping the wheel would leave both to the collector.
        self._sources, self._project = wheel.sources, wheel.name.package
        self._entry_points = wheel.documents.get(f"{wheel.dist_info}/entry_points.txt", b"")
        self.paths: dict[str, str] = {}
        self.folders: set[str] = set()
        self.packages: set[str] = set()
        self.alters_path = False
        self._names: dict[str, str] = {}
        self._imports: dict[str, list[Import]] = {}
        places = set()
        for path in wheel.files:
            scheme, place = install_location(path) if ".data/" in path else ("site", path)
            folder, _, file = place.rpartition("/")
            if scheme != "site" or "." in folder or len(place) > _LONGEST_PATH:
                continue
            places.add(folder)
            if file.endswith(_CODE_ENDINGS):
                self._add(path, folder.replace("/", "."), file.partition(".")[0])
            elif not folder and file.endswith(".pth"):
                self.alters_path = True
        for folder in places:
            name = folder.replace("/", ".")
            while name and name not in self.folders:
                self.folders.add(name)
                name = name.rpartition(".")[0]

    def _add(self, path: str, folder: str, stem: str) -> None:
        name = folder if stem == "__init__" else f"{folder}.{stem}" if folder else stem
        if stem == "__init__":
            self.packages.add(name)
        # A package hides a module of its name. Of a compiled module's files, the source says more.
        if name not in self.paths or (
            path.endswith(".py") and (stem == "__init__") == (name in self.packages)
        ):
            self.paths[name] = path
        self._names[path] = name

    def name_of(self, path: str) -> str:
        """The name that imports a file, or "" if none does."""
        name = self._names.get(path, "")
        return name if self.paths.get(name) == path else ""

    def package_of(self, name: str) -> str:
        """Where a module's relative imports start."""
        return name if name in self.packages else name.rpartition(".")[0]

    def imports_of(self, name: str) -> list[Import]:
        """What a module imports whenever it runs."""
        if name not in self._imports:
            source = self._sources.get(self.paths.get(name, ""))
            self._imports[name] = _resolve(self.package_of(name), source.imports if source else ())
        return self._imports[name]

    def is_certain(self, name: str) -> bool:
        """Whether importing a top-level package, or running a command, imports the module."""
        return name in self._certain

    def is_offered(self, path: str) -> bool:
        """Whether users can expect to import the file on every system that takes the wheel."""
        name = self.name_of(path)
        if not name or name in self._certain:
            return bool(name)
        # Only a module that imports it can lead there, and most that are asked about have none.
        if name not in self._imported and not self._may_be_for_users(name):
            return False
        return name in self._offered

    @cached_property
    def _certain(self) -> set[str]:
        commands = _SCRIPT_MODULE.findall(b"\n".join(_SCRIPT_GROUP.findall(self._entry_points)))
        outermost = (name for name in self.paths if self.packages.isdisjoint(parents(name)))
        # A namespace's modules are parts of equal rank, which users choose among.
        tops = (name for name in outermost if name in self.packages or "." not in name)
        public = [name for name in tops if not name.startswith("_") and _is_importable(name)]
        # Beside the project's own package, another may serve an extra.
        own = [name for name in public if squeeze(name) == squeeze(self._project)]
        return self._closure([*(own or public), *map(bytes.decode, commands)])

    @cached_property
    def _offered(self) -> set[str]:
        """What is reached from the modules that are there for users, not for the wheel's code."""
        named = set(self._imported)
        for path, source in self._sources.items():
            if source.nested and (name := self.name_of(path)):
                named |= self._others(
                    name, _resolve(self.package_of(name), statements(source.nested))
                )
        optional = named - self._certain
        unnamed = filter(self._may_be_for_users, self.paths.keys() - named)
        return self._closure(name for name in unnamed if optional.isdisjoint(parents(name)))

    @cached_property
    def _imported(self) -> set[str]:
        names = filter(None, map(self.name_of, self._sources))
        return {other for name in names for other in self._others(name, self.imports_of(name))}

    def _others(self, name: str, imports: Iterable[Import]) -> set[str]:
        return self._targets(imports).difference(parents(name), [name])

    def _may_be_for_users(self, name: str) -> bool:
        # A folder without __init__ in a package is more likely to hold scripts or data.
        above = parents(name)
        is_in_package = self.packages.isdisjoint(above) or above[-1] in self.packages
        return is_in_package and not _NOT_FOR_USERS.search(name) and _is_importable(name)

    def _targets(self, imports: Iterable[Import]) -> set[str]:
        found: list[str] = []
        for module, names in imports:
            if module in self.folders:
                found += [f"{module}.{name}" for name in names]
            found += (module, *parents(module))
        return self.paths.keys() & found

    def _closure(self, roots: Iterable[str]) -> set[str]:
        reached = self._targets((root, ()) for root in roots)
        queue = list(reached)
        while queue:
            new = self._targets(self.imports_of(queue.pop())) - reached
            reached |= new
            queue += new
        return reached


import_graph = once_per_wheel(ImportGraph)


def _resolve(package: str, found: Iterable[Statement]) -> list[Import]:
    """Give the statements' modules their absolute names."""
    resolved: list[Import] = []
    for level, imports in map(_parse, found):
        if not level:
            resolved += imports
        elif package and len(parts := package.rsplit(".", level - 1)) == level:
            name, names = imports[0]
            resolved.append((f"{parts[0]}.{name}" if name else parts[0], names))
    return resolved


@lru_cache(maxsize=4096)
def _parse(statement: Statement) -> tuple[int, tuple[Import, ...]]:
    module, listed = statement[0].decode(), statement[1].decode(errors="replace")
    items = listed.replace("\\", " ").lstrip("(").split(",")
    names = tuple([words[0] for item in items if (words := item.split())])
    if not module:
        return 0, tuple((name, ()) for name in names if _is_importable(name))
    bare = module.lstrip(".")
    return len(module) - len(bare), ((bare, names),)


@lru_cache(maxsize=4096)
def parents(name: str) -> tuple[str, ...]:
    """The packages above a module, the outermost first."""
    return tuple(accumulate(name[:_LONGEST_PATH].split(".")[:-1], "{}.{}".format))


def _is_importable(name: str) -> bool:
    return all(map(str.isidentifier, name.split(".")))
