"""The shared libraries that a wheel brings along or asks the system for."""

from wheelbench.manifest.names import BUNDLED, is_library, library_name, portable_path
from wheelbench.wheel import Binary, Wheel


def bundled_library(path: str) -> str | None:
    """Return the name of the library that a repair tool put at this path, if one did."""
    folder, _, name = portable_path(path).rpartition("/")
    return name if folder == BUNDLED and is_library(name) else None


def shipped_libraries(wheel: Wheel) -> dict[str, str]:
    """Map each name by which one of the wheel's binaries could be linked to its path."""
    return {name: binary.path for binary in wheel.binaries for name in _link_names(binary)}


def outside_libraries(wheel: Wheel) -> dict[str, str]:
    """Map each library that is not the project's own to the first file that needs it, or is it."""
    own = {name for name, path in shipped_libraries(wheel).items() if not bundled_library(path)}
    found: dict[str, str] = {}
    for binary in wheel.binaries:
        for name in map(library_name, binary.needed):
            if name not in own:
                found.setdefault(name, binary.path)
    for path in wheel.files:
        if bundled := bundled_library(path):
            found.setdefault(bundled, path)
    return found


def _link_names(binary: Binary) -> list[str]:
    sonames = [image.soname for image in binary.images if image.soname]
    return [library_name(name) for name in (binary.path, *sonames)]
