"""Make `zig cc` behave as a build system expects of clang."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

# The target decides the first two. Link-time optimisation needs another libc++, and fails on macOS.
_IGNORED = re.compile(r"-mmacosx?-version-min=.*|-flto(=.*)?|-f(no-)?fat-lto-objects")
_IGNORED_WITH_VALUE = ("-arch", "-isysroot")
_LEVEL = re.compile(r"-O(\d|s|z|g|fast|)")
_WITHOUT_LINKING = {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"}
_QUERY = re.compile(r"--version|--help|-dump\w+|--?print-.*|-Wl,(-v|--version|--help)")


def expanded(arguments: list[str]) -> list[str]:
    """Replace each response file with its words."""
    words = []
    for argument in arguments:
        if argument.startswith("@") and Path(argument[1:]).is_file():
            words += shlex.split(os.fsdecode(Path(argument[1:]).read_bytes()))
        else:
            words.append(argument)
    return words


def accepted(arguments: list[str]) -> list[str]:
    """Leave out what zig must not see."""
    kept = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _IGNORED_WITH_VALUE:
            next(remaining, None)
        elif not _IGNORED.fullmatch(argument):
            kept.append(argument)
    return kept


def compile_options(arguments: list[str], language: str, triple: str) -> list[str]:
    """Undo the choices that zig makes and clang does not."""
    options = ["-UNDEBUG", "-fno-sanitize=undefined", "-Wno-date-time"]
    levels = [argument for argument in arguments if _LEVEL.fullmatch(argument)]
    if levels[-1:] in (["-O3"], ["-Ofast"]):
        options += ["-Xclang", "-O3"]  # zig turns -O3 into -O2
    if triple.startswith("x86_64") and "macos" not in triple:
        options.append("-fomit-frame-pointer")
    if "windows" in triple:
        # Before 3.12, pyconfig.h finds out that Windows has 64 bits only under MSVC.
        options.append("-DMS_WIN64=")
    if language == "c++" and any("nanobind" in argument for argument in arguments):
        # nanobind counts on other headers to include this one, and zig's libc++ does not.
        options += ["-include", "cstdio"]
    return options


def link_arguments(arguments: list[str]) -> list[str]:
    """Leave out what would make zig build its libraries once more, or what its linkers refuse."""
    return [argument for argument in arguments if not _LEVEL.fullmatch(argument)]


def main(settings_file: str, language: str, *given: str) -> int:
    """Run zig as the C or C++ compiler of the target that the settings name."""
    settings = json.loads(Path(settings_file).read_bytes())
    zig, triple = settings["zig"], settings["triple"]
    os.environ.update(settings["variables"])
    arguments = accepted(expanded(list(given)))
    # Without -O2 zig builds for debugging, and without -s it adds debug information.
    command = [zig, language, "-target", triple, "-O2", "-fPIC", "-s"]
    command += [f"-ffile-prefix-map={Path(zig).parent}=zig"]
    command += compile_options(arguments, language, triple)
    if _WITHOUT_LINKING.intersection(arguments) or any(map(_QUERY.fullmatch, arguments)):
        return subprocess.call([*command, *arguments])
    command += [*link_arguments(arguments), f"-L{settings['libraries']}"]
    status = subprocess.call([*command, "-rtlib=none", settings["runtime"]])
    if status == 0 and "musl" in triple and "-shared" in arguments and "-o" in arguments:
        # zig names musl libc.so, and the musllinux policy knows it by Alpine's name.
        output = arguments[arguments.index("-o") + 1]
        rename = ["--replace-needed", "libc.so", f"libc.musl-{triple.partition('-')[0]}.so.1"]
        return subprocess.call([settings["patchelf"], *rename, output])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
