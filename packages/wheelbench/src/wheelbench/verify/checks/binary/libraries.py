"""Checks that each needed library is part of the platform, or bundled and reachable."""

import re
from collections.abc import Iterator

from wheelbench.platforms.system_libraries import (
    is_system_library,
    is_visual_cpp_runtime,
    lacked_runtime,
)
from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.verify.checks.binary.extensions import (
    PYTHON_LIBRARY,
    PYTHON_LIBRARY_NAME,
    python_images,
)
from wheelbench.verify.checks.metadata.requirements import dependency_names
from wheelbench.verify.loader import SITE, Loader, Node, loaders_of
from wheelbench.verify.modules import extensions_of
from wheelbench.verify.neighbours import is_in_dependency
from wheelbench.verify.pythons import parse_python
from wheelbench.wheel import Wheel

NEEDED_LIBRARY = Check.error(
    "binary-needed-library",
    "A needed library is neither bundled nor part of the platform.",
    "Bundle it with auditwheel, delocate or delvewheel, or link it statically.",
)
UNREACHABLE_LIBRARY = Check.error(
    "binary-unreachable-library",
    "A needed library is bundled where the loader does not look.",
    "Add its folder to the search path, or put it beside the binary on Windows.",
)
RUNTIME_LIBRARY = Check.error(
    "binary-runtime-library",
    "An extension needs a C runtime DLL that comes with other Pythons, but not with the tag's.",
    "Bundle it with delvewheel, or build with the compiler of the tag's Python.",
)
DEPENDENCY_LIBRARY = Check.warning(
    "binary-dependency-library",
    "A needed library is not bundled, and the names suggest that a dependency supplies it.",
    "Make sure that the dependency has it, and that it is found or loaded first.",
)
HOST_LIBRARY = Check.warning(
    "binary-host-library",
    "A needed library is left to the machine: the Visual C++ runtime, or any under `linux`.",
    "Bundle it with auditwheel or delvewheel, or link it statically.",
)

# Words in a project's name that say nothing of its libraries.
_EMPTY_WORDS = {"bin", "binary", "core", "lib", "libs", "python", "runtime", "tools", "utils"}
_CUDA = (
    *("cublas", "cuda", "cudnn", "cudss", "cufft", "cufile", "cupti", "curand", "cusolver"),
    *("cusparse", "cutensor", "nv"),
)
# How libraries start whose names do not resemble that of the project that has them.
_FAMILIES = {
    "torch": ("c10", "caffe", "shm", *_CUDA, "gomp", "iomp", "omp"),
    "nvidia": (*_CUDA, "nccl", "npp"),
    "intel": ("iomp", "imf", "svml", "irng", "intlc", "sycl", "tbb"),
    "pyarrow": ("parquet",),
    "pyside": ("qt",),
}


def check_libraries(wheel: Wheel) -> Iterator[Finding]:
    """Load the wheel's binaries on each platform, and report each need that is not met."""
    for loader in loaders_of(wheel):
        for node, name in _unmet_needs(wheel, loader):
            if loader.bundled(name) or not is_in_dependency(wheel, loader, node, name):
                yield _unmet_finding(wheel, loader, node, name)


def check_runtimes(wheel: Wheel) -> Iterator[Finding]:
    """Extensions need no C runtime that is newer or older than the one beside their Python."""
    modules = {extension.binary.path for extension in extensions_of(wheel)}
    for loader in loaders_of(wheel):
        for root in loader.nodes if loader.platform.family.python_library == "required" else ():
            pythons = python_images(wheel).get(root.image, ()) if root.path in modules else ()
            for python in (
                each for each in pythons if each.is_exact and each.implementation == "cp"
            ):
                for node, name in loader.outside_needs(root):
                    if name in node.image.needed and lacked_runtime(name, python.version):
                        version = ".".join(map(str, python.version))
                        found = f"It needs {name}, which Python {version} does not ship"
                        yield RUNTIME_LIBRARY.at(node.path, found)


def check_python_is_linked(wheel: Wheel) -> Iterator[Finding]:
    """A module for Windows links Python's DLL: itself, delay-loaded, or through another DLL."""
    modules = {extension.binary.path for extension in extensions_of(wheel)}
    opens_dlls = bool(modules) and any(member.finds_dlls for member in wheel.members)
    for loader in loaders_of(wheel):
        if loader.platform.family.python_library != "required":
            continue
        for node in loader.nodes:
            # setuptools makes even a library for ctypes export an initializer, which nothing calls.
            is_for_ctypes = opens_dlls and node.image.has_other_exports
            is_module = node.path in modules and node.image.initializers and not is_for_ctypes
            if is_module and not _may_reach_python(loader, node):
                found = "It links to no Python DLL, so importing it fails or crashes"
                yield PYTHON_LIBRARY.at(node.path, found)


