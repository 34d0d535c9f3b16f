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
number = timeit.Timer(work).autorange()[0] // 20 + 1
print(min(timeit.repeat(work, number=number, repeat=20)) / number)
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
    return max(1, round(turns * added / longer))


def prepare(scratch: Path, workload: str) -> list[tuple[str, str, Path, Path]]:
    """Build BASE, and a HEAD for each function."""
    file, _, names = PLANTS[workload].partition(": ")
    functions, folder = names.split(), scratch / workload
    base = build(workload, folder / "base", {})
    edit = functools.partial(adjustable, file=file, functions=functions)
    trial, seconds = build(workload, folder / "trial", {file: edit}), seconds_of(workload, base)
    cases = []
    for number, function in enumerate(functions):
        turns = turns_for(workload, trial, function, seconds * (0.15, 0.22)[number % 2])
        edit = functools.partial(with_loop, file=file, function=function, turns=str(turns))
        cases.append((workload, function, base, build(workload, folder / function, {file: edit})))
    return cases


def main() -> None:
    rows, first = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        with ThreadPoolExecutor(2) as pool:
            prepared = list(pool.map(functools.partial(prepare, Path(scratch)), PLANTS))
        for workload, function, base, head in (case for each in prepared for case in each):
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
