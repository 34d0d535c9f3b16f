"""Work out what the programs that a build started have read, or that this cannot be known."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.process import query

# A kind and a name, as payload/observe.py logs them.
Event = tuple[str, str]

# What these read is named by their arguments, is logged another way, or describes the machine.
_UNDERSTOOD = re.compile(
    r"""(.*-)?(ar|ranlib|nm|strip|objcopy|objdump|readelf|ld(\.\w+)?)(-[\d.]+)?
    |ninja(-build)?|samu|ccache|patchelf|uv-build|auditwheel|delocate-\w+|delvewheel
    |codesign|install_name_tool|lipo|otool|sw_vers|sysctl|xcode-select|xcrun
    |apk|dpkg(-\w+)?|rpm|file|getconf|ldconfig|ldd|lsb_release|nproc|uname
    |echo|mkdir|true|touch|python[\w.]*-config
    |sanity_?check\w*  # meson builds and starts this, to try the compiler
    """,
    re.VERBOSE,
)
_VERSION_QUERIES = (["--version"], ["-V"], ["-v"], ["--help"], ["/c", "ver"])
_CMAKE_MODES = ("--trace-expand", "--build", "--install", "--version", "-E")
_CMAKE_RUNS = ("env", "chdir", "time")
_SHELL_OPERATORS = ("&&", "||", ";", "|")
_CMAKE_STARTS = ("execute_process", "add_custom_command", "add_custom_target")
_CMAKE_READS = ("file", "configure_file", "install", *_CMAKE_STARTS)
_CMAKE_FETCHES = ("fetchcontent_", "externalproject_add")


@dataclass(frozen=True)
class Programs:
    """Reads the commands of one build. What is installed in `scratch` logs for itself."""

    scratch: Path
    variables: Mapping[str, str]

    def of_command(self, folder: Path, words: Sequence[str]) -> Iterator[Event]:
        """Yield what a program read."""
        program, *arguments = words
        name = Path(program).name.lower().removesuffix(".exe")
        if name in ("sh", "bash") and arguments[:1] == ["-c"]:
            yield from self.of_shell(folder, arguments[1])
            return
        if name.startswith("run-on-target") and arguments:
            yield from self.of_command(folder, arguments)
            return
        if [program, *arguments[:2]] == [sys.executable, "-m", "delvewheel"]:
            return  # repairwheel starts it, with the variables that have it observed.
        if self._logs_for_itself(program) and "-S" not in arguments[:2]:
            return
        yield ("program", program) if Path(program).name == program else ("tool", program)
        if name == "git":
            yield from self._of_git(folder, arguments)
            return
        yield "environment", ""
        if name in ("pkg-config", "pkgconf"):
            yield from self._of_pkg_config(program)
        elif name in ("ccache", "xcrun") and arguments and not arguments[0].startswith("-"):
            yield from self.of_command(folder, arguments)
        elif _UNDERSTOOD.fullmatch(name) or (name.startswith("cmake") and _is_traced(arguments)):
            paths = (folder / each for each in arguments)
            yield from (("file", str(path)) for path in paths if os.path.isfile(path))  # noqa: PTH113
        elif arguments not in _VERSION_QUERIES:
            yield "unknown", f"it starts {Path(program).name}"

    def of_shell(self, folder: Path, line: str) -> Iterator[Event]:
        """Yield what a shell command read. Only a plain chain of programs can be followed."""
        lexer = shlex.shlex(line.strip().replace("\n", ";"), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        lexer.commenters = ""
        try:
            words = list(lexer)
        except ValueError:
            words = ["("]
        if "$" in line or "%" in line:
            yield "environment", ""
        if re.search(r"`|\$\(|\*", line) or any(re.fullmatch(r"[<(]+|&", each) for each in words):
            yield "unknown", "it runs a shell script"
            return
        command: list[str] = []
        for word in [*words, ";"]:
            if word not in _SHELL_OPERATORS:
                command.append(word)
            elif command:
                yield from self._of_inner_command(folder, command)
                command = []

    def of_cmake(self, trace: Path) -> Iterator[Event]:
        """Yield what CMake read, from its trace."""
        try:
            calls = [json.loads(line) for line in trace.read_bytes().splitlines()[1:]]
        except ValueError:
            yield "unknown", "CMake's trace cannot be read"
            return
        yield from (("file", name) for name in {call["file"] for call in calls})
        for call in calls:
            name, folder = call["cmd"].lower(), Path(call["file"]).parent
            words = [word for each in call["args"] for word in each.split(";") if word]
            if name == "set" and re.fullmatch(r"CMake\w+Compiler\.cmake", Path(call["file"]).name):
                if len(words) == 2 and re.fullmatch(r"CMAKE_[A-Za-z]+_COMPILER", words[0]):
                    # CMake names a resource compiler for Windows even if there is none.
                    exists = shutil.which(words[1], path=self.variables.get("PATH"))
                    missing = [("program", words[1])]
                    yield from self.of_command(folder, words[1:]) if exists else missing
            elif name.startswith(_CMAKE_FETCHES) or (name, words[:1]) == ("file", ["DOWNLOAD"]):
                yield "unknown", "CMake fetches or builds another project"
            elif name in ("pkg_check_modules", "pkg_search_module"):
                yield from self._of_pkg_config("pkg-config")
            elif not re.search(r"/[Cc][Mm]ake[^/]*/Modules/", call["file"]):
                yield from self._of_cmake_call(folder, name, words)

    def _of_cmake_call(self, folder: Path, name: str, words: list[str]) -> Iterator[Event]:
        paths = [word for word in words if Path(word).is_absolute() and "\n" not in word]
        if name == "install" and words[0] in ("CODE", "SCRIPT"):
            yield "unknown", "CMake runs a script as it installs"
        elif name == "try_run":
            yield "unknown", "CMake runs a program that it has compiled"
        elif name in ("if", "elseif", "include"):
            yield from (("exists", path) for path in paths)
        elif name.startswith("find_"):
            yield from (("prefix", path) for path in paths)
            if name == "find_program":
                yield from (("program", word) for word in words[1:] if not word.isupper())
        elif name in _CMAKE_READS:
            for path in paths:
                fixed = re.sub(r"[^/]*[*?].*", "", path)
                yield "tree" if name in ("file", "install") else "file", fixed
        if name not in _CMAKE_STARTS:
            return
        for index, word in enumerate(words[:-1]):
            program = words[index + 1]
            if word == "COMMAND" and not re.fullmatch(r"Python3?::Interpreter", program):
                yield from self._of_inner_command(folder, words[index + 1 :])

    def _of_inner_command(self, folder: Path, words: Sequence[str]) -> Iterator[Event]:
        """Like `of_command`, for one that no Python starts: nothing has logged ninja's rules."""
        if Path(words[0]).name.startswith(("ninja", "samu")) and "-t" not in words:
            yield "unknown", "it starts ninja on rules of its own"
        yield from self.of_command(folder, words)

    def _of_git(self, folder: Path, arguments: Sequence[str]) -> Iterator[Event]:
        if {"clone", "fetch", "pull", "ls-remote"}.intersection(arguments):
            yield "unknown", "it uses the network"
        if "-C" in arguments[:-1]:
            folder /= arguments[arguments.index("-C") + 1]
        yield "git", str(folder)

    def _of_pkg_config(self, program: str) -> Iterator[Event]:
        paths = [query([program, "--variable", "pc_path", "pkg-config"]) or ""]
        paths += [self.variables.get(f"PKG_CONFIG_{name}", "") for name in ("PATH", "LIBDIR")]
        folders = os.pathsep.join(path.strip() for path in paths).split(os.pathsep)
        yield from (("tree", folder) for folder in folders if folder)

    def _logs_for_itself(self, program: str) -> bool:
        """Whether it is a compiler's wrapper, the environment's Python, or a script for that."""
        path = Path(shutil.which(program, path=self.variables.get("PATH")) or "")
        if path.is_relative_to(self.scratch / "compilers"):
            return True
        if path.parent.parent != self.scratch / "env":
            return False
        with path.open("rb") as file:
            head = file.read(512)
        is_script = head.startswith(b"#!") and b"python" in head
        return is_script or path.name.startswith(("python", "pypy", "graalpy"))


def _is_traced(arguments: Sequence[str]) -> bool:
    """Whether a call of CMake writes a trace, or only carries out what a traced one set up."""
    mode, command, *_ = [*arguments, "", ""]
    return mode in _CMAKE_MODES and not (mode == "-E" and command in _CMAKE_RUNS)
