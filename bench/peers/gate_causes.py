"""Plant a slowdown of 10 to 30% in each of 20 functions, and see which cause comes first.

The functions were chosen before any was tried. It needs Linux and a C compiler.
"""

import functools
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gate_projects import build, compare, module_for, with_loop
from standings import announce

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


def prepare(scratch: Path, pool: ThreadPoolExecutor) -> list[tuple[str, str, Path, Path]]:
    """Build each BASE, and a HEAD for each function. Nothing is built while a loop is timed."""

    def base_and_trial(workload: str) -> list[Path]:
        file, functions = plants_in(workload)
        edit = functools.partial(adjustable, file=file, functions=functions)
        sides = {"base": {}, "trial": {file: edit}}
        return [build(workload, scratch / workload / name, each) for name, each in sides.items()]

    cases = []
    for workload, (base, trial) in zip(PLANTS, list(pool.map(base_and_trial, PLANTS)), strict=True):
        file, functions = plants_in(workload)
        for number, name in enumerate(functions):
            added = seconds_of(workload, base) * (0.17, 0.22)[number % 2]
            turns = str(turns_for(workload, trial, name, added))
            edits = {file: functools.partial(with_loop, file=file, function=name, turns=turns)}
            cases.append((workload, name, base, edits))
    heads = pool.map(lambda case: build(case[0], scratch / case[0] / case[1], case[3]), cases)
    return [(*case[:3], head) for case, head in zip(cases, list(heads), strict=True)]


def main() -> None:
    rows, first = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        with ThreadPoolExecutor(2) as pool:
            cases = prepare(Path(scratch), pool)
        for workload, function, base, head in cases:
            found = compare(module_for(workload), base, head)
            cause = found.causes[0].function if found.causes else found.verdict
            first += cause == function
            rows.append([workload, function, f"{(found.ratio or 1) - 1:+.0%}", cause])
            print(*rows[-1], file=sys.stderr)
    method = f"The culprit is first in {first} of {len(rows)}."
    headings = ["Workload", "Planted in", "Slowdown", "First cause"]
    announce("gate-causes", "Planted slowdowns", method, headings, rows)


if __name__ == "__main__":
    main()
