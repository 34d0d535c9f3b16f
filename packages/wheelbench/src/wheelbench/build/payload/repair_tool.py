"""Stand in for auditwheel, delocate or delvewheel, with the tool that serves the target here."""

import argparse
import glob
import importlib
import json
import os
import sys
from pathlib import Path

_MODULES = {
    "auditwheel": "auditwheel.main",
    "delocate": "delocate.cmd.delocate_wheel",
    "delvewheel": "delvewheel.__main__",
    "repairwheel": "repairwheel.repair",
}


def call(tool: str, arguments: list[str]) -> int | str | None:
    """Run a tool in this process, and return its exit status."""
    sys.argv = [tool, *arguments]
    try:
        status: int | None = importlib.import_module(_MODULES[tool]).main()
    except SystemExit as ending:
        return ending.code
    return status


def for_repairwheel(arguments: list[str], folders: list[str]) -> list[str]:
    """Keep the wheel, the destination and the exclusions of another tool's arguments."""
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("-w", "--wheel-dir", default="wheelhouse")
    parser.add_argument("-e", "--exclude", action="append", default=[])
    known, rest = parser.parse_known_args(arguments)
    words = ["--no-sys-paths", "-o", known.wheel_dir]
    words += [f"--exclude={name}" for name in known.exclude]
    words += [f"--lib-dir={folder}" for folder in folders]
    return words + [glob.escape(word) for word in rest if word.endswith(".whl")]


def without_policy(arguments: list[str]) -> list[str] | None:
    """Return auditwheel's arguments, and clear its variable, so that it chooses the tag itself."""
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("--plat")
    known, rest = parser.parse_known_args(arguments)
    return rest if os.environ.pop("AUDITWHEEL_PLAT", None) or known.plat else None


def assume_own_libc() -> None:
    """With no --plat, auditwheel gives up on an abi3 extension that calls nothing in libc."""
    libc = importlib.import_module("auditwheel.libc").Libc.detect()
    vars(importlib.import_module("auditwheel.main_repair"))["get_wheel_libc"] = lambda _: libc


def main(settings_file: str, asked: str, *given: str) -> int | str | None:
    """Repair as `asked` was told to. Notes for the user go to the file that the settings name."""
    settings, arguments = json.loads(Path(settings_file).read_bytes()), list(given)
    folders = settings["library_folders"]

    def note(text: str) -> None:
        Path(settings["notes"]).write_text(text, encoding="utf-8")

    if os.environ.get("AUDITWHEEL_PLAT") == settings["image_policy"]:
        del os.environ["AUDITWHEEL_PLAT"]  # The wheel gets the tag that fits, as with no image.
    if asked not in (settings["tool"], "delvewheel") or asked == "repairwheel":
        if not any(word.endswith(".whl") for word in arguments) or "show" in arguments:
            return 0
        if asked != "repairwheel":
            note(f"repairwheel stood in for {asked}, which cannot repair this wheel here")
        os.environ.update(settings["repairwheel_variables"])
        return call("repairwheel", for_repairwheel(arguments, folders))
    if asked == "delvewheel" and folders and "repair" in arguments:
        arguments += ["--add-path", os.pathsep.join(folders)]
    for name in ("AUDITWHEEL_LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH") if folders else ():
        os.environ[name] = os.pathsep.join(filter(None, [os.environ.get(name), *folders]))
    if asked != "auditwheel":
        return call(asked, arguments)
    assume_own_libc()
    if not settings["is_native"]:  # auditwheel takes no --plat for another CPU.
        return call(asked, without_policy(arguments) or arguments)
    status = call(asked, arguments)
    if status and settings["is_host_compiler"] and (rest := without_policy(arguments)):
        note("the wheel has the tag that this machine's compiler allows, not the one asked for")
        return call(asked, rest)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
