"""Load a wheel's Python source with griffe, which parses it and runs none of it."""

import contextlib
import logging
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path

import griffe

from wheelbench.verify.checks.since.layout import is_own, module_of, modules_of, with_packages
from wheelbench.wheel import Wheel, limits

# griffe logs what it cannot follow, which would otherwise reach the terminal.
logging.getLogger("griffe").addHandler(logging.NullHandler())
_LONGEST_CHAIN = 10
UNRESOLVED = (griffe.GriffeError, KeyError, RecursionError)


@dataclass
class Source:
    """A wheel's modules by their dotted names.

    `opaque` names those whose members are unknown. Of these, `unread` has a cause for each that
    has source.
    """

    modules: dict[str, griffe.Module] = field(default_factory=dict)
    opaque: set[str] = field(default_factory=set)
    unread: dict[str, str] = field(default_factory=dict)

    def find(self, path: str) -> griffe.Object | griffe.Alias | None:
        """Return what has this dotted name."""
        top, _, rest = path.partition(".")
        with contextlib.suppress(*UNRESOLVED):
            found: griffe.Object | griffe.Alias = self.modules[top]
            return found[rest] if rest else found
        return None


def source_members(wheel: Wheel) -> dict[str, str]:
    """Map each of the project's own modules to the member that describes it best."""
    found = modules_of(wheel)
    for path in wheel.files:
        name = module_of(path[:-1].replace("-stubs/", "/", 1)) if path.endswith(".pyi") else None
        if name and not found.get(name, "").endswith(".py"):
            found[name] = path
    return {n: path for n, path in found.items() if is_own(n.split("."), wheel.name.package)}


def load_source(wheel: Wheel) -> Source:
    """Parse the modules, and follow their `__all__` and `import *`."""
    source, paths = Source(), source_members(wheel)
    loader = griffe.GriffeLoader(allow_inspection=False, store_source=False)
    with zipfile.ZipFile(wheel.path) as archive, warnings.catch_warnings(action="ignore"):
        for name in sorted(with_packages(paths)):
            folder, _, own = name.rpartition(".")
            parent, path = source.modules.get(folder), paths.get(name)
            try:
                module = _visit(loader, own, parent, path, _text(archive, path))
            except Exception as error:  # griffe has no one error for source that it cannot take.
                source.unread[name] = str(error)[:200]
                module = _visit(loader, own, parent, path, "")
            if name in source.unread or (path and not path.endswith((".py", ".pyi"))):
                source.opaque.add(name)
            source.modules[name] = module
            if parent is None:
                loader.modules_collection.set_member(own, module)
            else:
                parent.members[own] = module
    for module in source.modules.values():
        with contextlib.suppress(*UNRESOLVED):
            loader.expand_exports(module)
    for module in source.modules.values():
        with contextlib.suppress(*UNRESOLVED):
            if module.parent is None:
                loader.expand_wildcards(module, external=False)
                # This gives each dataclass its __init__.
                loader.extensions.call("on_package", pkg=module, loader=loader)
    for module in source.modules.values():
        for member in module.members.values():
            if module.exports is None and isinstance(member, griffe.Alias):
                _mark_if_incidental(member)
    return source


def _text(archive: zipfile.ZipFile, path: str | None) -> str:
    if path is None or not path.endswith((".py", ".pyi")):
        return ""
    if archive.getinfo(path).file_size > limits.DOCUMENT_BYTES:
        raise ValueError(f"it is over {limits.DOCUMENT_BYTES:,} bytes")
    return decode_source(archive.read(path))


def _visit(
    loader: griffe.GriffeLoader,
    name: str,
    parent: griffe.Module | None,
    path: str | None,
    text: str,
) -> griffe.Module:
    module = griffe.visit(
        name,
        Path(path or f"{name}/__init__.py"),
        text,
        extensions=loader.extensions,
        parent=parent,
        modules_collection=loader.modules_collection,
    )
    if module.is_init_module and module.exports is None:
        _mark_exports(module, text)
    return module


def _mark_exports(package: griffe.Module, text: str) -> None:
    """griffe takes every import for private. A package imports for its users what it never uses."""
    uses = Counter(re.findall(r"(?<![.\w])\w+", text))
    redundant = set(re.findall(r"\b(\w+) as \1\b", text))
    top = package.path.partition(".")[0]
    for name, member in package.members.items():
        if isinstance(member, griffe.Alias) and not name.startswith("_"):
            is_own_name = member.target_path.partition(".")[0].lstrip("_") == top
            if is_own_name and (uses[name] == 1 or name in redundant):
                member.public = True


def _mark_if_incidental(alias: griffe.Alias) -> None:
    """`import *` also brings what the other module imported for its own use."""
    origin: griffe.Object | griffe.Alias = alias
    with contextlib.suppress(*UNRESOLVED):
        for _ in range(_LONGEST_CHAIN):
            if isinstance(origin, griffe.Alias) and origin.wildcard_imported:
                origin = origin.target
        if origin is not alias and not origin.is_public:
            alias.public = False
