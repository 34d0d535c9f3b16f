"""Plant a slowdown of 10 to 30% in each of 20 functions, and see which cause comes first.

The functions were chosen before any was tried. It needs Linux and a C compiler.
"""

import functools
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from gate_projects import build, compare, module_for, with_loop
from standings import announce

import wheelbench

# By workload, each file with one of its functions. Only ujson_loads and ujson_dumps are not static.
PLANTS = {
    "ujson.loads": "decode.c: decode_string decode_numeric decode_any ujson_loads",
    "ujson.dumps": "encode.c: Buffer_EscapeStringValidated Dict_iterNext ujson_dumps",
    "markupsafe": "_speedups.c: escape_unicode",
    "simplejson.loads": "_speedups.c: scanstring_unicode",
    "simplejson.dumps": "_speedups.c: encoder_listencode_obj",
    "tomlkit": "parser.py: Parser._parse_value Parser._parse_key Parser._parse_item Parser.parse",
    "idna": "core.py: check_label alabel check_bidi check_nfc",
    "sqlparse": "lexer.py: Lexer.is_keyword tokenize",
}
AIM = 0.19
TIMING = """
import timeit
once = min(timeit.repeat(work, number=1, repeat=3))
print(min(timeit.repeat(work, number=1, repeat=int(0.1 / once) + 3)))
"""


def seconds_of(workload: str, wheel: Path, **variables: str) -> float:
    site = wheel.with_suffix("")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    command = [sys.executable, "-S", "-c", module_for(workload) + TIMING]
    return float(subprocess.run(command, cwd=site, env=variables, capture_output=True).stdout)


def adjustable(text: str, file: str, functions: list[str]) -> str:
    """Give each function a loop whose length is in the variable of its name."""
    for name in functions:
        in_c = f'({{ static long n = -1; if (n < 0) n = atol(getenv("{name}") ?: "0"); n; }})'
        in_python = f"int(__import__('os').environ.get('{name}', 0))"
        text = with_loop(text, file, name, in_c if file.endswith(".c") else in_python)
    return text


def turns_for(workload: str, trial: Path, function: str, added: float) -> int:
    """Return the length of the loop that adds so many seconds."""
    plain, turns = seconds_of(workload, trial), 30
    while (longer := seconds_of(workload, trial, **{function: str(turns)}) - plain) < 3 * added:
        turns *= 10 if longer > added / 4 else 100
    for _ in range(3):  # A short loop overlaps with the work around it, and so costs less.
        turns = max(1, round(turns * min(added / max(longer, 1e-9), 3)))
        longer = seconds_of(workload, trial, **{function: str(turns)}) - plain
    return turns


def plants_in(workload: str) -> tuple[str, list[str]]:
    file, _, names = PLANTS[workload].partition(": ")
    return file, names.split()


def planted(workload: str, function: str, turns: int, base: Path) -> wheelbench.Comparison:
    """Compare with a loop of this length, and correct it until the slowdown is in range."""
    file = plants_in(workload)[0]
    for attempt in range(4):
        edit = functools.partial(with_loop, file=file, function=function, turns=str(turns))
        head = build(workload, base.parents[3] / f"{function}-{attempt}", {file: edit})
        found = compare(module_for(workload), base, head)
        if 0.1 <= (added := (found.ratio or 1) - 1) <= 0.3:
            break
        turns = max(1, round(turns * AIM / max(added, 0.02)))
    return found


def rows_for(workload: str, folder: Path) -> Iterator[list[str]]:
    file, functions = plants_in(workload)
    edit = functools.partial(adjustable, file=file, functions=functions)
    base = build(workload, folder / "base", {})
    trial = build(workload, folder / "trial", {file: edit})
    for name in functions:
        turns = turns_for(workload, trial, name, AIM * seconds_of(workload, base))
        found = planted(workload, name, turns, base)
        cause = found.causes[0].function if found.causes else found.verdict
        row = [workload, name, f"{(found.ratio or 1) - 1:+.0%}", cause]
        print(*row, file=sys.stderr)
        yield row


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for name in PLANTS for row in rows_for(name, Path(scratch, name))]
    method = f"The culprit is first in {sum(row[1] == row[3] for row in rows)} of {len(rows)}."
    headings = ["Workload", "Planted in", "Slowdown", "First cause"]
    announce("gate-causes", "Planted slowdowns", method, headings, rows)


if __name__ == "__main__":
    main()
