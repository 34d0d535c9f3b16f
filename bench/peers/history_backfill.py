"""Backfill 15 of this repository's commits on a disturbed machine, and check the marked steps.

The other core is busy half of the time. What is real is then told by the gate, between each two
neighbours whose wheels differ. It needs Linux and two cores.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from standings import announce

import wheelbench
from wheelbench.history.series import all_series
from wheelbench.history.store import Folder, read_history

ROOT = Path(__file__).resolve().parents[2]
FIRST, COMMITS = "28f1597", 15
WORKLOADS = ["encode_ids[gpt2-prose]", "encode[gpt2-short]", "decode[gpt2-prose]"]
DISTURBANCE = """
import random, time
while True:
    end = time.monotonic() + random.uniform(2, 20)
    while time.monotonic() < end:
        bytes(30_000_000).upper()
    time.sleep(random.uniform(2, 20))
"""


def main() -> None:
    listing = ["git", "rev-list", "--first-parent", "--reverse", f"{FIRST}^..HEAD"]
    last = subprocess.check_output(listing, cwd=ROOT, text=True).split()[COMMITS - 1]
    with tempfile.TemporaryDirectory() as out:
        options = wheelbench.Options(packages=["spoke-tokenizers"], workloads=WORKLOADS, out=out)
        project = wheelbench.Project(ROOT, options)
        with subprocess.Popen([sys.executable, "-c", DISTURBANCE]) as disturbance:
            try:
                project.bench_range(f"{FIRST}^..{last}")
            finally:
                disturbance.kill()
        runs = read_history(Folder(Path(out, "results")))
        real = {}
        for old, new in itertools.pairwise(runs):
            if old.wheel_sha256 != new.wheel_sha256:
                outcome = project.compare(old.commit.hash, new.commit.hash).outcomes[-1]
                times = (each for each in outcome.comparisons if each.metric == "seconds")
                real |= {(each.name, new.commit): each for each in times if each.ratio}
    rows = []
    for series in (each for each in all_series(runs) if each.latest.metric == "seconds"):
        marks = {series.points[shift.index].commit: shift.ratio for shift in series.shifts}
        for point in series.points:
            found = real.get((series.latest.name, point.commit))
            change = (found.ratio or 1) - 1 if found else 0
            if point.commit in marks or abs(change) > 0.05:
                marked = f"{marks[point.commit] - 1:+.1%}" if point.commit in marks else "MISSED"
                by_gate = f"{change:+.1%}, {found.verdict}" if found else "the same wheel"
                rows.append([series.latest.name, str(point.commit), marked, by_gate])
    method = f"{len(runs)} commits and {len(WORKLOADS)} workloads; each mark or change over 5%."
    headings = ["Workload", "Commit", "Marked", "By the gate"]
    announce("history-backfill", "Steps in this repository's history", method, headings, rows)


if __name__ == "__main__":
    main()
