"""A build backend whose wheel is empty. Its tag is a platform's, as cibuildwheel demands."""

from __future__ import annotations

import zipfile
from pathlib import Path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Write the wheel, and return its name."""
    name = "stand_in-0-py3-none-unused.whl"
    zipfile.ZipFile(Path(wheel_directory, name), "w").close()
    return name
