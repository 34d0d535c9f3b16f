"""Translate the options of Microsoft's compiler and linker, which projects give on Windows."""

import re
from pathlib import Path

_TAKES_PATH = {"-o", "-I", "-L", "-MF", "-MT", "-MQ", "-include", "-isystem", "-iquote", "-Xlinker"}
_WITH_DASH = re.compile(r"-(w[deo]\d{4}|W[0-4X]|EH\w+|Zc:.*|std:.*|arch:.*|bigobj|utf-8|M[DT]d?-?)")
# Each pattern follows the slash. An option that matches none changes nothing that matters here.
_OPTIONS = {
    r"([DUI])(.*)": r"-\1\2",
    r"FI(.+)": r"-include\0\1",
    r"O[2xt]": "-O2",
    r"O[1s]": "-Os",
    r"Od": "-O0",
    r"std:c\+\+latest": "-std=c++23",
    r"std:clatest": "-std=c23",
    r"std:(.+)": r"-std=\1",
    r"arch:AVX512": "-mavx512f\0-mavx512bw\0-mavx512cd\0-mavx512dq\0-mavx512vl",
    r"arch:AVX2": "-mavx2\0-mfma\0-mbmi\0-mbmi2",
    r"arch:AVX": "-mavx",
    r"arch:SSE4\.2": "-msse4.2",
    r"fp:fast": "-ffast-math",
    r"J": "-funsigned-char",
    r"openmp.*": "-fopenmp",
}
_LINKER_OPTIONS = {
    r"dll": "-shared",
    r"def:(.+)": r"\1",
    r"out:(.+)": r"-o\0\1",
    r"libpath:(.+)": r"-L\1",
    r"implib:(.+)": r"-Wl,--out-implib,\1",
    r"(debug|defaultlib|delayload|incremental|include|opt)\b.*": "",
}
# zig links the Universal C Runtime unasked.
_RUNTIME = re.compile(r"(lib)?(ucrt|vcruntime|msvcrt|msvcprt|cmt|legacy_stdio_definitions)d?")


def translated(arguments: list[str]) -> list[str]:
    """Return the arguments as clang takes them."""
    words: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        # -MD and -MT mean something else to clang, in a command that lists headers.
        is_ours = argument in ("-MD", "-MT") and "-MF" in arguments
        if before in _TAKES_PATH or is_ours or Path(argument[:250]).exists():
            words.append(argument)
        elif argument.startswith("/") or _WITH_DASH.fullmatch(argument):
            words += _option(argument)
        elif library := re.fullmatch(r"(?:-l)?([\w.-]+)\.lib|-l([\w.-]+)", argument, re.IGNORECASE):
            name = library[1] or library[2]
            words += [] if _RUNTIME.fullmatch(name.lower()) else [f"-l{name}"]
        else:
            words.append(argument)
    return words


def _option(argument: str) -> list[str]:
    for options, flags in (_LINKER_OPTIONS, re.IGNORECASE), (_OPTIONS, re.NOFLAG):
        for pattern, replacement in options.items():
            if match := re.fullmatch(pattern, argument[1:], flags):
                parts = re.split(r"\\0|\0", replacement)
                return [match.expand(part) for part in parts if part]
    # A file that does not exist is for the compiler to report.
    return [argument] if "/" in argument[1:].partition(":")[0] else []


def with_found_names(arguments: list[str]) -> list[str]:
    """Windows ignores the case of a library's name, and zig has the system's in lower case."""
    folders = [Path(each[2:]) for each in arguments if each.startswith("-L")]

    def found(name: str) -> str:
        files = (file for folder in folders for file in folder.glob(f"*{name}.*"))
        return name if any(files) else name.lower()

    return [f"-l{found(each[2:])}" if each.startswith("-l") else each for each in arguments]
