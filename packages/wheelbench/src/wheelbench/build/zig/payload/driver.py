"""Make `zig cc` behave as a build system expects of clang."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

# The target decides the macOS version. Link-time optimisation needs another build of libc++.
# zig takes -mtune for -mcpu, and would use that CPU's instructions.
_IGNORED = re.compile(r"-mmacosx?-version-min=.*|-flto(=.*)?|-f(no-)?fat-lto-objects|-mtune=.*")
_IGNORED_WITH_VALUE = ("-arch", "-isysroot")
_LEVEL = re.compile(r"-O(\d|s|z|g|fast|)")
_DEBUG = re.compile(r"-g(\d|gdb\d?|dwarf(-\d)?|codeview|line-tables-only|)")
_ARM_FEATURES = {"fp": "fp_armv8", "fp16": "fullfp16", "rdma": "rdm", "simd": "neon"}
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
            kept.append(with_zig_cpu_names(argument))
    return kept


def with_zig_cpu_names(argument: str) -> str:
    """Respell such options as -march=x86-64-v3 and -march=armv8.2-a+dotprod."""
    option, _, value = argument.partition("=")
    if option not in ("-march", "-mcpu"):
        return argument
    cpu, *features = value.split("+")
    if arm := re.fullmatch(r"arm(v\d(?:\.\d)?)-a", cpu):
        cpu = f"generic+{arm[1].replace('.', '_')}a"
    words = [cpu.replace("-", "_")]
    for feature in features:
        name = feature.removeprefix("no")
        words.append("+" if name == feature else "-")
        words.append(_ARM_FEATURES.get(name, name.replace("-", "_")))
    return f"-mcpu={''.join(words)}"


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
        # Coming before Python.h, it defines feature macros that pyconfig.h defines again.
        options += ["-include", "cstdio", "-Wno-macro-redefined"]
    return options


def link_arguments(arguments: list[str], triple: str) -> list[str]:
    """Leave out -O and -g, for each of which zig would build its libraries again."""
    kept = [each for each in arguments if not (_LEVEL.fullmatch(each) or _DEBUG.fullmatch(each))]
    return [word for each in kept for word in for_mach_o(each)] if "macos" in triple else kept


def for_mach_o(argument: str) -> list[str]:
    """Replace an option of Apple's linker that zig's does not have."""
    if argument == "-bundle":
        return ["-shared"]  # Python loads either kind
    # nanobind lists, with -U in such a file, the symbols that may stay undefined.
    if argument.startswith(("-Wl,-U,", "-Wl,@")):
        return ["-Wl,-undefined,dynamic_lookup"]
    return [] if re.match(r"-Wl,-(un)?exported_symbol", argument) else [argument]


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
    command += [*link_arguments(arguments, triple), f"-L{settings['libraries']}"]
    shares_musl = "musl" in triple and not {"-static", "-r"}.intersection(arguments)
    # zig would link programs statically, and compile all of musl for CMake's first check.
    command += ["-dynamic"] if shares_musl else []
    status = subprocess.call([*command, "-rtlib=none", settings["runtime"]])
    if status == 0 and shares_musl and "-o" in arguments:
        # zig names musl libc.so, and the musllinux policy knows it by Alpine's name.
        output = arguments[arguments.index("-o") + 1]
        rename = ["--replace-needed", "libc.so", f"libc.musl-{triple.partition('-')[0]}.so.1"]
        return subprocess.call([settings["patchelf"], *rename, output])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
