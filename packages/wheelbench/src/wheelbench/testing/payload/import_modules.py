"""Run where a wheel is installed: import the modules that `imports.json` names, and report.

A child does the importing, so that a module which ends its process hides no other. In an
environment with more than the wheel's dependencies, the arguments are `--not-alone WHEEL[EXTRAS]`.
"""

# pathlib and traceback would take longer to import than most wheels.
# ruff: noqa: PTH100, PTH110, PTH118, PTH119, PTH120, PTH123

from __future__ import annotations

import importlib
import json
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))
PROGRESS = os.path.join(HERE, "progress.jsonl")
GIL_LOG = os.path.join(HERE, "gil.txt")


def watch_gil() -> None:
    """Record the extension that turns the GIL on. A package may silence Python's own warning."""
    is_enabled = getattr(sys, "_is_gil_enabled", None)
    if not is_enabled or is_enabled():
        return
    create = ExtensionFileLoader.create_module

    def create_module(self: ExtensionFileLoader, spec: ModuleSpec) -> object:
        # While one extension starts, the GIL is on for whatever that one imports.
        was_enabled = is_enabled()
        module = create(self, spec)
        if is_enabled() and not was_enabled:
            with open(GIL_LOG, "a", encoding="utf-8") as log:
                print(spec.name, file=log)
        return module

    setattr(ExtensionFileLoader, "create_module", create_module)  # noqa: B010


def import_each(names: list[str]) -> None:
    """In the child: record each module's ending, and stop at the first that fails."""
    if "--not-alone" in sys.argv:
        sys.path.insert(0, HERE)
        importlib.import_module("import_declared").hide_undeclared(sys.argv[-1])
    del sys.argv[1:]
    watch_gil()
    with open(PROGRESS, "w", encoding="ascii", buffering=1) as progress:
        for name in names:
            print(f"import {name}", flush=True)
            try:
                importlib.import_module(name)
            except BaseException as error:
                sys.__excepthook__(type(error), error, error.__traceback__)
                cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
                print(json.dumps(cause), file=progress)
                break
            print(json.dumps(""), file=progress)
    sys.stdout.flush()
    os._exit(0)  # A module may have started a thread that never ends.


def run_child(names: list[str]) -> int:
    """Return the child's exit status. A fork saves Python's start, but only Linux's is safe."""
    if sys.platform == "linux":
        if not (child := os.fork()):
            import_each(names)
        status = os.waitpid(child, 0)[1]
        return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    import subprocess

    command = [sys.executable, "-I", __file__, "--child", *sys.argv[1:]]
    return subprocess.run(command, input=json.dumps(names).encode(), check=False).returncode


def attempt(names: list[str]) -> list[str]:
    """Return "" for each module that one process imported, and then the cause that stopped it."""
    open(PROGRESS, "w").close()
    status = run_child(names)
    with open(PROGRESS, encoding="ascii") as progress:
        causes = [json.loads(line) for line in progress]
    if len(causes) < len(names) and not any(causes):
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        causes.append(f"the process {ending}")
    return causes


def import_all(names: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the modules that import, and why each other one does not."""
    imported: list[str] = []
    failed = {}
    while names:
        causes = attempt(names)
        good = causes.count("")
        imported += names[:good]
        # Two variants of an extension may not share a process, so only a first failure counts.
        if not good:
            failed[names[0]] = causes[0]
            names = [name for name in names[1:] if not name.startswith(f"{names[0]}.")]
        names = names[good:]
    return imported, failed


def is_module(file: str, name: str) -> bool:
    """A plain NAME.so is a library, unless it has the symbol that starts a module."""
    if not file.endswith(".so") or os.path.basename(file).count(".") > 1:
        return True
    with open(file, "rb") as binary:
        content = binary.read()
    last = name.rpartition(".")[2]
    return any(f"{hook}_{last}".encode() in content for hook in ("PyInit", "PyModExport"))


def lacks_any(cause: str, names: list[str]) -> bool:
    """Whether an import failed for want of one of these modules."""
    quoted = [f"'{each}'" for name in names for each in (name, name.rpartition(".")[2])]
    is_absence = cause.startswith(("ImportError", "ModuleNotFoundError"))
    return is_absence and any(each in cause for each in quoted)


def is_absent(name: str) -> bool:
    """A folder of data would pass for a namespace package."""
    spec = PathFinder.find_spec(name, [entry for entry in sys.path if entry.startswith(sys.prefix)])
    return not (spec and spec.origin)


def dlls(site: str, own_records: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of the DLLs that other wheels brought, and of those that Python has."""
    if os.name != "nt":
        return [], []
    from pathlib import Path

    records = set(Path(site).glob("*.dist-info/RECORD")) - {Path(site, own) for own in own_records}
    rows = [row for record in records for row in record.read_text("utf-8", "replace").splitlines()]
    brought = [Path(row.partition(",")[0]) for row in rows]
    folders = (Path(sys.base_prefix, name) for name in ("", "DLLs", "Library/bin"))
    present = [file for folder in folders for file in folder.glob("*.dll")]
    return (
        sorted({file.name.lower() for file in brought if file.suffix.lower() == ".dll"}),
        sorted({file.name.lower() for file in present}),
    )


def main(alone: bool) -> None:
    """End with the line that the harness reads."""
    with open(os.path.join(HERE, "imports.json"), encoding="ascii") as file:
        order = json.load(file)
    records = order["info"]
    site = next(
        entry
        for entry in sys.path
        if any(os.path.exists(os.path.join(entry, record)) for record in records)
    )
    paths = {name: os.path.join(site, path) for name, path in sorted(order["modules"].items())}
    with open(GIL_LOG, "w+", encoding="utf-8") as log:
        imported, failed = import_all([name for name in paths if is_module(paths[name], name)])
        enable_gil = sorted(set(log.read().split()))
    excused = {}
    if failed:
        sys.path.insert(0, HERE)
        excuses = importlib.import_module("import_guards").excuses
        excused = excuses(site, order["sources"], failed)
        for name in failed.keys() & order["suspects"].keys():
            if not lacks_any(failed[name], order["suspects"][name]):
                excused[name] = f"it fails, but for no suspected import ({failed[name]})"
    dependency_dlls, python_dlls = dlls(site, records)
    report = {
        "imported": imported,
        "failed": {name: cause for name, cause in failed.items() if name not in excused},
        "excused": excused,
        "absent": list(filter(is_absent, order["expected"])),
        "alone": alone,
        "dependency_dlls": dependency_dlls,
        "python_dlls": python_dlls,
        "enable_gil": enable_gil,
    }
    # A module may have left a line unfinished.
    print(f"\nwheelbench-imports: {json.dumps(report)}", flush=True)


if __name__ == "__main__":
    if "--child" in sys.argv:
        import_each(json.load(sys.stdin))
    main("--not-alone" not in sys.argv)
