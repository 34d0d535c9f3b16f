"""The libraries that a wheel's dependencies ship, where their wheels are verified with it."""

import contextlib
import posixpath

from wheelbench.verify.checks.metadata.requirements import dependency_names
from wheelbench.verify.loader import SITE, Loader, Node
from wheelbench.wheel import Wheel, install_location, once_per_wheel
from wheelbench.wheel.directory import read_directory
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.filename import FileName, parse_file_name


def is_in_dependency(wheel: Wheel, loader: Loader, node: Node, name: str) -> bool:
    """Whether a dependency's wheel for this platform has the library where the loader looks."""
    platform = loader.platform
    for other, places in _dependencies(wheel):
        if not any(
            tag.system == platform.system and loader.architecture in tag.architectures
            for tag in other.platform_tags
        ):
            continue
        if platform.family.searches_beside:
            has_it = loader.base_name(name) in map(loader.base_name, places)
            if has_it and any(member.finds_dlls for member in wheel.members):
                return True
        elif not places.isdisjoint(_places_searched(node, name)):
            return True
    return False


def _places_searched(node: Node, name: str) -> list[str]:
    name = name.removeprefix("@rpath/")
    if "/" in name:
        return [node.expand(name)]
    folders = map(node.expand, node.image.runpath or node.image.rpath)
    return [posixpath.join(folder, name) for folder in folders]


@once_per_wheel
def _dependencies(wheel: Wheel) -> list[tuple[FileName, set[str]]]:
    required = dependency_names(wheel, for_development=False)
    found = []
    for path in wheel.neighbours if required else ():
        # A wheel that cannot be read supplies nothing, and gets a finding of its own.
        with contextlib.suppress(DamageError, OSError):
            if (name := parse_file_name(path.name)).package in required:
                with path.open("rb") as file:
                    entries, _ = read_directory(file, path.stat().st_size)
                places = (install_location(entry.name) for entry in entries)
                found.append((name, {f"{SITE}/{at}" for scheme, at in places if scheme == "site"}))
    return found
