"""Make `zig cc` behave as a build system expects of clang."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# The target decides the macOS version. Link-time optimisation needs another build of libc++.
# zig takes -mtune for -mcpu, and would use that CPU's instructions.
_IGNORED = re.compile(
    r"-mmacosx?-version-min=.*|--target=.*|-flto(=.*)?|-f(no-)?fat-lto-objects|-mtune=.*"
    r"|-stdlib=libc\+\+|-static-lib(gcc|stdc\+\+)"
)
_IGNORED_WITH_VALUE = ("-arch", "-flavor", "-isysroot", "-target")
_SEARCH = re.compile(r"(-I|-isystem|-L)(.*)", re.DOTALL)
_MACHINE_FOLDERS = re.compile(
    r"(/usr(/local)?|/opt/(homebrew|local))?/(include(/.*)?|lib(64)?(/\w+-linux-\w+)?)"
)
# wheelbench strips the wheel later. Asked to strip, zig would build its libraries again.
_STRIPS = re.compile(r"-s|-Wl,(-[sSx]|--strip-(all|debug))")
# Options of GNU ld that zig's linkers lack, or that concern only another format.
_UNKNOWN_TO_LINKER = re.compile(r"--enable-new-dtags|--fix-cortex-a53-\d+|--no-undefined-version")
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


def retargeted(arguments: list[str], settings: dict[str, Any]) -> list[str]:
    """Replace this machine's headers and libraries with the target's, or leave them out."""
    own_site, site = Path(settings["own_site"]), Path(settings["site"])
    words = []
    remaining = iter(arguments)
    for argument in remaining:
        search = _SEARCH.fullmatch(argument)
        option, name = (search[1], search[2] or next(remaining, "")) if search else ("", argument)
        path = Path(os.path.abspath(name))  # noqa: PTH100
        twin = site / path.relative_to(own_site) if path.is_relative_to(own_site) else None
        library = re.fullmatch(r"lib(.+?)\.(a|so[.\d]*|dylib)", path.name)
        if not option and twin and library and twin.parent.is_dir():
            words += [str(twin)] if twin.exists() else [f"-L{twin.parent}", f"-l{library[1]}"]
        elif not option:
            words.append(argument)
        elif str(path) in settings["own_headers"]:
            words.append(option + settings["headers"])
        elif twin and twin.is_dir() and twin != site:
            words.append(f"{option}{twin}")
        elif not _MACHINE_FOLDERS.fullmatch(path.as_posix()):
            words.append(option + name)
    return words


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
        # Without line tables, a PDB names only the functions that other files can call.
        options += ["-DMS_WIN64=", "-Xclang", "-gcodeview"]
        options += ["-Xclang", "-debug-info-kind=line-tables-only"]
    if triple.startswith("aarch64-windows"):
        # Free-threaded headers read the thread's register with it, and MinGW lacks it.
        read = '({ unsigned long long r; __asm__("mov %0, x" #n : "=r"(r)); r; })'
        options.append(f"-D__getReg(n)=__extension__{read}")
    if language == "c++" and any("nanobind" in argument for argument in arguments):
        # nanobind counts on other headers to include this one, and zig's libc++ does not.
        # Coming before Python.h, it defines feature macros that pyconfig.h defines again.
        options += ["-include", "cstdio", "-Wno-macro-redefined"]
    return options


def link_arguments(arguments: list[str], triple: str) -> list[str]:
    """Leave out -O, -g and -s, for each of which zig would build its libraries again."""
    kept = []
    for argument in arguments:
        if argument.startswith("-Wl,"):
            parts = [part for part in argument.split(",") if not _UNKNOWN_TO_LINKER.fullmatch(part)]
            argument = ",".join(parts) if parts[1:] else "-s"
        if not any(kind.fullmatch(argument) for kind in (_LEVEL, _DEBUG, _STRIPS)):
            kept.append(argument)
    return for_mach_o(kept) if "macos" in triple else kept


def for_mach_o(arguments: list[str]) -> list[str]:
    """Replace the options of Apple's linker that zig's does not have."""
    words = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "-bundle":
            words.append("-shared")  # Python loads either kind
        # nanobind lists, with -U in such a file, the symbols that may stay undefined.
        elif argument.startswith(("-Wl,-U,", "-Wl,@")):
            words.append("-Wl,-undefined,dynamic_lookup")
        elif re.fullmatch(r"-Wl,-(un)?exported_symbol(s_list)?", argument):
            next(remaining, None)
        elif not re.match(r"-Wl,-(un)?exported_symbol", argument):
            words.append(argument)
    return words


def for_rust(arguments: list[str], triple: str) -> list[str]:
    """Adapt what rustc links with. Its library names libiconv on macOS, and uses none of it."""
    kept = [each for each in arguments if each not in ("-liconv", "-nodefaultlibs")]
    if "windows" in triple:
        # zig's runtime has the same functions, and the linker for Windows takes only one of each.
        kept = [each for each in kept if "libcompiler_builtins-" not in each]
        kept.append(str(Path(__file__).with_name("rust_for_windows.c")))
    return kept


def link_for_windows(command: list[str], output: Path, settings: dict[str, Any]) -> int:
    """Link with Python's DLL, and keep the import library and the PDB out of the build's folder."""
    from visual_cpp import with_found_names
    from windows_symbols import settle_id

    linked = Path(settings["linked"])
    linked.mkdir(exist_ok=True)
    if "-shared" in command:
        # The linker takes a function from the first library that has it.
        is_versioned = output.name.endswith(settings["extension_suffix"])
        command += (
            settings["python_libraries"][-1:] if is_versioned else settings["python_libraries"]
        )
        if not any("--out-implib" in word for word in command):
            command.append(f"-Wl,--out-implib,{linked / str(os.getpid())}.lib")
    status = subprocess.call(with_found_names(command))
    database = output.with_suffix(".pdb")
    if status == 0 and database.exists():
        with tempfile.NamedTemporaryFile(suffix=".pdb", dir=linked, delete=False) as kept:
            kept.write(settle_id(output, database))
        database.unlink()
    return status


def link(command: list[str], arguments: list[str], settings: dict[str, Any]) -> int:
    """Link a library or a program, with its symbols."""
    triple = settings["triple"]
    output = Path(arguments[arguments.index("-o") + 1] if "-o" in arguments[:-1] else "a.out")
    # zig then builds its own libraries with no debug data, which is quicker and names no path.
    os.environ["CCC_OVERRIDE_OPTIONS"] = "# +-g0"
    command += [*link_arguments(arguments, triple), f"-L{settings['libraries']}"]
    shares_musl = "musl" in triple and not {"-static", "-r"}.intersection(arguments)
    # zig would link programs statically, and compile all of musl for CMake's first check.
    command += [*["-dynamic"] * shares_musl, "-rtlib=none", settings["runtime"]]
    if "windows" in triple:
        return link_for_windows(command, output, settings)
    status = subprocess.call(command)
    if status == 0 and shares_musl and output.is_file():
        # zig names musl libc.so, and the musllinux policy knows it by Alpine's name.
        rename = ["--replace-needed", "libc.so", f"libc.musl-{triple.partition('-')[0]}.so.1"]
        return subprocess.call([settings["patchelf"], *rename, output])
    return status


def run(settings: dict[str, Any], language: str, given: list[str]) -> int:
    """Run zig as the C or C++ compiler of the target, or as rustc's linker."""
    zig, triple = settings["zig"], settings["triple"]
    os.environ.update(settings["variables"])
    arguments = expanded(given)
    if "windows" in triple:
        sys.path.append(str(Path(__file__).parent))
        from visual_cpp import translated

        arguments = translated(arguments)
    arguments = retargeted(accepted(arguments), settings)
    if language == "rust-linker":
        language, arguments = "cc", for_rust(arguments, triple)
    # Without -O2 zig builds for debugging.
    command = [zig, language, "-target", triple, "-O2", "-fPIC"]
    command += [f"-ffile-prefix-map={Path(zig).parent}=zig"]
    options = compile_options(arguments, language, triple)
    if not (_WITHOUT_LINKING.intersection(arguments) or any(map(_QUERY.fullmatch, arguments))):
        return link([*command, *options], arguments, settings)
    if "macos" in triple:  # Debug data would stay in the object files, and the library name them.
        arguments = [each for each in arguments if not _DEBUG.fullmatch(each)]
    # Without -s zig adds debug data.
    return subprocess.call([*command, "-s", *options, *arguments])


def main(settings_file: str, language: str, *given: str) -> int:
    """Run zig, and leave word if it failed on an extension that setuptools is building."""
    settings = json.loads(Path(settings_file).read_bytes())
    status = run(settings, language, list(given))
    if status and (extension := os.environ.get("WHEELBENCH_EXTENSION")):
        Path(settings["failed"]).mkdir(exist_ok=True)
        Path(settings["failed"], extension.replace("/", ".")).touch()
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
