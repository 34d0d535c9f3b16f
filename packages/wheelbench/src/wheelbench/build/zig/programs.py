"""Write the scripts that a cross build starts as its compilers and its other tools."""

import json
import shutil
import sysconfig
from pathlib import Path

from wheelbench.build.symbols import LINKED_FOLDER
from wheelbench.build.wrappers import BARE_PYTHON, Wrappers
from wheelbench.build.zig.python import TargetPython
from wheelbench.build.zig.runtime import runtime_library
from wheelbench.platforms import HOST_OS
from wheelbench.platforms.host import write_script
from wheelbench.platforms.zig import ZigTarget
from wheelbench.storage import payload
from wheelbench.target import host_target
from wheelbench.target.conda import conda_prefix
from wheelbench.target.environment import Environment
from wheelbench.target.zig import zig_caches, zig_program

# zig has no such programs, and this machine's know only its own binaries.
_FROM_LLVM = ("strip", "install_name_tool", "otool")
_PYTHON_FOLDERS = (
    "import sysconfig; print(*map(sysconfig.get_path, ['include', 'platinclude']), sep='\\n')"
)


def write_programs(
    environment: Environment,
    target: ZigTarget,
    python: TargetPython,
    wrappers: Wrappers,
    run_settings: Path,
    site: Path,
) -> dict[str, Path]:
    """Return the programs of a `CrossKit`. Those that go on PATH have the folder of `cc`."""
    task, folder = environment.task, run_settings.parent
    zig = zig_program(task)
    on_path = wrappers.folder / "zig"
    programs = {
        each: write_script(on_path / f"target-{each}", [zig, each])
        for each in ("ar", "lib", "ranlib")
    }
    llvm = conda_prefix(task, host_target().facts.conda, ["llvm-tools"])
    for tool in _FROM_LLVM:
        name = f"llvm-{tool.replace('_', '-')}{HOST_OS.executable_suffix}"
        program = next(llvm.glob(f"**/bin/{name}"))
        programs[tool] = write_script(on_path / tool, [program])
    starter = [payload("build/zig", "run_on_target.py"), task.scratch, run_settings]
    programs["run"] = write_script(folder / "run-on-target", [*BARE_PYTHON, *starter])
    settings = _write_driver_settings(environment, zig, target, python, folder, site)
    for language in ("cc", "c++", "rust-linker"):
        command: list[str | Path] = [
            *BARE_PYTHON,
            payload("build/zig", "driver.py"),
            settings,
            language,
        ]
        driver = write_script(folder / f"zig-{language}", command)
        programs[language] = wrappers.wrap(driver, f"zig/target-{language}")
    return programs


def _write_driver_settings(
    environment: Environment,
    zig: Path,
    target: ZigTarget,
    python: TargetPython,
    folder: Path,
    site: Path,
) -> Path:
    task = environment.task
    # zig keeps the project's objects in a folder of this build, or --no-cache would reuse them.
    caches = zig_caches(folder / "cache")
    runtime = runtime_library(task, zig, target, {**environment.variables, **caches})
    # Projects link with these on every system that is not built with MSVC.
    libraries = folder / "libraries"
    libraries.mkdir()
    for name in ("dl", "rt"):
        (libraries / f"lib{name}.a").write_bytes(b"!<arch>\n")
    own_headers = task.capture("finding Python", [environment.python, "-c", _PYTHON_FOLDERS])
    settings = {
        "zig": str(zig),
        "triple": target.triple,
        "variables": caches,
        "runtime": str(runtime),
        "libraries": str(libraries),
        "patchelf": shutil.which("patchelf", path=sysconfig.get_path("scripts")) or "patchelf",
        "own_headers": own_headers.splitlines(),
        "headers": str(python.include),
        "own_site": str(environment.site_packages),
        "site": str(site),
        "python_libraries": [str(each) for each in (python.stable_library, python.library) if each],
        "extension_suffix": target.extension_suffix,
        "linked": str(task.scratch / LINKED_FOLDER),
        "failed": str(folder / "failed"),
    }
    file = folder / "driver.json"
    file.write_text(json.dumps(settings), encoding="utf-8")
    return file
