"""Where the wheel keeps what C and C++ programs build against."""

from pathlib import Path

from . import _core


def get_library_dir() -> str:
    """Return the folder of the shared library `spoke_runtime`, which is that of the extension."""
    return str(Path(_core.__file__).parent)


def get_include() -> str:
    """Return the folder that holds `spoke/runtime.h` and `spoke/runtime.hpp`."""
    return str(Path(get_library_dir(), "include"))


def get_cmake_dir() -> str:
    """Return the folder to give CMake as `spoke_runtime_DIR`."""
    return str(Path(get_library_dir(), "cmake"))