def _may_reach_python(loader: Loader, root: Node) -> bool:
    # Any DLL from outside the wheel that is no runtime is Python's, or may link to it.
    return any(map(PYTHON_LIBRARY_NAME.fullmatch, root.image.needed)) or any(
        not (is_system_library(loader.platform, name, ()) or is_visual_cpp_runtime(name))
        for _, name in loader.outside_needs(root)
    )


def _unmet_needs(wheel: Wheel, loader: Loader) -> list[tuple[Node, str]]:
    extensions = {extension.binary.path for extension in extensions_of(wheel)}
    linked = {loader.base_name(name) for node in loader.nodes for name in node.image.needed}
    # Python code may add a folder to Windows' search, which no header shows.
    finds_dlls = any(member.finds_dlls for member in wheel.members)
    sets_path = any(member.sets_path for member in wheel.members)
    # Since Python 3.8, an import does not search PATH. A library that C code opens still does.
    pythons = map(parse_python, wheel.name.tags)
    imports_from_path = all(python.is_exact and python.version < (3, 8) for python in pythons)

    def gets_folders_from_python(root: Node) -> bool:
        by_path = sets_path and (imports_from_path or root.path not in extensions)
        is_library = loader.platform.family.searches_beside and root.image.kind != "program"
        return is_library and (finds_dlls or by_path)

    def is_loaded_directly(node: Node) -> bool:
        return node.path in extensions or node.image.kind == "program"

    # What nothing links to is opened by name at run time, and so comes after the extensions.
    roots = sorted(
        loader.nodes, key=lambda n: (not is_loaded_directly(n), loader.base_name(n.path) in linked)
    )
    loaded: set[Node] = set()
    unmet: dict[tuple[Node, str], None] = {}
    for root in roots:
        if root in loaded and not is_loaded_directly(root):
            continue
        loaded.add(root)
        for node, name, found in loader.load(root):
            bundled = loader.bundled(name)
            if found:
                loaded.add(found)
            elif not (
                is_system_library(loader.platform, name, node.image.rpath)
                or (not bundled and PYTHON_LIBRARY_NAME.fullmatch(name))
                or (bundled and gets_folders_from_python(root))
                or (bundled in loaded and not is_loaded_directly(root))
            ):
                unmet[node, name] = None
    return list(unmet)


def _unmet_finding(wheel: Wheel, loader: Loader, node: Node, name: str) -> Finding:
    platform = loader.platform
    if is_visual_cpp_runtime(name):
        found = f"It needs {name}, which comes with neither Windows nor Python"
        return HOST_LIBRARY.at(node.path, found)
    if bundled := loader.bundled(name):
        found = f"It needs {name}, and its search path does not lead to {bundled.path}"
        return UNREACHABLE_LIBRARY.at(node.path, found)
    if supplier := _supplier(wheel, node, name):
        found = f"It needs {name}, which is not bundled, and may come from {supplier}"
        return DEPENDENCY_LIBRARY.at(node.path, found)
    subject = f"Its {node.image.architecture} code"
    found = f"{subject} needs {name}, which is neither bundled nor part of {platform.title}"
    check = NEEDED_LIBRARY if platform.family.promises_libraries else HOST_LIBRARY
    return check.at(node.path, found)


def _supplier(wheel: Wheel, node: Node, name: str) -> str | None:
    """Name a dependency that the library's name or the search path points to."""
    if name.startswith("/"):
        return None
    stem = re.sub(r"^lib|\..*", "", name.rpartition("/")[2].lower())
    places = map(node.expand, (*node.image.rpath, *node.image.runpath, name))
    tops = {
        re.sub(r"[_.]+", "-", place.removeprefix(f"{SITE}/").partition("/")[0].lower())
        for place in places
        if place.startswith(f"{SITE}/") and not node.place.startswith(f"{place}/")
    }
    for dependency in sorted(dependency_names(wheel, for_development=False)):
        words = {word.rstrip("0123456789") for word in dependency.split("-")} - _EMPTY_WORDS
        starts = {word.removeprefix(start) for word in words for start in ("", "py", "lib")}
        starts = {start for start in starts if len(start) > 2 or start == "qt"}
        starts.update(start for word in words for start in _FAMILIES.get(word, ()))
        if stem.startswith(tuple(starts)) or tops & {dependency, f"{dependency}-libs"}:
            return dependency
    return None
