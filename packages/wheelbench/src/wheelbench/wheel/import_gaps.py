"""The modules that a wheel's code always imports, and that nothing seems to supply.

These are suspicions, made without running anything. `verify` warns of them, and `test` tries them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from wheelbench.platforms.symbols import standard_modules
from wheelbench.wheel.facts import Wheel
from wheelbench.wheel.import_graph import import_graph, parents
from wheelbench.wheel.reader import read_sources
from wheelbench.wheel.requirements import allowed_pythons, parse_requirement
from wheelbench.wheel.suppliers import is_well_known, squeeze, suppliers
from wheelbench.wheel.syntax import Version, without_strings

if TYPE_CHECKING:
    from packaging.requirements import Requirement

# With these, a package can have modules or names that its text does not show.
_MAKES_MODULES = re.compile(rb"sys\.modules|__path__|meta_path|bootstrap")
_MAKES_NAMES = re.compile(rb"import +\*|__getattr__|globals\(\)|vars\(\)|locals\(\)|setattr|exec\(")
# The modules in such packages each serve one other project, which their users have.
_INTEGRATIONS = re.compile(
    r"\b(?:contrib|\w*ext|extras?|\w*plugins?|integrations?|backends?|adapters?|\w*hooks|compat\w*"
    r"|testing|\w*tools|scripts|utilities|extensions?|drivers?|providers?|support|interop)\b"
)
_RUNS_BY_ITSELF = re.compile(rb"\nif __name__ ==|sys\.path\b|\n(?:from|import) setuptools\b")
_OTHER_VARIABLE = re.compile(r"\b(?:os_|sys_|platform_|implementation_|extra\b)")


@dataclass(frozen=True)
class Gap:
    """The file at `path`, which is the module `module`, imports `name`."""

    path: str
    module: str
    name: str
    is_own: bool
    cause: str


def find_gaps(wheel: Wheel) -> list[Gap]:
    """Return each absent module once, with the first module that needs it."""
    return list(_Search(wheel).gaps()) if wheel.sources else []


class _Search:
    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._graph = graph = import_graph(wheel)
        self._texts: dict[str, bytes] = {}
        self._bound: dict[str, set[str]] = {}
        self._requirements = list(filter(None, map(parse_requirement, wheel.requirements)))
        # By each name that is no module of the wheel, the modules that import it.
        self._own: dict[str, list[str]] = {}
        self._foreign: dict[str, list[str]] = {}
        self._attributes: dict[str, list[str]] = {}
        for module in sorted(filter(None, map(graph.name_of, wheel.sources))):
            for target, names in graph.imports_of(module):
                self._sort(module, target, names)

    def _sort(self, module: str, target: str, names: tuple[str, ...]) -> None:
        graph = self._graph
        if target in graph.folders:
            for name in [f"{target}.{name}" for name in names if name != "*"]:
                if name not in graph.paths and name not in graph.folders:
                    self._attributes.setdefault(name, []).append(module)
        elif target not in graph.paths:
            top = target.partition(".")[0]
            if top in graph.paths or top in graph.folders:
                self._own.setdefault(target, []).append(module)
            else:
                self._foreign.setdefault(top, []).append(module)

    def gaps(self) -> Iterator[Gap]:
        lacking = {
            name: users for name, users in self._attributes.items() if self._lacks_name(name)
        }
        for name, users in self._own.items():
            if absent := self._first_absent(name):
                lacking.setdefault(absent, []).extend(users)
        for name, users in sorted(lacking.items()):
            needy = self._offered([each for each in users if not self._wraps(each, name)])
            yield from self._gap(name, needy, "the wheel lacks", is_own=True)
        for name, users in sorted(self._foreign.items()):
            yield from self._foreign_gap(name, users)

    def _gap(self, name: str, users: list[str], cause: str, is_own: bool = False) -> Iterator[Gap]:
        for module in sorted(users, key=lambda each: not self._graph.is_certain(each))[:1]:
            yield Gap(self._graph.paths[module], module, name, is_own, cause)

    def _offered(self, users: list[str]) -> list[str]:
        return [each for each in users if self._graph.is_offered(self._graph.paths[each])]

    def _wraps(self, module: str, name: str) -> bool:
        """Whether the module is only the face of an extension that some builds leave out."""
        is_namesake = name.endswith(f"._{module.rpartition('.')[2]}")
        return is_namesake and bool(self._wheel.binaries) and not self._graph.is_certain(module)

    def _first_absent(self, name: str) -> str:
        """The outermost part of a dotted name that nothing can supply, if there is one."""
        graph = self._graph
        above = list(takewhile(graph.folders.__contains__, parents(name)))
        absent = (*parents(name), name)[len(above)]
        # A plain module or an extension may put anything below its own name.
        if absent in graph.paths or self._is_shared(absent):
            return ""
        return "" if any(_MAKES_MODULES.search(self._code(each)) for each in above) else absent

    def _is_shared(self, name: str) -> bool:
        """Whether another distribution may install this part of one of the wheel's folders."""
        if self._graph.packages.isdisjoint(parents(name)):
            return bool(self._requirements)
        return any(squeeze(name) in squeeze(each.name) for each in self._requirements)

    def _lacks_name(self, dotted: str) -> bool:
        """Whether `from PACKAGE import NAME` finds neither a module nor anything else."""
        package, _, name = dotted.rpartition(".")
        if name.startswith("__") and name != "__version__":
            return False
        if package in self._graph.packages:
            if package not in self._bound:
                imports = (each for each in self._graph.imports_of(package) if each[0] != package)
                self._bound[package] = {name for _, names in imports for name in names}
            if not self._bound[package].isdisjoint((name, "*")):
                return False
            code = self._code(package)
            is_own_use = package in self._attributes[dotted]
            is_defined = _binds(code, name.encode()) if is_own_use else name.encode() in code
            if is_defined or _MAKES_NAMES.search(code):
                return False
        return bool(self._first_absent(dotted))

    def _code(self, module: str) -> bytes:
        """A module's text without strings. One that cannot be read may do anything."""
        if module not in self._texts:
            path = self._graph.paths.get(module, "")
            found = dict(read_sources(self._wheel, {path} & self._wheel.sources.keys()))
            unknown = b"__path__" if path else b""
            self._texts[module] = without_strings(b"\n" + found.get(path, unknown))
        return self._texts[module]

    def _foreign_gap(self, name: str, users: list[str]) -> Iterator[Gap]:
        without = [python for python, names in self._standard.items() if name not in names]
        if not without or self._graph.alters_path:
            return
        supplying = suppliers(name, self._requirements)
        if len(without) < len(self._standard):
            cause = f"Python {without[0][0]}.{without[0][1]} lacks, and no requirement supplies"
        elif any(name in names for names in standard_modules().values()) or is_well_known(name):
            cause = "no requirement supplies"
        elif supplying or not self._has_unexplained_requirement:
            cause = "no requirement seems to supply"
        else:
            return
        if not supplying:
            needy = self._offered([each for each in users if self._counts_on(each, name)])
            yield from self._gap(name, needy, cause)
        elif python := next((p for p in without if not any(_holds(r, p) for r in supplying)), None):
            certain = list(filter(self._graph.is_certain, users))
            cause = f"is not required on Python {python[0]}.{python[1]}, or only by an extra"
            yield from self._gap(name, certain, cause)

    def _counts_on(self, module: str, name: str) -> bool:
        """Whether the import is no optional one, of a module that serves that other project."""
        if self._graph.is_certain(module):
            return True
        inner = module.partition(".")[2]
        if squeeze(name).removeprefix("py") in squeeze(inner) or _INTEGRATIONS.search(
            inner.lower()
        ):
            return False
        # A script may import its neighbours, and code that changes sys.path anything.
        if name in self._last_parts or self._is_optional(name) or module in self._serving_extras:
            return False
        return not _RUNS_BY_ITSELF.search(self._code(module))

    def _is_optional(self, name: str) -> bool:
        """Whether the wheel also imports it in a function or on a condition, and so knows."""
        starts = (f"\n{word} {name}{end}" for word in ("import", "from") for end in " .\n\r")
        return name != "typing_extensions" and any(start in self._nested for start in starts)

    @cached_property
    def _nested(self) -> str:
        texts = [source.nested for source in self._wheel.sources.values()]
        return b"".join([*texts, b"\n"]).decode(errors="replace")

    @cached_property
    def _serving_extras(self) -> set[str]:
        """The modules that need an extra, whose requirements may bring anything along."""
        found = (
            (suppliers(name, self._requirements), users) for name, users in self._foreign.items()
        )
        extras = (
            users for each, users in found if each and not any(_holds(r, (3, 99)) for r in each)
        )
        return {module for users in extras for module in users}

    @cached_property
    def _last_parts(self) -> set[str]:
        return {name.rpartition(".")[2] for name in (*self._graph.paths, *self._graph.folders)}

    @cached_property
    def _has_unexplained_requirement(self) -> bool:
        """Whether a requirement resembles nothing that is imported, and so may supply anything."""
        always = [each for each in self._requirements if "extra" not in str(each.marker)]
        for name in self._foreign:
            explained = suppliers(name, always)
            always = [each for each in always if each not in explained]
        return any(not is_well_known(each.name.replace("-", "_")) for each in always)

    @cached_property
    def _standard(self) -> dict[Version, frozenset[str]]:
        """The standard library of each Python that the wheel allows, or of the nearest known."""
        known = standard_modules()
        stated = self._wheel.metadata.get("Requires-Python") if self._wheel.metadata else None
        allowed = takewhile(max(known).__ge__, allowed_pythons(self._wheel.name.tags, stated))
        pythons = [python for python in allowed if python in known]
        if pythons and self._wheel.oldest_python:
            return {python: known[python] for python in pythons}
        return {max(known): frozenset().union(*known.values())}


def _binds(code: bytes, name: bytes) -> bool:
    pattern = rb"(?:def|class|as) NAME\b|\bNAME *[:=]|\n +(?:from|import) [^\n]*?\bNAME\b"
    return re.search(pattern.replace(b"NAME", re.escape(name)), code) is not None


def _holds(requirement: "Requirement", python: Version) -> bool:
    """Whether a plain installation on this Python gets it, on some system."""
    marker = str(requirement.marker or "")
    if not requirement.marker or _OTHER_VARIABLE.search(marker):
        return not re.search(r"\bextra\b", marker)
    version = f"{python[0]}.{python[1]}"
    try:
        values = {"python_version": version, "python_full_version": f"{version}.99"}
        return requirement.marker.evaluate(values)
    except (ValueError, KeyError, RecursionError):
        return True
