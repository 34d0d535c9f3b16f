"""The check that Python, the wheel or the platform defines each symbol that a binary needs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from wheelbench.platforms.symbols import has_tables, is_tabled, lacked_by_platform, python_symbols
from wheelbench.platforms.system_libraries import is_system_library
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.verify.checks.binary.extensions import PYTHON_LIBRARY_NAME, python_images
from wheelbench.verify.checks.metadata.requirements import dependency_names
from wheelbench.verify.leniency import as_warning, is_mentioned
from wheelbench.verify.loader import Loader, Node, loaders_of
from wheelbench.verify.modules import extensions_of
from wheelbench.wheel import Wheel
from wheelbench.wheel.symbols import name_hash

UNDEFINED_SYMBOL = Check.error(
    "binary-undefined-symbol",
    "A binary needs a symbol that neither Python, the wheel nor the platform defines.",
    "Link the library or the object file that has it, built for the tag's platform.",
)

_PYTHON_STARTS = ("Py", "_Py")
_SHORTEST_TELLING_WORD = 4


def check_symbols(wheel: Wheel) -> Iterator[Finding]:
    """Each undefined symbol is in the library that is named for it, or else in any."""
    reported = set()
    for loader in loaders_of(wheel):
        if not has_tables(loader.platform, loader.architecture):
            continue
        doubts = [
            (node, library, names)
            for node in loader.nodes
            for library, listed in node.image.undefined.items()
            if (names := _not_from_outside(wheel, loader, node, library, set(listed)))
        ]
        wanted = {name_hash(name) for _, _, names in doubts for name in names}
        for node in loader.nodes if wanted else ():
            wanted.difference_update(node.image.defined)
        lacking: dict[Node, set[str]] = defaultdict(set)
        for node, library, names in doubts if wanted else ():
            left = {name for name in names if name_hash(name) in wanted}
            if left and (library or not _may_come_unseen(loader, node)):
                lacking[node] |= left
        for node, names in lacking.items():
            if node.image not in reported:
                reported.add(node.image)
                yield _finding(wheel, loader, node, names)


def _not_from_outside(
    wheel: Wheel, loader: Loader, node: Node, library: str, names: set[str]
) -> set[str]:
    """The names that only the wheel could define."""
    if library and is_system_library(loader.platform, library, node.image.rpath):
        return lacked_by_platform(loader.platform, library, names)
    if bundled := library and loader.bundled(library):
        return names if bundled.image.defined and not bundled.image.reexports else set()
    if library and not PYTHON_LIBRARY_NAME.fullmatch(library):
        return set()  # The library is absent, which another check reports.
    of_python = {name for name in names if name.startswith(_PYTHON_STARTS)}
    others = set() if library else names - of_python
    lacking = others and lacked_by_platform(loader.platform, "", others)
    for python in python_images(wheel).get(node.image, ()) if of_python else ():
        # The stable ABI has a check of its own, and no table here.
        if known := python_symbols(python.abi):
            lacking |= of_python - known
    return lacking


def _may_come_unseen(loader: Loader, node: Node) -> bool:
    """Whether a library whose symbols are unknown is loaded along with this image."""
    needs = (need for root in loader.users_of(node) for need in loader.outside_needs(root))
    # Unless the image is flat, its linker would have named a system library that has the symbol.
    return any(
        not is_tabled(name)
        and (node.image.is_flat or not is_system_library(loader.platform, name, user.image.rpath))
        for user, name in needs
    )


def _finding(wheel: Wheel, loader: Loader, node: Node, names: set[str]) -> Finding:
    listed = some((name if len(name) <= 100 else f"{name[:100]}..." for name in names), most=3)
    found = (
        f"Its {loader.architecture} code needs {listed}, which nothing on {loader.platform.text}"
    )
    finding = UNDEFINED_SYMBOL.at(node.path, f"{found} defines")
    if not node.image.undefined.get(""):
        return finding
    if supplier := _supplier(wheel, names):
        return as_warning(finding, f"{supplier} may have loaded it")
    if is_mentioned(wheel, "RTLD_GLOBAL"):
        return as_warning(finding, "the wheel's code loads some library with RTLD_GLOBAL")
    modules = {extension.binary.path for extension in extensions_of(wheel)}
    for user in loader.users_of(node):
        stem = re.sub(r"^lib|[-.].*", "", loader.base_name(user.path))
        if user.path in modules or user.image.kind == "program" or is_mentioned(wheel, stem):
            return finding
    return as_warning(finding, "nothing in the wheel loads it, so it may be a program's plugin")


def _supplier(wheel: Wheel, names: set[str]) -> str | None:
    """Name a dependency that the symbols are named after."""
    text = " ".join(names).lower()
    for dependency in sorted(dependency_names(wheel, for_development=False)):
        word = dependency.partition("-")[0].removeprefix("py").removesuffix("4py")
        if len(word) >= _SHORTEST_TELLING_WORD and word in text:
            return dependency
    return None
