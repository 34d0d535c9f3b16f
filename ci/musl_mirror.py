"""Compile CPython 3.11 for musl, and offer it to uv as a local mirror of its downloads.

The arguments are architectures, by default this machine's. Another one needs Debian's cross
compiler. It prints the variable that selects the mirror, for `eval`.

Like uv's own musl builds, the program holds all the standard extensions, and asks for the
system's loader. It has zlib and ctypes, but no ssl, sqlite3, bz2 or lzma.
"""

import json
import os
import re
import shlex
import shutil
import sys
import tarfile
from functools import partial
from pathlib import Path

from wheelbench.errors import MissingToolError, WheelbenchError
from wheelbench.process import Task, inherited_variables
from wheelbench.storage import sha256_of, tools_folder, write_text
from wheelbench.target import Target, host_target
from wheelbench.target.debian import Release
from wheelbench.target.interpreter import native_python
from wheelbench.target.musl import SUITE

MIRROR = tools_folder() / "musl-mirror"
SOURCE_SUITE, PYTHON = "bookworm", "python3.11"
MAKE = ("make", f"-j{os.cpu_count()}")
# What configure cannot find out without running a program.
ANSWERS = {
    "ac_cv_buggy_getaddrinfo": "no",
    "ac_cv_file__dev_ptmx": "yes",
    "ac_cv_file__dev_ptc": "no",
    "ac_cv_pthread_is_default": "yes",
}
CTYPES = "_ctypes callbacks callproc cfield stgdict".split()
CTYPES_OPTIONS = (
    "-DHAVE_FFI_PREP_CIF_VAR -DHAVE_FFI_PREP_CLOSURE_LOC -DHAVE_FFI_CLOSURE_ALLOC -lffi"
)


def write_compiler(task: Task, target: Target, root: Path) -> Path:
    """Unpack musl's headers and libraries, and return a script that has GCC use only those."""
    gcc = f"{target.architecture}-linux-gnu-gcc"
    if not shutil.which(gcc):
        package = f"gcc-{target.architecture.replace('_', '-')}-linux-gnu"
        raise MissingToolError(f"{gcc} is not installed", f"apt-get install {package}")
    release = Release(task, SUITE, target.facts.debian)
    for name in ("musl", "musl-dev"):
        release.unpack(name, root)
    [specs] = root.rglob("musl-gcc.specs")
    specs.write_text(specs.read_text().replace("/usr/", f"{root}/usr/"))
    command = shlex.join([gcc, f"-specs={specs}", f"-I{root}/include", f"-L{root}/lib"])
    script = root / "cc"
    # configure refuses a compiler whose name for the platform is glibc's.
    script.write_text(f'#!/bin/sh\n[ "$1" = --print-multiarch ] || exec {command} "$@"\n')
    script.chmod(0o755)
    return script


def compile_python(task: Task, target: Target) -> Path:
    """Return the source folder, with the program built in it."""
    root, cpu = task.scratch / "root", target.architecture
    variables = {**inherited_variables(), "CC": str(write_compiler(task, target, root))}
    variables |= {"CFLAGS": "-O1 -fPIC", "PKG_CONFIG": "false", "READELF": "/usr/bin/readelf"}
    release = Release(task, SOURCE_SUITE, target.facts.debian)
    # Always a cross build, so nothing is run. CPython 3.11 takes its C library from --build.
    machines = [f"--host={cpu}-unknown-linux-musl"]
    machines.append(f"--build={host_target().architecture}-other-linux-musl")

    def configure(name: str, *options: str) -> Path:
        folder = release.source(name)
        task.run(f"configuring {name}", ["./configure", *options], cwd=folder, variables=variables)
        return folder

    libffi = ["--disable-shared", "--disable-docs", "--disable-exec-static-tramp"]
    libffi += ["--disable-multi-os-directory", *machines]
    for name, options in {"zlib": ["--static"], "libffi": libffi}.items():
        folder = configure(name, f"--prefix={root}", *options)
        task.run(f"compiling {name}", [*MAKE, "install"], cwd=folder, variables=variables)
    variables |= {**ANSWERS, "MODULE_BUILDTYPE": "static", "OPT": "-DNDEBUG -fwrapv"}
    builder = f"--with-build-python={native_python(task, target)}"
    source = configure(PYTHON, "--prefix=/install", "--disable-test-modules", builder, *machines)
    ctypes = " ".join(["_ctypes", *(f"_ctypes/{name}.c" for name in CTYPES), CTYPES_OPTIONS])
    modules = (source / "Modules/Setup.stdlib").read_text()
    (source / "Modules/Setup.local").write_text(f"{modules}\n*static*\n{ctypes}\n")
    for goal in ("Makefile", "python", "pybuilddir.txt"):
        task.run("compiling Python", [*MAKE, goal], cwd=source, variables=variables)
    return source


def write_download(task: Task, target: Target, folder: Path) -> None:
    """Make a folder with the archive, laid out as uv's `install_only` ones are, and its version."""
    source = compile_python(task, target)
    prefix = task.scratch / "python"
    library = shutil.copytree(
        source / "Lib", prefix / "lib" / PYTHON, ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.rmtree(library / "test")
    (library / "lib-dynload").mkdir()
    shutil.copy(next(source.glob("build/*/_sysconfigdata_*.py")), library)
    headers = shutil.copytree(source / "Include", prefix / "include" / PYTHON)
    shutil.copy(source / "pyconfig.h", headers)
    (prefix / "bin").mkdir()
    shutil.copy(source / "python", prefix / "bin" / PYTHON)
    (prefix / "bin" / "python3").symlink_to(PYTHON)
    folder.mkdir()
    with tarfile.open(folder / "python.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(prefix, "python")
    [version] = re.findall(r'PY_VERSION\s+"(.*)"', (headers / "patchlevel.h").read_text())
    (folder / "version").write_text(version)


def write_index() -> Path:
    """List every archive of the mirror in uv's format."""
    downloads = {}
    for archive in sorted(MIRROR.glob("*/python.tar.gz")):
        version, cpu = archive.with_name("version").read_text(), archive.parent.name
        downloads[f"cpython-{version}-linux-{cpu}-musl"] = {
            "name": "cpython",
            "arch": {"family": cpu, "variant": None},
            "os": "linux",
            "libc": "musl",
            **dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True)),
            "prerelease": "",
            "url": archive.as_uri(),
            "sha256": sha256_of(archive),
            "variant": None,
        }
    write_text(MIRROR / "downloads.json", json.dumps(downloads, indent=1))
    return MIRROR / "downloads.json"


def main(architectures: list[str]) -> int:
    """Return the exit code, which is 3 where a tool or a download is missing."""
    if {"-h", "--help"} & {*architectures}:
        print(__doc__)
        return 0
    for cpu in architectures or [host_target().architecture]:
        with Task(MIRROR / f"{cpu}.log", 3600) as task:
            try:
                target = Target("cp311", "musllinux", cpu)
                task.make_once(MIRROR / cpu, partial(write_download, task, target))
            except WheelbenchError as error:
                print(f"{task.excerpt()}\nerror: {error}", file=sys.stderr)
                return error.exit_code
    print(f"export UV_PYTHON_DOWNLOADS_JSON_URL={shlex.quote(write_index().as_uri())}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
