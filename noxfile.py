"""Thin sessions that call wheelbench. Arguments after `--` go to the session's command."""

import hashlib
import json
import os
import platform
import shlex
from pathlib import Path

import nox

nox.needs_version = ">=2025.5"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

NATIVE = Path("packages/tokenizers"), Path("packages/runtime")


def install(session: nox.Session, *groups: str, extras: str = "") -> None:
    """Install the harness, unless nothing has changed: a second run then needs no network."""
    # uv writes no bytecode, and without it each new process would compile its imports again.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    stamp = Path(session.virtualenv.location, "installed.txt")
    project = nox.project.load_toml("pyproject.toml")
    arguments = ["-e", f".{extras}", *nox.project.dependency_groups(project, *groups)]
    wanted = hashlib.sha256(json.dumps([project["project"], arguments]).encode()).hexdigest()
    if not (stamp.exists() and stamp.read_text() == wanted):
        session.install(*arguments)
        stamp.write_text(wanted)


def wheelbench(session: nox.Session, *arguments: str) -> None:
    """Run one command of the harness."""
    # Only other targets need the extras, and zig is a large download.
    words = *arguments, *session.posargs
    cross = any(word.startswith(("--target", "--toolchain")) for word in words)
    install(session, extras="[zig]" if cross else "[asv]" if "publish" in arguments else "")
    # The harness needs a few seconds to end its own children after Ctrl-C.
    session.run("wheelbench", *arguments, *session.posargs, interrupt_timeout=20)


def test_packages(session: nox.Session) -> None:
    """Install this machine's wheels, and run all of their tests, those beside references too."""
    printed = session.run("wheelbench", "build", "--format", "json", silent=True, stderr=None)
    built = {each["wheel"] for each in json.loads(str(printed))["outcomes"] if each.get("wheel")}
    wheels = [str(Path(".wheelbench", "wheels", name)) for name in sorted(built)]
    folders = nox.project.load_toml("pyproject.toml")["tool"]["wheelbench"]["packages"]
    references: list[str] = []
    for folder in folders:
        package = nox.project.load_toml(Path(folder, "pyproject.toml"))
        references += nox.project.dependency_groups(package, "reference")
    # Unlike uv, pip obeys a machine's own settings, which may offer a torch without CUDA.
    torch = [each for each in references if each.startswith("torch=")]
    session.run("python", "-m", "pip", "install", "--quiet", "--no-compile", *torch)
    session.install(*wheels, *references)
    session.install("--force-reinstall", "--no-deps", *wheels)
    # One at a time, since each has pytest settings of its own.
    for folder in folders:
        parallel = "--numprocesses", "auto", "--dist=worksteal"
        session.run("pytest", *parallel, f"{folder}/tests", env={"OMP_NUM_THREADS": "1"})


@nox.session(name="all")
def everything(session: nox.Session) -> None:
    """Build, verify, test and benchmark the packages, and write the report."""
    wheelbench(session, "run")


@nox.session(default=False)
def matrix(session: nox.Session) -> None:
    """Build and verify the wheels of every target, test all that run here, and write one report."""
    wheelbench(session, "run", "--no-bench", "--target", "*")


@nox.session(default=False)
def build(session: nox.Session) -> None:
    """Build and repair the wheels."""
    wheelbench(session, "build")


@nox.session(default=False)
def verify(session: nox.Session) -> None:
    """Verify the wheels named after `--`, or else this machine's, built if need be."""
    if all(argument.startswith("-") for argument in session.posargs[:1]):
        install(session)
        session.run("wheelbench", "build")
    wheelbench(session, "verify")


