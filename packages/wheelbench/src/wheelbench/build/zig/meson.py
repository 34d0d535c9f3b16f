"""The adapter for meson: a cross file."""

import shutil
from pathlib import Path

from wheelbench.build.zig.kit import CrossKit
from wheelbench.platforms.description import meson_machine

_BINARIES = {"c": "cc", "cpp": "c++", "ar": "ar", "ranlib": "ranlib", "strip": "strip"}
# A cross build looks for no tool that its file does not name. These run on this machine.
_SCRIPTS = ("cython", "numpy-config", "pybind11-config", "cmake", "pkg-config")


def meson_options(kit: CrossKit, search_path: str) -> list[str]:
    """Write the cross file, and return the options of `meson setup` that name it."""
    binaries: dict[str, str | Path] = {key: kit.programs[name] for key, name in _BINARIES.items()}
    # The backend may yet ask for one, so it is named whether or not it is installed.
    binaries |= {name: shutil.which(name, path=search_path) or name for name in _SCRIPTS}
    if kit.can_run and not kit.target.is_native:
        binaries["exe_wrapper"] = kit.programs["run"]
    sections = {
        "binaries": {name: _quoted(value) for name, value in binaries.items()},
        "host_machine": {
            name: _quoted(each) for name, each in meson_machine(kit.zig.platform).items()
        },
        "properties": {
            "needs_exe_wrapper": str(not kit.target.is_native).lower(),
            "skip_sanity_check": "true",
        },
    }
    lines = []
    for section, values in sections.items():
        lines += [f"[{section}]", *(f"{name} = {value}" for name, value in values.items())]
    file = kit.folder / "meson-cross.ini"
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return [f"--cross-file={file}"]


def _quoted(value: str | Path) -> str:
    return f"'''{Path(value).as_posix() if isinstance(value, Path) else value}'''"
