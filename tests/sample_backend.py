"""A PEP 517 backend for sample projects. It needs no download, and builds in a blink.

It packs `src/`, compiles each `*.c` there into an extension, and runs `hook.py` if there is one.
"""

import base64
import hashlib
import io
import os
import runpy
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path


def project():
    return tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]


def stem():
    return f"{project()['name'].replace('-', '_')}-{project().get('version', '1.0')}"


def started(hook):
    if log := os.environ.get("WHEELBENCH_SAMPLE_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{project()['name']} {hook}\n")


def metadata():
    lines = ["Metadata-Version: 2.4", f"Name: {project()['name']}"]
    lines += [f"Version: {project().get('version', '1.0')}", "License-Expression: MIT"]
    dynamic = Path("requires.txt").read_text().split() if Path("requires.txt").exists() else []
    lines += [f"Requires-Dist: {line}" for line in project().get("dependencies", dynamic)]
    for extra, requirements in project().get("optional-dependencies", {}).items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {line}; extra == "{extra}"' for line in requirements]
    return "\n".join(lines).encode() + b"\n"


def build_sdist(sdist_directory, config_settings=None):
    started("sdist")
    with tarfile.open(Path(sdist_directory, f"{stem()}.tar.gz"), "w:gz") as archive:
        for path in sorted(Path().iterdir()):
            if path.name not in (".git", "build", "not-in-sdist", "PKG-INFO"):
                archive.add(path, f"{stem()}/{path.name}")
        info = tarfile.TarInfo(f"{stem()}/PKG-INFO")
        info.size = len(metadata())
        archive.addfile(info, io.BytesIO(metadata()))
    return f"{stem()}.tar.gz"


def compiled(source, abi3):
    compiler = shlex.split(os.environ.get("CC", "cc")) + shlex.split(os.environ.get("CFLAGS", ""))
    flags = ["-shared", "-fPIC", "-s", f"-I{sysconfig.get_path('include')}"]
    if sys.platform == "darwin":
        flags += ["-undefined", "dynamic_lookup"]
    if abi3:
        flags.append("-DPy_LIMITED_API=0x030B0000")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*compiler, *flags, source, "-o", f"{folder}/out.so"], check=True)
        return Path(folder, "out.so").read_bytes()


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    started("wheel")
    settings = config_settings or {}
    abi3 = "abi3" in settings
    files, tag = {}, "py3-none-any"
    for path in sorted(Path("src").rglob("*.*")):
        name = path.relative_to("src").as_posix()
        if path.suffix == ".c":
            suffix = ".abi3.so" if abi3 else sysconfig.get_config_var("EXT_SUFFIX")
            files[name[:-2] + suffix] = compiled(path, abi3)
            python = f"cp3{sys.version_info.minor}"
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            tag = f"cp311-abi3-{platform}" if abi3 else f"{python}-{python}-{platform}"
        elif path.suffix != ".pyc":
            files[name] = path.read_bytes()
    rows = {}  # A hook may put a false RECORD row here.
    if Path("hook.py").exists():
        runpy.run_path("hook.py", {"files": files, "rows": rows, "settings": settings})
    info = f"{stem()}.dist-info"
    files[f"{info}/METADATA"] = metadata()
    pure = str(tag.endswith("any")).lower()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: {pure}\nTag: {tag}\n".encode()
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.setdefault(name, f"sha256={digest},{len(data)}")
    rows[f"{info}/RECORD"] = ","
    files[f"{info}/RECORD"] = "".join(f"{name},{row}\n" for name, row in rows.items()).encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{stem()}-{tag}.whl"), "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data)
    return f"{stem()}-{tag}.whl"
