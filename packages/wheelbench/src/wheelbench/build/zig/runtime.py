"""Build zig's compiler runtime without its own versions of libc's functions.

zig's runtime is one object file that also defines memcmp, strlen, expf and more, many times slower
than libc does. A linker prefers those to a shared library's.
"""

import hashlib
import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.build.zig.platforms import Platform
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.storage import replacing, tools_folder

_STRINGS = "bcmp memcmp memcpy memmove memset strlen".split()
_MATHS = """
    ceil cos exp exp2 fabs floor fma fmax fmin fmod log log10 log2 round sin sincos sqrt tan trunc
""".split()
_HARDENING = """
    __chk_fail __memcpy_chk __memmove_chk __memset_chk __strcat_chk __strcpy_chk __strncat_chk
    __strncpy_chk __stack_chk_fail __stack_chk_guard
""".split()
# zig's MinGW counts on the runtime for what Windows's C library lacks.
_NOT_ON_WINDOWS = {"bcmp", "fabsf", "sincos", "sincosf"}
_NOT_ON_MACOS = {"__chk_fail", "sincos", "sincosf", "sincosl"}
_OPTIONS = """
    -OReleaseFast -fPIC -fstrip -fno-builtin -fno-compiler-rt -ffunction-sections -fdata-sections
""".split()
_EXPORTER = "comptime name: []const u8) void {\n"


def left_to_libc(platform: Platform) -> list[str]:
    """Return the functions of zig's runtime that the platform's C library has too."""
    names = [*_STRINGS, *_MATHS, *(f"{name}f" for name in _MATHS)]
    if platform.system == "Windows":
        return [name for name in names if name not in _NOT_ON_WINDOWS]
    names += [*(f"{name}l" for name in _MATHS), *_HARDENING]
    return [name for name in names if platform.system != "Darwin" or name not in _NOT_ON_MACOS]


def runtime_library(
    task: Task, zig: Path, platform: Platform, variables: Mapping[str, str]
) -> Path:
    """Return the platform's runtime, which is built on first use."""
    omitted = left_to_libc(platform)
    recipe = hashlib.sha256(" ".join([*_OPTIONS, *omitted]).encode()).hexdigest()[:12]
    folder = tools_folder() / "zig" / f"runtime-{metadata.version('ziglang')}"
    library = folder / f"{platform.triple}-{recipe}.a"
    if library.exists():
        return library
    folder.mkdir(parents=True, exist_ok=True)
    with task.holding(folder / f"{platform.triple}.lock"):
        if not library.exists():
            source = _source_without(omitted, zig.with_name("lib"), task.scratch / "runtime")
            built = source.with_name("runtime.a")
            command: list[str | Path] = [zig, "build-lib", source, f"-femit-bin={built}"]
            command += ["-target", platform.triple, *_OPTIONS]
            task.run(f"building zig's runtime for {platform.triple}", command, variables=variables)
            with replacing(library) as scratch:
                shutil.copyfile(built, scratch)
    return library


def _source_without(names: list[str], zig_library: Path, folder: Path) -> Path:
    """Copy the runtime's source, and make the one function that exports symbols skip these."""
    shutil.copytree(zig_library / "compiler_rt", folder / "compiler_rt")
    text = (zig_library / "compiler_rt.zig").read_text(encoding="utf-8")
    if text.count(_EXPORTER) != 1:
        raise StepError(
            f"ziglang {metadata.version('ziglang')} is not the version that wheelbench's zig extra "
            "names, and its runtime cannot be adapted. Install the extra again."
        )
    fields = ", ".join(f".{name} = 0" for name in names)
    skip = f"    if (@hasField(@TypeOf(.{{ {fields} }}), name)) return;\n"
    source = folder / "compiler_rt.zig"
    source.write_text(text.replace(_EXPORTER, _EXPORTER + skip), encoding="utf-8")
    return source
