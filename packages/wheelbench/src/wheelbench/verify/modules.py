"""Which of a wheel's binaries are extension modules."""

import re
from dataclasses import dataclass

from wheelbench.wheel import Binary, Image, Wheel, install_location, once_per_wheel

_FILE_NAME = re.compile(r"([^.]+)(?:\.((?:cpython-|cp\d|abi3|pypy|graalpy)[^.]*))?\.(so|pyd)")


@dataclass(frozen=True)
class Extension:
    """A binary that is meant to be imported. `marker` is as in NAME.MARKER.so, or empty."""

    binary: Binary
    # The installed path without the suffix. Several builds of one module share it.
    module: str
    marker: str
    ending: str

    @property
    def name(self) -> str:
        """The last part of the name by which it is imported."""
        return self.module.removesuffix("/__init__").rpartition("/")[2]


def python_imports(image: Image) -> set[str]:
    """The symbols that an image takes from Python, to judge by their names."""
    return {name for name in image.imports if name.startswith(("Py", "_Py"))}


def is_named_as_extension(path: str) -> bool:
    """Whether the file name can only be an extension module's."""
    match = _FILE_NAME.fullmatch(path.rpartition("/")[2])
    return match is not None and bool(match[2] or match[3] == "pyd")


@once_per_wheel
def extensions_of(wheel: Wheel) -> list[Extension]:
    """The extension modules. A plain NAME.so may as well be a library, so its symbols decide."""
    needed = {name.rpartition("/")[2] for binary in wheel.binaries for name in binary.needed}
    found = []
    for binary in wheel.binaries:
        scheme, place = install_location(binary.path)
        folder, slash, file_name = place.rpartition("/")
        match = _FILE_NAME.fullmatch(file_name)
        if scheme != "site" or not match or not binary.images:
            continue
        extension = Extension(binary, folder + slash + match[1], match[2] or "", match[3])
        initializers = binary.images[0].initializers
        is_own = any(name.endswith(f"_{extension.name}") for name in initializers)
        is_library = file_name in needed or (
            file_name.startswith("lib") and not is_named_as_extension(place)
        )
        if is_own or (not is_library and (initializers or is_named_as_extension(place))):
            found.append(extension)
    return found
