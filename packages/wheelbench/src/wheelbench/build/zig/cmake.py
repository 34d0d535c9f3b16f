"""The adapter for CMake and scikit-build-core: a toolchain file."""

from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.zig.kit import CrossKit
from wheelbench.build.zig.python import TargetPython
from wheelbench.platforms.zig import ZigTarget
from wheelbench.storage import payload

Values = dict[str, str | Path]

_MODULES = payload("build/zig", "cmake")


def toolchain_text(kit: CrossKit) -> str:
    """Return the file."""
    target = kit.zig
    values = {**_programs(kit.programs), **_python(target, kit.python)}
    # This machine's libraries and headers are of no use, and zig's own must not be shadowed.
    values["CMAKE_IGNORE_PREFIX_PATH"] = "/;/usr;/usr/local;/opt/homebrew;/opt/local"
    lines = [f"list(INSERT CMAKE_MODULE_PATH 0 {_quoted(_MODULES)})"]
    lines.append(f"list(INSERT CMAKE_PREFIX_PATH 0 {_quoted(kit.site)})")
    if not kit.target.is_native:
        values["CMAKE_CROSSCOMPILING_EMULATOR"] = runner = kit.programs["run"]
        # The emulator serves only a command that is a target's name. This serves any.
        launcher = f'[==["{runner.as_posix()}"]==]'
        lines.append(f"set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM {launcher})")
        lines.append(f"set(CMAKE_SYSTEM_NAME {target.platform.os.cmake_name})")
        lines.append(f"set(CMAKE_SYSTEM_PROCESSOR {target.processor})")
    if target.macos:
        values |= _macos(target)
    # FORCE, because scikit-build-core has filled the cache with this machine's Python.
    lines += [
        f'set({name} {_quoted(value)} CACHE STRING "" FORCE)' for name, value in values.items()
    ]
    return "\n".join(lines) + "\n"


def _programs(programs: Mapping[str, Path]) -> Values:
    values: Values = {"CMAKE_AR": programs["ar"], "CMAKE_RANLIB": programs["ranlib"]}
    for language, compiler in (("C", "cc"), ("CXX", "c++"), ("ASM", "cc")):
        values[f"CMAKE_{language}_COMPILER"] = programs[compiler]
        values[f"CMAKE_{language}_COMPILER_AR"] = programs["ar"]
        values[f"CMAKE_{language}_COMPILER_RANLIB"] = programs["ranlib"]
    # wheelbench strips. zig has neither clang-scan-deps nor a linker that lists its inputs.
    values["CMAKE_STRIP"] = ""
    values["CMAKE_CXX_SCAN_FOR_MODULES"] = "OFF"
    values["CMAKE_LINK_DEPENDS_USE_LINKER"] = "OFF"
    # CMake would otherwise leave the build folder's name, or a gap of its length, in the binary.
    values["CMAKE_BUILD_WITH_INSTALL_RPATH"] = "ON"
    return values


def _python(target: ZigTarget, python: TargetPython) -> Values:
    values: Values = {"SKBUILD_SOSABI": target.stable_soabi, "PYTHON_INCLUDE_DIR": python.include}
    values["WHEELBENCH_SOABI"] = target.soabi
    values["PYTHON_MODULE_EXTENSION"] = target.extension_suffix
    values["PYTHON_MODULE_DEBUG_POSTFIX"] = ""
    values["PYTHON_IS_DEBUG"] = "OFF"
    for prefix in ("Python", "Python3"):
        values[f"{prefix}_INCLUDE_DIR"] = python.include
        # FindPython runs the interpreter of a cross build only through an emulator.
        values[f"{prefix}_CROSSCOMPILING_EMULATOR"] = "${CMAKE_COMMAND};-E;env"
        if python.library and python.stable_library:
            values[f"{prefix}_LIBRARY"] = values["PYTHON_LIBRARY"] = python.library
            values[f"{prefix}_SABI_LIBRARY"] = python.stable_library
    return values


def _macos(target: ZigTarget) -> Values:
    return {
        "CMAKE_OSX_DEPLOYMENT_TARGET": target.macos,
        "CMAKE_OSX_ARCHITECTURES": target.processor,
        # CMake insists on this tool, but never starts it when it links with the final names.
        "CMAKE_INSTALL_NAME_TOOL": "install_name_tool",
        "CMAKE_BUILD_WITH_INSTALL_NAME_DIR": "ON",
    }


def _quoted(value: str | Path) -> str:
    return f"[==[{value.as_posix()}]==]" if isinstance(value, Path) else f'"{value}"'
