"""Log the files, variables and programs that a build's Python uses.

`build/observation.py` installs a copy of this module that ends with a call of `start`.
"""
# ruff: noqa: PTH100, PTH109, PTH110, PTH116, PTH118, PTH119, PTH120, PTH123
# Importing pathlib or typing would slow the start of every Python.

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_PROBES = {
    os: ("stat", "lstat", "access"),
    # Newer Pythons answer these without os.stat.
    os.path: ("exists", "lexists", "isfile", "isdir"),
}


class Log:
    """A file of Python tuples, one a line, for each process."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.seen: set[tuple[object, ...]] = set()
        # The versions of Python and of the build requirements stand for what is in these.
        self.installed: tuple[str, ...] = (os.path.dirname(os.__file__) + os.sep,)
        if sys.prefix != sys.base_prefix:
            self.installed += tuple(os.path.join(sys.prefix, name) for name in ("lib", "Lib"))
        if sys.pycache_prefix:
            self.installed += (os.path.join(os.path.abspath(sys.pycache_prefix), ""),)

    def add(self, *event: object) -> None:
        """Write an event, once."""
        if event not in self.seen:
            self.seen.add(event)
            # A text file would import its codec, which is an event too.
            with open(f"{self.folder}/{os.getpid()}.log", "ab") as file:
                file.write(f"{event!a}\n".encode())

    def add_path(self, kind: str, path: Any) -> None:
        """Write an event about a path. A file descriptor was logged when it was opened."""
        try:
            name = os.fsdecode("." if path is None else path)
            name = os.path.join(os.getcwd(), name)
        except (TypeError, OSError):
            return
        if not name.startswith(self.installed):
            self.add(kind, name)

    def add_command(self, command: Any, folder: Any = None, variables: Any = None) -> None:
        """Write that a program starts. If it is on no PATH, only the search for it is logged."""
        if isinstance(command, str) and os.name == "nt":
            command = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', command)]
        single = isinstance(command, (str, bytes, os.PathLike))
        program, *words = map(os.fsdecode, [command] if single else command)
        folder = os.path.abspath(os.fsdecode(folder or "."))
        places = [""] if os.path.dirname(program) else os.get_exec_path(variables)
        suffixes = ("", ".exe") if os.name == "nt" else ("",)
        paths = (os.path.join(folder, place, program + end) for place in places for end in suffixes)
        found = next(filter(os.path.isfile, paths), None)
        if found:
            self.add("command", folder, found, *words)
            if os.path.basename(found).startswith(("ninja", "samu")):
                self._add_ninja_commands(words, folder)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Handle one of Python's audit events."""
        if event == "open":
            if not arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                self.add_path("file", arguments[0])
        elif event in ("os.link", "sqlite3.connect", "_winapi.CopyFile2"):
            self.add_path("file", arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self.add_path("folder", arguments[0])
        elif event == "subprocess.Popen":
            self.add_command(*arguments[1:])
        elif event in ("os.exec", "os.posix_spawn"):
            self.add_command([arguments[0], *arguments[1][1:]], None, arguments[2])
        elif event == "os.spawn":
            self.add_command(arguments[2])
        elif event == "os.system":
            self.add_command(
                [os.environ.get("COMSPEC", "sh") if os.name == "nt" else "sh", "-c", arguments[0]]
            )
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            self.add("unknown", "it uses the network")

    def _add_ninja_commands(self, words: list[str], folder: str) -> None:
        """Log what ninja may start. Its file is gone by the end of the build."""
        if "-C" in words[:-1]:
            folder = os.path.join(folder, words[words.index("-C") + 1])
        if "--version" in words or os.path.exists(f"{folder}/CMakeCache.txt"):
            return
        try:
            os.stat(f"{folder}/meson-info")
            with open(f"{folder}/build.ninja", encoding="utf-8", errors="replace") as file:
                lines = [line for line in file if line.startswith(" COMMAND = ")]
        except OSError:
            self.add("unknown", "it starts ninja on rules of its own")
            return
        for line in lines:
            self.add("command", folder, "sh", "-c", line.partition("=")[2].replace("$ ", " "))


class Probe:
    """Stands in for a function such as os.stat, which raises no audit event.

    It is no function, since one that a class holds would turn into a method.
    """

    def __init__(self, log: Log, function: Callable[..., object]) -> None:
        self.log = log
        self.__wrapped__ = function
        self.__name__ = function.__name__

    def __call__(self, *arguments: Any, **options: Any) -> object:
        if arguments and options.get("dir_fd") is None:
            self.log.add_path("exists", arguments[0])
        return self.__wrapped__(*arguments, **options)


def watch_probes(log: Log) -> None:
    """Log each path that is looked for."""
    for module, names in _PROBES.items():
        for name in names:
            function = getattr(module, name)
            probe: Any = Probe(log, function)
            setattr(module, name, probe)
            for able in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
                if function in able:
                    able.add(probe)


def watch_variables(log: Log) -> None:
    """Log each variable that is read, and whether an installed tool or the project reads it."""
    kind: Any = type(os.environ)
    read, iterate = kind.__getitem__, kind.__iter__
    being_copied: set[object] = set()

    def logged_read(self: object, name: Any) -> object:
        if name in being_copied:
            being_copied.discard(name)
        elif isinstance(name, (str, bytes)):
            frame: Any = sys._getframe(1)
            while frame.f_back and frame.f_code.co_name in ("get", "getenv", "__contains__"):
                frame = frame.f_back
            by_tool = frame.f_code.co_filename.startswith(("<frozen", *log.installed))
            log.add("tool-variable" if by_tool else "variable", os.fsdecode(name))
        return read(self, name)

    def logged_iteration(self: object) -> Iterator[object]:
        log.add("environment", "")
        names = list(iterate(self))
        being_copied.update(names)
        return iter(names)

    kind.__getitem__, kind.__iter__ = logged_read, logged_iteration


def trace_cmake(log: Log) -> None:
    """Have each CMake that configures a build write down the commands that it runs."""
    import subprocess

    begin: Any = subprocess.Popen.__init__
    modes = ("-E", "--build", "--install", "--version", "--help")

    def traced(self: object, args: Any, *more: Any, **options: Any) -> None:
        if isinstance(args, (list, tuple)) and len(args) > 1 and args[1] not in modes:
            program = os.path.basename(os.fsdecode(args[0]))
            if program in ("cmake", "cmake3", "cmake.exe") and "--trace-expand" not in args:
                trace = f"--trace-redirect={log.folder}/{os.urandom(8).hex()}.trace"
                args = [args[0], "--trace-expand", "--trace-format=json-v1", trace, *args[1:]]
        begin(self, args, *more, **options)

    subprocess.Popen.__init__ = traced  # type: ignore[method-assign]


def start(folder: str) -> None:
    """Observe this process from here on."""
    if hasattr(os.stat, "log"):  # Another copy of this module has started.
        return
    log = Log(folder)
    trace_cmake(log)
    watch_probes(log)
    watch_variables(log)
    sys.addaudithook(log.audit)
