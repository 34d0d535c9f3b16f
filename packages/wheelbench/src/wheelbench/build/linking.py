"""Lead a wheel's binaries to the libraries that its siblings ship, and to none of this machine."""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from wheelbench.build.amending import amend
from wheelbench.build.binaries import BinaryEditor
from wheelbench.platforms import HOST_OS, Platform, parse_tag
from wheelbench.platforms.editing import is_portable_folder, search_path_commands
from wheelbench.platforms.system_libraries import is_system_library, is_visual_cpp_runtime
from wheelbench.target.installation import members_of
from wheelbench.wheel import UnreadableError, install_location, read_wheel

_LIBRARY = re.compile(r"lib[\w.+-]+\.(so(\.[\d.]+)?|dylib)|[\w.+-]+\.dll", re.IGNORECASE)
_REPAIR_TOOL = re.compile(r"\b(?:auditwheel|delvewheel)(?: +-v+)* +repair\b|\bdelocate-wheel\b")
_ADDS_FOLDERS = """\
import os

for name in {folders}:
    folder = os.path.normpath(os.path.join(os.path.dirname(__file__), name))
    if os.path.isdir(folder):
        os.add_dll_directory(folder)
"""


def shipped_libraries(wheels: Iterable[Path]) -> dict[str, str]:
    """Map the name of each library in these wheels to its path under site-packages."""
    libraries = {}
    for wheel in wheels:
        tag = parse_tag(wheel.stem.rpartition("-")[2].partition(".")[0])
        for path, member in members_of(wheel).items():
            name = posixpath.basename(path)
            is_library = _LIBRARY.fullmatch(name) and install_location(member)[0] == "site"
            if is_library and not (is_system_library(tag, name, ()) or is_visual_cpp_runtime(name)):
                libraries[name] = path
    return libraries


def exclusions(tool: str, names: Iterable[str]) -> list[str]:
    """Return the options that keep a repair tool from bundling these libraries."""
    names = sorted(names)
    if "delvewheel" in tool and names:
        names = [(";" if HOST_OS.uses_cmd else ":").join(names)]
    return [word for name in names for word in ("--exclude", name)]


def with_exclusions(command: str, names: Iterable[str]) -> str:
    """Add those options to each repair tool in a shell command."""
    return _REPAIR_TOOL.sub(lambda tool: " ".join([tool[0], *exclusions(tool[0], names)]), command)


def settle_search_paths(
    editor: BinaryEditor, path: Path, platform: Platform, shipped: Mapping[str, str], *, clean: bool
) -> Path:
    """Return a repaired wheel whose binaries find the `shipped` libraries that they need.

    With `clean`, their search paths also lose every folder of this machine.
    """
    try:
        wheel = read_wheel(path)
    except UnreadableError:
        return path  # The verifier says why.
    key = str.lower if platform.family.searches_beside else str
    own = {key(posixpath.basename(binary.path)) for binary in wheel.binaries}
    shipped = {key(name): place for name, place in shipped.items() if key(name) not in own}
    changes: dict[str, bytes] = {}
    folders: set[str] = set()
    for binary in wheel.binaries:
        scheme, inner = install_location(binary.path)
        places = {name: shipped.get(key(posixpath.basename(name))) for name in binary.needed}
        needed = {name: place for name, place in places.items() if place and scheme == "site"}
        folders.update(map(posixpath.dirname, needed.values()))
        start = f"/{posixpath.dirname(inner)}"
        relative = {name: posixpath.relpath(f"/{place}", start) for name, place in needed.items()}
        old = binary.search_paths
        kept = [entry for entry in old if is_portable_folder(entry) or not clean]
        inherited = any(image.rpath for image in binary.images)
        commands = search_path_commands(platform, old, kept, relative, inherited=inherited)
        if commands and binary.format == platform.family.format:
            with zipfile.ZipFile(path) as archive:
                changes[binary.path] = editor.edit(
                    binary.path, archive.read(binary.path), *commands
                )
    if folders and platform.family.searches_beside:
        # A binary for Windows cannot name a folder, and may be in no package that could.
        module = "_{}_sibling_dlls".format(re.sub(r"\W", "_", wheel.name.package))
        changes[f"{module}.py"] = _ADDS_FOLDERS.format(folders=ascii(sorted(folders))).encode()
        changes[f"{module}.pth"] = f"import {module}\n".encode()
    return amend(path, changes, editor.task.scratch / "linked-wheel")
