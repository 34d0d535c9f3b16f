"""The adapter for setuptools, and for any backend that asks `sysconfig` or `platform`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from wheelbench.build.zig.kit import CrossKit
from wheelbench.platforms.description import python_markers
from wheelbench.storage import copy_into, payload
from wheelbench.target.environment import Environment

_MODULE = "_wheelbench_target_view"


def install_view(
    environment: Environment,
    kit: CrossKit,
    source: Path,
    python_runner: Sequence[str],
    meson_options: Sequence[str],
) -> None:
    """Have the environment's Python pass for the target's, above all to the code in `source`."""
    platform, zig = kit.zig.platform, kit.zig
    stable = [f".{zig.stable_soabi}.{platform.family.extension_ending}"] if zig.stable_soabi else []
    prefix = kit.folder / "prefix"
    for library in filter(None, {kit.python.library, kit.python.stable_library}):
        copy_into(library, prefix / "libs")
    view = {
        "markers": python_markers(platform),
        "bits": platform.cpu.elf[1],
        "libc": zig.glibc,
        "platform": zig.name,
        "prefix": str(prefix),
        "suffixes": [zig.extension_suffix, *stable, f".{platform.family.extension_ending}"],
        "variables": _configuration(kit),
        "is_native": kit.target.is_native,
        "source": str(source / "_")[:-1],
        "scratch": str(environment.task.scratch / "_")[:-1],
        "runner": str(kit.programs["run"]),
        "python_runner": list(python_runner),
        "meson_options": list(meson_options),
    }
    site = environment.site_packages
    module = shutil.copyfile(payload("build/zig", "target_view.py"), site / f"{_MODULE}.py")
    with module.open("a", encoding="utf-8") as file:
        file.write(f"\nstart({view!a})\n")
    (site / f"{_MODULE}.pth").write_text(f"import {_MODULE}\n", encoding="ascii")


def _configuration(kit: CrossKit) -> dict[str, object]:
    """Return the variables of `sysconfig` that say how the target's extensions are built."""
    programs = {name: path.name for name, path in kit.programs.items()}
    zig, word_size = kit.zig, kit.zig.platform.cpu.elf[1] // 8
    shared = " ".join(["-shared", *zig.extension_link_options])
    return {
        **dict.fromkeys(["CPPFLAGS", "LDFLAGS", "LIBS", "SYSLIBS", "LIBRARY", "BLDLIBRARY"], ""),
        **dict.fromkeys(["CFLAGS", "OPT"], "-DNDEBUG -O3 -Wall -fno-strict-overflow"),
        **dict.fromkeys(["LDSHARED", "BLDSHARED"], f"{programs['cc']} {shared}"),
        **dict.fromkeys(["INCLUDEPY", "CONFINCLUDEPY"], str(kit.python.include)),
        "CC": programs["cc"],
        "CXX": programs["c++"],
        "LDCXXSHARED": f"{programs['c++']} {shared}",
        "AR": programs["ar"],
        "ARFLAGS": "rcs",
        "CCSHARED": "-fPIC",
        "GNULD": "yes",
        "EXT_SUFFIX": zig.extension_suffix,
        "SOABI": zig.soabi,
        "MULTIARCH": zig.soabi.split("-", 2)[-1],
        "HOST_GNU_TYPE": zig.triple,
        "MACOSX_DEPLOYMENT_TARGET": zig.macos,
        "SIZEOF_VOID_P": word_size,
        "SIZEOF_SIZE_T": word_size,
        "Py_ENABLE_SHARED": 0,
        # meson links Python's library if this is set, and takes its flags from the next if it can.
        "LIBPYTHON": "yes" if kit.python.library else "",
        "LIBPC": None,
    }
