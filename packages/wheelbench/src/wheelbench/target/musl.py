"""A musl Python on a Linux that has another C library: uv's build, with Debian's loader."""

import json
import os
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.platforms.host import system_install
from wheelbench.process import CommandError, Task, inherited_variables
from wheelbench.storage import replacing, tools_folder
from wheelbench.target.conda import ZIG_EXTRA
from wheelbench.target.debian import Release, has_apt
from wheelbench.target.elf_program import read_program
from wheelbench.target.identifier import Target
from wheelbench.target.uv import call_uv, install_python, root_cause
from wheelbench.target.zig import zig_caches, zig_program

# The first with musl 1.2.5. Libraries in PyPI's wheels have relocations that 1.2.3 does not know.
SUITE = "trixie"


def system_loader(target: Target) -> Path:
    """Return where the target's programs expect their loader."""
    return Path("/lib", f"ld-musl-{target.facts.cpu.name}.so.1")


def require_musl_python(task: Task, target: Target) -> None:
    """Raise unless `musl_python` has somewhere to get an interpreter and a loader."""
    _download_key(task, target)
    if find_spec("ziglang") is None:
        cause = f"running {target.platform} needs the zig extra, from a clone of wheelbench"
        raise UnavailableError(cause, ZIG_EXTRA)
    if not (_root(target).exists() or has_apt() or system_loader(target).exists()):
        cause = f"{system_loader(target)} is not installed, and there is no apt-get to fetch it"
        raise UnavailableError(cause, system_install("musl"))


def musl_python(task: Task, target: Target) -> Path:
    """Return an interpreter that needs no musl on this machine. It is set up on first use."""
    key, folder = _download_key(task, target), tools_folder() / "musl" / "pythons"
    python = folder / key / "bin" / "python3"
    folder.mkdir(parents=True, exist_ok=True)
    with task.holding(folder / f"{key}.lock"):
        if not python.exists():
            try:
                install_python(task, key, folder)
            except CommandError as error:
                raise UnavailableError(
                    f"uv could not download {key}: {root_cause(error)}. "
                    "Set UV_PYTHON_INSTALL_MIRROR, or name a Python in [tool.wheelbench.pythons]."
                ) from error
        program = read_program(python)
        if not (program and program.loader):
            raise UnavailableError(f"uv's {key} is linked statically, and loads no extension")
        supply_loader(task, target, python.resolve())
    return python.resolve()


def musl_loader(task: Task, target: Target) -> Path:
    """Return a loader for the target's programs. It is set up on first use."""
    root = _root(target)
    if not (root.exists() or has_apt()):
        return system_loader(target)
    task.make_once(root, lambda part: _make_root(task, target, part))
    return root / "lib" / system_loader(target).name


def musl_compiler(task: Task, target: Target, language: str) -> list[str]:
    """Return the command of zig's `cc` or `c++` for the target."""
    # Without -O2 and -s, zig builds for debugging.
    options = ["-target", f"{target.facts.cpu.name}-linux-musl", "-O2", "-fPIC", "-s"]
    return [str(zig_program(task)), language, *options]


def supply_loader(task: Task, target: Target, path: Path) -> None:
    """If the file is a program that asks for another musl loader, have it ask for this one."""
    program = read_program(path)
    if not program or Path(program.loader).name != system_loader(target).name:
        return
    loader = musl_loader(task, target)
    if program.loader == str(loader):
        return
    patchelf = shutil.which("patchelf", path=sysconfig.get_path("scripts")) or "patchelf"
    # An installed file may be a hard link into uv's cache.
    with replacing(path) as copy:
        shutil.copy(path, copy)
        copy.chmod(0o755)
        task.run(f"giving {path.name} a loader", [patchelf, "--set-interpreter", loader, copy])


def _download_key(task: Task, target: Target) -> str:
    """Return uv's name for the newest such Python that it can download."""
    request = f"cpython-{target.version}{target.abi_flags}-linux-{target.facts.cpu.name}-musl"
    arguments = ["python", "list", "--only-downloads", "--output-format=json", request]
    try:
        listed = json.loads(call_uv(task, "finding Python", arguments))
    except CommandError as error:
        raise UnavailableError(f"uv cannot list its Pythons: {root_cause(error)}") from error
    if target.implementation != "cp" or not listed:
        raise UnavailableError(
            f"uv has no Python for {target}. Name one in [tool.wheelbench.pythons]."
        )
    return str(listed[0]["key"])


def _root(target: Target) -> Path:
    return tools_folder() / "musl" / f"{SUITE}-{target.facts.cpu.name}"


def _make_root(task: Task, target: Target, folder: Path) -> None:
    """Fill a folder with the two libraries that musllinux lets a wheel expect: musl and zlib."""
    release, loader = Release(task, SUITE, target.facts.debian), system_loader(target)
    unpacked = release.unpack("musl", task.scratch / "musl")
    for name in ("etc", "lib"):
        (folder / name).mkdir(parents=True)
    shutil.copy(next(unpacked.rglob("libc.so")), folder / "lib" / loader.name)
    # The loader reads this file beside its own folder, and then leaves this machine's /lib alone.
    search_path = folder / "etc" / loader.name.replace(".so.1", ".path")
    search_path.write_bytes(os.fsencode(_root(target) / "lib"))
    _compile_zlib(task, target, release.source("zlib"), folder / "lib" / "libz.so.1")


def _compile_zlib(task: Task, target: Target, source: Path, library: Path) -> None:
    """Debian's own build calls functions that only glibc has."""
    variables = inherited_variables() | zig_caches(task.scratch / "zlib-cache")
    options = ["-DHAVE_UNISTD_H", "-DHAVE_HIDDEN", "-D_LARGEFILE64_SOURCE", "-o", "zlib.o", "-c"]
    names = sorted(path.name for path in source.glob("*.c"))
    compiling = [*musl_compiler(task, target, "cc"), *options, *names]
    task.run("compiling zlib", compiling, cwd=source, variables=variables)
    # The linker alone, since `zig cc` would first build its runtime.
    linking = ["ld.lld", "-shared", "-soname", library.name, "-o", str(library), "zlib.o"]
    task.run("linking zlib", [zig_program(task), *linking], cwd=source)
