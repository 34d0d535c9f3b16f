"""The adapter for maturin and setuptools-rust: the target's Rust, and cargo's settings."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelbench.build.zig.kit import CrossKit
from wheelbench.errors import UnavailableError
from wheelbench.platforms import HOST_OS, Platform
from wheelbench.platforms.description import rust_triple
from wheelbench.platforms.host import write_script
from wheelbench.process import Task, query
from wheelbench.storage import write_text
from wheelbench.target import host_target
from wheelbench.target.conda import conda_prefix
from wheelbench.target.environment import with_folder
from wheelbench.workspace import Package

_SET_BY_XWIN = (
    "CC",
    "CXX",
    "RANLIB",
    "CFLAGS",
    "CXXFLAGS",
    "CMAKE_TOOLCHAIN_FILE",
    "BINDGEN_EXTRA_CLANG_ARGS",
)


def uses_cargo(package: Package) -> bool:
    """Whether the package is built by a backend or a plugin for Rust."""
    required = {canonicalize_name(requirement.name) for requirement in package.build_requires}
    return not required.isdisjoint({"maturin", "setuptools-rust"})


def check_rust(platform: Platform) -> None:
    """Raise unless this machine's Rust has the platform's library, or conda-forge's may."""
    if not (platform.conda or _has_library(platform)):
        triple = rust_triple(platform)
        raise UnavailableError(f"Rust has no library for {triple}", f"rustup target add {triple}")


def cargo_variables(task: Task, kit: CrossKit, variables: Mapping[str, str]) -> dict[str, str]:
    """Return what makes cargo and PyO3 build for the target. Rust is set up if need be."""
    platform = kit.zig.platform
    triple = rust_triple(platform)
    linker = f"CARGO_TARGET_{triple.upper().replace('-', '_')}_LINKER"
    added = {
        "CARGO_BUILD_TARGET": triple,
        linker: str(kit.programs["rust-linker"]),
        "PYO3_CONFIG_FILE": str(_write_pyo3_configuration(kit)),
        # Build scripts are compiled for this machine, and CC is the target's.
        "HOST_CC": "cc",
        "HOST_CXX": "c++",
        "HOST_AR": "ar",
    }
    if not _has_library(platform):
        specs = [f"rust-std-{triple}", "rust"]
        programs = conda_prefix(task, host_target().facts.conda, specs) / "bin"
        added["PATH"] = with_folder(variables["PATH"], programs)
    if triple.endswith("msvc") and not HOST_OS.uses_visual_studio:
        search_path = added.get("PATH", variables["PATH"])
        added |= _without_xwin(kit, triple, f"{linker}={added[linker]}", search_path)
    return added


def _without_xwin(kit: CrossKit, triple: str, linker: str, search_path: str) -> dict[str, str]:
    """maturin would download Microsoft's SDK for this target, and give cargo tools for that."""
    write_text(kit.folder / "xwin" / "DONE", "x86_64 aarch64 x86")
    suffix = triple.replace("-", "_")
    names = (each for name in _SET_BY_XWIN for each in (f"{name}_{suffix}", f"TARGET_{name}"))
    removed = [word for name in names for word in ("-u", name)]
    cargo = shutil.which("cargo", path=search_path) or "cargo"
    command = ["env", *removed, linker, f"AR_{suffix}={kit.programs['lib']}", cargo]
    folder = write_script(kit.folder / "rust" / "cargo", command).parent
    return {"XWIN_CACHE_DIR": str(kit.folder), "PATH": with_folder(search_path, folder)}


def _has_library(platform: Platform) -> bool:
    rustc = shutil.which("rustc")
    folder = rustc and query([rustc, "--print", "target-libdir", "--target", rust_triple(platform)])
    return bool(folder and any(Path(folder.strip()).glob("libstd-*")))


def _write_pyo3_configuration(kit: CrossKit) -> Path:
    """Describe the target's Python, which PyO3 and maturin would otherwise start to ask it."""
    values = {
        "implementation": "CPython",
        "version": kit.target.version,
        "shared": "true",
        "pointer_width": kit.zig.platform.cpu.elf[1],
        "build_flags": "Py_GIL_DISABLED" if kit.target.free_threaded else "",
        "ext_suffix": kit.zig.extension_suffix,
    }
    if kit.python.library:
        values |= {"lib_name": kit.python.library.stem, "lib_dir": kit.python.library.parent}
    file = kit.folder / "pyo3.txt"
    file.write_text("".join(f"{key}={value}\n" for key, value in values.items()), encoding="utf-8")
    return file