@nox.session(name="test-wheels", default=False)
def test_wheels(session: nox.Session) -> None:
    """Test each wheel in a new environment."""
    wheelbench(session, "test")


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure each installed wheel."""
    wheelbench(session, "bench")


@nox.session(default=False)
def compare(session: nox.Session) -> None:
    """Say whether the second side after `--` is slower than the first, as in `-- main .`."""
    wheelbench(session, "compare")


@nox.session(default=False)
def publish(session: nox.Session) -> None:
    """Build the asv dashboard of what `-s bench -- --record` has recorded."""
    wheelbench(session, "publish")


@nox.session(default=False)
def tests(session: nox.Session) -> None:
    """Run each package's tests on its wheel, then the harness's. Arguments select the latter."""
    install(session, "test", extras="[all]")
    if not session.posargs:
        test_packages(session)
    # In the order of collection, the slow files of tests/build start first.
    parallel = ["--numprocesses", "auto", "--dist", "loadfile", "--no-loadscope-reorder"]
    session.run("pytest", *parallel, *session.posargs)


@nox.session(default=False)
def sanitize(session: nox.Session) -> None:
    """Run the native packages' tests under ASan and UBSan, and fuzz their files. It needs GCC."""
    session.install("pytest>=9", "pytest-xdist", "pip")
    settings = ["-Ccmake.define.SPOKE_SANITIZE=ON", "-Ccmake.build-type=None"]
    folders = [str(folder.resolve()) for folder in NATIVE]
    session.run("python", "-m", "pip", "install", "--quiet", *settings, *folders)
    # Python is not built with them, so both runtimes have to be there before it starts.
    runtimes = [
        str(session.run("g++", f"-print-file-name={name}", silent=True, external=True)).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    variables = {
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=8",
        "PYTHONMALLOC": "malloc",
        "SPOKE_FUZZ_ROUNDS": session.posargs[0] if session.posargs else "500",
    }
    for folder in NATIVE:
        tests = [str(folder / "tests"), "--ignore", str(folder / "tests" / "reference")]
        session.run("pytest", "--numprocesses", "auto", "--capture=sys", *tests, env=variables)


@nox.session(default=False)
def adopt(session: nox.Session) -> None:
    """Download other people's sdists, and take each through `init`, `run` and `plan`."""
    install(session, "download")
    session.run("python", "ci/adopt.py", *session.posargs, interrupt_timeout=20)


@nox.session(default=False)
def cross(session: nox.Session) -> None:
    """Cross-build and test released sdists, and compare the wheels with the released ones."""
    install(session, extras="[zig]")
    session.run("python", "ci/cross.py", *session.posargs, interrupt_timeout=20)


@nox.session(default=False)
def image(session: nox.Session) -> None:
    """Make the local image for podman. A command after `--` then runs with it selected."""
    install(session, extras="[zig]")
    session.run("python", "ci/image.py", *session.posargs, interrupt_timeout=20)


@nox.session(default=False)
def musl(session: nox.Session) -> None:
    """Compile a musl CPython 3.11 as a mirror for uv, and test the musllinux wheels on it."""
    install(session, extras="[zig]")
    printed = session.run("python", "ci/musl_mirror.py", silent=True, stderr=None)
    name, _, value = shlex.split(str(printed))[-1].partition("=")
    session.env[name] = value
    wheelbench(session, "test", "--target", f"cp311-musllinux_{platform.machine()}")


@nox.session(default=False)
def wine(session: nox.Session) -> None:
    """Run the harness's tests on a Windows Python, or with `-- --quick` a few of them."""
    install(session, extras="[zig]")
    session.run("python", "ci/under_wine.py", *session.posargs, interrupt_timeout=20)


@nox.session(default=False)
def reference(session: nox.Session) -> None:
    """Verify four public wheels against the RECORDs in manifests/reference/."""
    install(session, "download")
    session.run("python", "ci/reference.py")


@nox.session(default=False)
def pairs(session: nox.Session) -> None:
    """Take real releases through `verify --pypi --since`, each against the one before it."""
    install(session)
    session.run("python", "ci/release_pairs.py", *session.posargs)


@nox.session(default=False)
def releases(session: nox.Session) -> None:
    """Verify releases that were reported as broken, and the wheels of 100 popular projects."""
    install(session, "download")
    session.run("python", "ci/releases.py", str(session.cache_dir / "releases"), *session.posargs)


@nox.session(default=False)
def tables(session: nox.Session) -> None:
    """Write the tables of each platform's symbols and each Python's modules again."""
    install(session, "test", extras="[zig]")
    session.run("python", "ci/name_tables.py")


@nox.session(default=False)
def lint(session: nox.Session) -> None:
    """Check formatting, lints, types and the import layers."""
    install(session, "lint", extras="[all]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    sources = [str(path) for path in Path("packages").glob("*/src/*/py.typed")]
    packages = [str(Path(marker).parent) for marker in sources]
    session.run("mypy", *packages, "noxfile.py", "ci")
    session.run("mypy", "--platform", "win32", *packages)
    roots = os.pathsep.join(str(Path(package).parent) for package in packages)
    session.run("lint-imports", env={"PYTHONPATH": roots})
    native = [
        path for suffix in ("cpp", "h", "hpp") for path in Path("packages").rglob(f"*.{suffix}")
    ]
    session.run("clang-format", "--dry-run", "--Werror", *map(str, native), log=False)
