"""Where the wheel keeps what C and C++ programs build against."""

from pathlib import Path

from . import _core

_ROOT = Path(_core.__file__).parent


def get_include() -> str:
    """Return the folder that holds `spoke/tokenizers.h` and `spoke/tokenizers.hpp`."""
    return str(_ROOT / "include")


def get_library_dir() -> str:
    """Return the folder of the shared library `spoke_tokenizers`."""
    return str(_ROOT / "lib")


def get_cmake_dir() -> str:
    """Return the folder to give CMake as `spoke_tokenizers_DIR`."""
    return str(_ROOT / "cmake")
