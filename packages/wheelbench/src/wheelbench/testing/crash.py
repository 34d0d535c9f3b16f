"""Say of tests that crashed which signal ended them, and in which native function."""

import contextlib
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from wheelbench.errors import StepError, WheelbenchError
from wheelbench.storage import payload
from wheelbench.target.environment import Environment
from wheelbench.target.functions import MemoryMap, NativeFile, demangled
from wheelbench.target.helper_library import compile_library

# By Linux's number: the name, and the words of Python's faulthandler.
_SIGNALS = {
    4: ("SIGILL", "Illegal instruction"),
    5: ("SIGTRAP", "Trace/breakpoint trap"),
    6: ("SIGABRT", "Aborted"),
    7: ("SIGBUS", "Bus error"),
    8: ("SIGFPE", "Floating.point exception"),
    11: ("SIGSEGV", "Segmentation fault"),
}
_ON_WINDOWS = re.compile(
    r"Windows fatal exception: ([a-z ]+)$|status on Windows was (0xC\w+)", re.M
)
_FAILURES = re.compile(r"^=+ (?:FAILURES|ERRORS) =+\s*$", re.M)
_SHELL_OFFSET = 128
_CALLERS_SHOWN = 2
# faulthandler would take the signal first, and raise it again from another place.
_LOADER = """\
import ctypes, faulthandler
faulthandler.disable()
faulthandler.enable = lambda *_, **__: None
ctypes.CDLL({library!a}).watch({folder!a})
"""


def fatal_signal(status: int | None, output: str) -> str:
    """Name what crashed a failed run, or return "". A shell or pytest-xdist may hide its status."""
    # What pytest shows of a failed test may hold the crash of a subprocess.
    output = _FAILURES.split(output, maxsplit=1)[0]
    for number, (name, words) in _SIGNALS.items():
        own = getattr(signal, name, number)
        if status in (-own, _SHELL_OFFSET + own) or re.search(
            f"Fatal Python error: {words}", output
        ):
            return name
    found = _ON_WINDOWS.search(output)
    return f"the exception '{found[1] or found[2]}'" if found else ""


def crash_site(
    environment: Environment, symbols: Sequence[Path], tests: Callable[[], object]
) -> str:
    """Run the tests again with a handler of signals, and say where they crash.

    `symbols` are folders that may hold unstripped binaries. Return "" if nothing is found.
    """
    task, target = environment.task, environment.target
    if not target.facts.os.is_emulable:
        return ""
    folder = task.scratch / "crashes"
    folder.mkdir()
    try:
        library = compile_library(task, payload("testing", "record_crash.c"), [], target)
    except WheelbenchError as error:
        task.note(f"the function that crashed is not known: {error}")
        return ""
    code = _LOADER.format(library=str(library), folder=bytes(folder))
    (environment.site_packages / "_wheelbench_crash.pth").write_text(f"import os; exec({code!a})\n")
    task.write("The tests run again, to find the function that crashes.")
    with contextlib.suppress(StepError):
        tests()
    # A test may crash a subprocess on purpose, and the run's own crash comes last.
    for record in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime_ns):
        if frames := list(_frames(record, environment, symbols)):
            names = demangled(function for function, _ in frames)
            shown = [f"{names.get(function, function)} ({file})" for function, file in frames]
            task.write("\n  ".join(["The native stack, the innermost function first:", *shown]))
            return f" in {', called from '.join(shown[: 1 + _CALLERS_SHOWN])}"
    task.note("the function that crashed is not known: a second run met no crash in a wheel's code")
    return ""


def _frames(
    record: Path, environment: Environment, symbols: Sequence[Path]
) -> Iterator[tuple[str, str]]:
    """Yield each function and its file, leaving out Python's own and the system's."""
    text, _, last = record.read_text(errors="surrogateescape").rpartition("\n")
    memory, site = MemoryMap(text), environment.site_packages.resolve()
    files: dict[Path, NativeFile] = {}
    for address in dict.fromkeys(int(word, 16) for word in last.split()):
        name, offset = memory.locate(address) or ("", 0)
        if (path := Path(name)).is_relative_to(site):
            if path not in files:
                files[path] = NativeFile(path, symbols, environment.target.facts)
            place = files[path].address_of(offset)
            files[path].look_up_inlined([place])
            function = files[path].function_at(place)
            for each in *files[path].inlined_at(place), function.name if function else hex(place):
                yield each, path.relative_to(site).as_posix()
