"""Choose the lines of a failed command's output that show its cause."""

import re
from collections.abc import Sequence

MOST_LINES = 25
_CAUSE_LINES = 16
_WIDTH = 400
_CRASH = re.compile(r"(?:Fatal Python error|Windows fatal exception): ")
_OWN_FRAME = re.compile(r'File ".*(?:[/\\](?:_pytest|pluggy|pytest)[/\\]|<frozen |run_pytest)')
_PYTEST_SECTION = re.compile(r"=+ (?:FAILURES|ERRORS) =+$")
_PYTEST_TEST = re.compile(r"_+ .*[^_ ].* _+$")
_PYTEST_LISTED = re.compile(r"(?:FAILED|ERROR) \S")
_PYTEST_PLACE = re.compile(r"\S+:\d+:(?: \w+| in \S+| ?)$")
_UNITTEST = re.compile(r"(?:FAIL|ERROR): \S+ \(")
_COMPILER = re.compile(
    r"\S:\d+(?::\d+)?: (?:fatal )?error\b"  # GCC and Clang
    r"|\(\d+(?:,\d+)?\) ?: (?:fatal )?error\b|error LNK\d+"  # Visual C++
    r"|^error\[E\d+\]|^Error compiling Cython file"
    r"|undefined reference to|multiple definition of|cannot find -l|^Undefined symbols for"
    r"|\b(?:ld(?:64)?(?:\.lld)?|lld-link): (?:error|library .* not found)"
    r"|^\S*(?:cc|\+\+|clang|cc1\w*): (?:fatal )?error: (?!linker command)"
)
_RUST_PLACE = re.compile(r"\s*--> \S+\.rs:\d+")
# Errors before the last of these belong to a probe, or to a file that did not stop the build.
_NEW_COMPILATION = re.compile(
    r"building '.*' (?:extension|library)|(?:^|\s)-c \S+.* -o \S|^FAILED: "
)
_CONTEXT = re.compile(r"In (?:function|member function|file included|instantiation)|in function `")
_CONFIGURATION = re.compile(r"^CMake Error|meson\.build:\d+:\d+: ERROR")
_RESOLVER = re.compile(r"No solution found|^ERROR: (?:Cannot install|Could not find a version)")
_NOISE = re.compile(r"Traceback \(most recent|ninja: |\[\d+/\d+\] |\*\*\* CMake|\$ ")


def excerpt(output: str) -> str:
    """Return the lines of the cause and the last line, or else the end of the output."""
    lines = [line.rstrip() for line in output.rstrip().splitlines()]
    finders = _crash, _failed_test, _failed_unittest, _compiler_error, _other_error
    chosen = next(filter(None, (find(lines) for find in finders)), None)
    if chosen is None:
        return "\n".join(map(_shortened, lines[-MOST_LINES:]))
    shown: list[str] = []
    previous = chosen[0] - 1
    for number in sorted({*chosen, len(lines) - 1}):
        shown += ["..."] * (number > previous + 1) + [_shortened(lines[number])]
        previous = number
    return "\n".join(shown[: MOST_LINES - 1] + shown[MOST_LINES - 1 :][-1:])


def _shortened(line: str) -> str:
    return line if len(line) <= _WIDTH else f"{line[: _WIDTH - 100]} ... {line[-95:]}"


def _matching(pattern: re.Pattern[str], lines: Sequence[str], start: int = 0) -> list[int]:
    return [n for n in range(start, len(lines)) if pattern.search(lines[n].lstrip()[:1000])]


def _starting(pattern: re.Pattern[str], lines: Sequence[str], start: int = 0) -> list[int]:
    return [n for n in range(start, len(lines)) if pattern.match(lines[n][:1000])]


def _block(lines: Sequence[str], start: int, end: re.Pattern[str] = _NOISE) -> list[int]:
    stop = min(start + _CAUSE_LINES, len(lines))
    stop = next((n for n in range(start + 1, stop) if end.match(lines[n].lstrip())), stop)
    while not lines[stop - 1]:
        stop -= 1
    return list(range(start, stop))


def _crash(lines: Sequence[str]) -> list[int]:
    """A run that lives to list its failures has only captured the crash of a subprocess."""
    starts = _matching(_CRASH, lines)
    if not starts or _starting(_PYTEST_SECTION, lines):
        return []
    block = _block(lines, starts[-1], re.compile(r"Extension modules|Current thread's C"))
    return [n for n in block if lines[n] and not _OWN_FRAME.search(lines[n])]


def _failed_test(lines: Sequence[str]) -> list[int]:
    """Show the first failure's name, statement and message, and list the first few others."""
    sections = _starting(_PYTEST_SECTION, lines)
    tests = _starting(_PYTEST_TEST, lines, sections[0]) if sections else []
    if not tests:
        return []
    inside = range(tests[0] + 1, tests[1] if tests[1:] else len(lines))
    errors = [n for n in inside if lines[n].startswith("E ")]
    if not errors:
        return _block(lines, tests[0], re.compile("=+ "))
    # With --tb=short the statement has no mark, and its place comes before it.
    marked = [n for n in inside if n < errors[0] and lines[n].startswith(">")]
    before = [n for n in inside if n < errors[0] and lines[n].strip(" ^~")]
    statement = [*marked[:1], *marked[-1:]] or before[-2:]
    places = [n for n in inside if n > errors[0] and _PYTEST_PLACE.match(lines[n][:1000])]
    listed = _starting(_PYTEST_LISTED, lines, tests[-1])
    return [tests[0], *statement, *errors[:8], *places[:1], *listed[:4]]


def _failed_unittest(lines: Sequence[str]) -> list[int]:
    starts = _starting(_UNITTEST, lines)
    if not starts:
        return []
    rules = _starting(re.compile(r"[-=]{70}$"), lines, starts[0] + 2)
    body = [n for n in range(starts[0] + 2, rules[0] if rules else len(lines)) if lines[n]]
    return [starts[0], *body[-_CAUSE_LINES:]]


def _compiler_error(lines: Sequence[str]) -> list[int]:
    """Return the first error of the last compilation that had one, with what leads up to it."""
    rust = [n - 1 for n in _starting(_RUST_PLACE, lines, 1) if lines[n - 1].lstrip()[:5] == "error"]
    errors = sorted({*_matching(_COMPILER, lines), *rust})
    if not errors or max(_matching(_CONFIGURATION, lines), default=-1) > errors[-1]:
        return []
    since = max((n for n in _matching(_NEW_COMPILATION, lines) if n < errors[-1]), default=-1)
    first = next(n for n in errors if n > since)
    has_context = first > 0 and _CONTEXT.search(lines[first - 1])
    return [first - 1] * bool(has_context) + _block(lines, first)


def _other_error(lines: Sequence[str]) -> list[int]:
    if starts := _matching(_CONFIGURATION, lines):
        return _block(lines, starts[0])
    starts = _matching(_RESOLVER, lines)
    return _block(lines, starts[-1]) if starts else []
