"""How often the gate fails builds that differ only in code that never runs, and what it catches.

It needs Linux, a C compiler and valgrind.
"""

import argparse
import functools
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gate_projects import Edits, build, compare, module_for
from standings import announce

# By workload: the file that gets the unused code, and the number of builds.
MOVED = {
    "markupsafe": ("_speedups.c", 20),
    "ujson.loads": ("decode.c", 5),
    "ujson.dumps": ("encode.c", 5),
    "simplejson.loads": ("_speedups.c", 5),
    "simplejson.dumps": ("_speedups.c", 5),
}
# Each is put at the start of markupsafe's function, in both builds with another NUMBER.
MORE_WORK = """
    static char rounds[NUMBER];
    for (Py_ssize_t n = 0; n < (Py_ssize_t)sizeof rounds; n++) ((volatile char*)rounds)[n]++;
"""
# The same instructions walk a ring of cache lines. Only the order that it is linked in differs.
CACHE_MISSES = """
    enum { LINES = 1 << 16 };
    static struct line { struct line* next; char rest[56]; } ring[LINES], *volatile at;
    if (!at) at = link_ring(ring, LINES, NUMBER);
    struct line* line = at;
    for (int n = 0; n < 4000; n++) line = line->next;
    at = line;
"""
LINK_RING = """
__attribute__((noipa)) static void* link_ring(void* ring, long lines, long stride) {
    void** words = ring;
    for (long n = 0; n < lines; n++) words[8 * n] = words + 8 * ((n + stride) % lines);
    return ring;
}
"""


def with_unused_code(statements: int, text: str) -> str:
    body = " ".join(f"cells[{n}] += cells[{n + 3}];" for n in range(statements))
    return f"__attribute__((used)) static void unused(volatile long* cells) {{ {body} }}\n{text}"


def with_start(code: str, number: int, text: str) -> str:
    start = "escape_unicode(PyObject *self, PyObject *s)\n{"
    assert start in text
    return LINK_RING + text.replace(start, start + code.replace("NUMBER", str(number)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--cells", type=int, default=26_000, help="the added work, in bytes")
    parser.add_argument("--stride", type=int, default=5, help="of the walk that misses the cache")
    parser.add_argument("--only", metavar="KIND", help="one row, such as 'more work'")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    cases: list[tuple[str, str, Edits, Edits]] = [
        ("unused code", name, {}, {file: functools.partial(with_unused_code, statements)})
        for name, (file, builds) in MOVED.items()
        for statements in chance.sample(range(1, 150), builds)
    ]
    real = {
        "more work": (MORE_WORK, arguments.cells),
        "cache misses": (CACHE_MISSES, arguments.stride),
    }
    for kind, (code, number) in real.items():
        sides = ({"_speedups.c": functools.partial(with_start, code, each)} for each in (1, number))
        cases.append((kind, "markupsafe", *sides))
    cases = [case for case in cases if arguments.only in (None, case[0])]
    found: dict[str, list[tuple[bool, bool, float]]] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        plain = functools.cache(lambda name: pool.submit(build, name, Path(scratch, name), {}))
        builds = [
            [
                pool.submit(build, name, Path(scratch, f"{n}-{side}"), edits)
                if edits
                else plain(name)
                for side, edits in enumerate(sides)
            ]
            for n, (_, name, *sides) in enumerate(cases)
        ]
        wheels = [[each.result() for each in both] for both in builds]
        for (kind, name, *_), (base, head) in zip(cases, wheels, strict=True):
            for _ in range(3 if kind in real else 1):
                entry = compare(module_for(name), base, head)
                fails, moved = entry.verdict == "slower", "has moved" in entry.reason
                found.setdefault(kind, []).append((fails or moved, fails, entry.ratio or 1))
                print(kind, name, entry.verdict, entry.ratio, entry.reason, file=sys.stderr)
    rows = []
    for kind, runs in found.items():
        by_time, failed, ratios = zip(*runs, strict=True)
        span = f"{min(ratios):.3f} to {max(ratios):.3f}"
        rows.append([kind, str(len(runs)), span, str(sum(by_time)), str(sum(failed))])
    headings = ["HEAD has", "Runs", "Ratios", "Slower by time alone", "Fail the gate"]
    announce("gate-layout", "Code that only moved", "The default threshold.", headings, rows)


if __name__ == "__main__":
    main()
