"""Build a compiler runtime for zig that lacks its own versions of libc's functions.

zig's runtime is one object file that also defines memcmp, strlen, expf and more, many times slower
than libc does. A linker prefers those to a shared library's.
"""

import hashlib
import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.platforms.zig import ZigTarget
from wheelbench.process import Task
from wheelbench.storage import tools_folder

_OPTIONS = """
    -OReleaseFast -fPIC -fstrip -fno-builtin -fno-compiler-rt -ffunction-sections -fdata-sections
""".split()
_EXPORTER = "comptime name: []const u8) void {\n"


def runtime_library(task: Task, zig: Path, target: ZigTarget, variables: Mapping[str, str]) -> Path:
    """Return the target's runtime, which is built on first use."""
    omitted = target.left_to_libc
    recipe = hashlib.sha256(" ".join([*_OPTIONS, *omitted]).encode()).hexdigest()[:12]

    def build(folder: Path) -> None:
        source = _source_without(omitted, zig.with_name("lib"), task.scratch / "runtime")
        folder.mkdir()
        command: list[str | Path] = [zig, "build-lib", source, f"-femit-bin={folder / 'runtime.a'}"]
        command += ["-target", target.triple, *_OPTIONS]
        task.run(f"building zig's runtime for {target.triple}", command, variables=variables)

    runtimes = tools_folder() / "zig" / f"runtime-{metadata.version('ziglang')}"
    return task.make_once(runtimes / f"{target.triple}-{recipe}", build) / "runtime.a"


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
