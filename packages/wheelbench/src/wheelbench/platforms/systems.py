"""Operating systems, and the families of platform tags."""

import sys
from dataclasses import dataclass, replace
from typing import Literal

System = Literal["linux", "macos", "windows"]
Floor = tuple[int, ...]


@dataclass(frozen=True)
class OperatingSystem:
    """A system that builds wheels. `name` is cibuildwheel's for it."""

    name: System
    title: str
    cmake_name: str
    repair_tool: str
    has_containers: bool = False
    # Whether qemu-user and callgrind run its programs.
    is_emulable: bool = False
    uses_cmd: bool = False
    uses_visual_studio: bool = False
    # The command that installs a compiler, where no package manager is to be looked for.
    compiler_install: str = ""
    scripts_folder: str = "bin"
    executable_suffix: str = ""
    shell: str = "a POSIX shell"
    # A pattern for the commands that no other shell can run. An empty one is for all.
    shell_syntax: str = ""
    command_not_found: int = 127
    copy_command: str = "cp"
    python_program: str = "bin/python{version}"
    python_headers: str = "include/python{version}"
    # Whether other systems can install its conda packages. macOS's need Apple's codesign.
    conda_installs_anywhere: bool = True


LINUX = OperatingSystem(
    "linux", "Linux", "Linux", "auditwheel", has_containers=True, is_emulable=True
)
MACOS = OperatingSystem("macos", "macOS", "Darwin", "delocate", conda_installs_anywhere=False)
MACOS = replace(MACOS, compiler_install="xcode-select --install")
WINDOWS = replace(
    OperatingSystem("windows", "Windows", "Windows", "delvewheel"),
    uses_cmd=True,
    uses_visual_studio=True,
    compiler_install="winget install Microsoft.VisualStudio.2022.BuildTools --override "
    '"--passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"',
    scripts_folder="Scripts",
    executable_suffix=".exe",
    shell="Windows's shell",
    shell_syntax=r"%\w+%|\\\w",
    command_not_found=9009,
    copy_command="copy",
    python_program="python.exe",
    python_headers="include",
)
OPERATING_SYSTEMS = (LINUX, WINDOWS, MACOS)
# cibuildwheel's other systems, for which wheelbench does not build.
UNSUPPORTED: dict[Literal["ios", "android", "pyodide"], str]
UNSUPPORTED = {"ios": "iOS", "android": "Android", "pyodide": "Pyodide"}
# The BSDs have Linux's folders and shell. They have no platform, so nothing is built there.
HOST_OS = {"win32": WINDOWS, "darwin": MACOS}.get(sys.platform, LINUX)


@dataclass(frozen=True)
class Family:
    """The tags with one first word. One that is unknown has a name, and promises nothing."""

    name: str
    # As a binary's headers tell them.
    system: str = ""
    format: str = ""
    # What a tag's version is a version of, and that of cibuildwheel's default image.
    floor_name: str = ""
    usual_floor: Floor = ()
    # What the usual toolchains link unasked, with spaces between the names.
    c_runtime: str = ""
    cxx_runtime: str = ""
    uv_name: str = ""
    extension_ending: str = "so"
    python_library: Literal["required", "allowed", "forbidden"] = "forbidden"
    # The conditions in Python's headers that leave a part of the stable ABI out.
    lacks_features: tuple[str, ...] = ("MS_WINDOWS", "USE_STACKCHECK")
    is_case_sensitive: bool = False
    has_windows_names: bool = False
    promises_libraries: bool = True
    # Where the loader looks: beside a binary, ignoring case; or in paths that the binary names.
    searches_beside: bool = False
    passes_runpath_on: bool = False
    needs_rpath_prefix: bool = False
    refuses_executable_stack: bool = False
    has_execute_bits: bool = True


ANY_SYSTEM = Family("any", has_windows_names=True)
_ELF = Family("", "linux", "ELF", is_case_sensitive=True)
PLAIN_LINUX = replace(_ELF, name="linux", promises_libraries=False, refuses_executable_stack=True)
ANDROID = replace(_ELF, name="android", python_library="allowed")
MANYLINUX = replace(
    _ELF,
    name="manylinux",
    floor_name="glibc",
    usual_floor=(2, 28),
    c_runtime="ld-linux* libc.so.6 libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1",
    cxx_runtime="libgcc_s.so.1 libstdc++.so.6",
    uv_name="{cpu}-manylinux_2_{glibc}",
    refuses_executable_stack=True,
)
MUSLLINUX = replace(
    MANYLINUX,
    name="musllinux",
    floor_name="musl",
    usual_floor=(1, 2),
    c_runtime="libc.musl-* libc.so",
    uv_name="{cpu}-unknown-linux-musl",
    passes_runpath_on=True,
    refuses_executable_stack=False,
)
IOS = Family("ios", "ios", "Mach-O", python_library="allowed", needs_rpath_prefix=True)
MACOSX = replace(
    Family("macosx", "macos", "Mach-O", "macOS", (11, 0), needs_rpath_prefix=True),
    c_runtime="libSystem.B.dylib",
    cxx_runtime="libc++.1.dylib",
    uv_name="{cpu}-apple-darwin",
)
WIN = replace(
    Family("win", "windows", "PE", "Windows", has_windows_names=True, searches_beside=True),
    c_runtime="api-ms-win-crt-*.dll kernel32.dll vcruntime140.dll",
    cxx_runtime="msvcp140.dll vcruntime140_1.dll",
    uv_name="{cpu}-pc-windows-msvc",
    extension_ending="pyd",
    python_library="required",
    lacks_features=("HAVE_FORK",),
    has_execute_bits=False,
)
PYODIDE = Family("pyodide", "wasm")
