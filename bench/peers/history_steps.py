"""How well each tool finds a step in synthetic histories. It needs asv and apache-otava.

A series has 100 points with 3% log-normal noise. Any step is at point 60, and counts as found if
it is placed within 3 points. An outlier is 35% high. Every tool has its default settings.
"""

import argparse
import math
import random
from collections.abc import Callable

from asv import step_detect
from otava.series import Metric, Series
from standings import announce

from wheelbench.history.shifts import shifts_in_noise

POINTS, STEP_AT = 100, 60
CASES = {
    "no step: false alarms": (1.0, 0.0),
    "no step, 5% outliers: false alarms": (1.0, 0.05),
    "3% step: found": (1.03, 0.0),
    "6% step: found": (1.06, 0.0),
    "6% step, 5% outliers: found": (1.06, 0.05),
}


def with_otava(values: list[float]) -> list[int]:
    series = Series(
        "work", None, list(range(POINTS)), {"time": Metric(-1, 1)}, {"time": values}, {}
    )
    return [point.index for point in series.analyze().change_points["time"]]


TOOLS: dict[str, Callable[[list[float]], list[int]]] = {
    "wheelbench": lambda values: shifts_in_noise(list(map(math.log, values))),
    "apache-otava": with_otava,
    "asv": lambda values: [step[0] for step in step_detect.detect_steps(values)[1:]],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=400, help="for each row")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    chance, rows = random.Random(arguments.seed), []
    for label, (step, outliers) in CASES.items():
        hits = dict.fromkeys(TOOLS, 0)
        for _ in range(arguments.series):
            values = [
                chance.lognormvariate(0, 0.03)
                * (step if point >= STEP_AT else 1)
                * (1.35 if chance.random() < outliers else 1)
                for point in range(POINTS)
            ]
            for name, find in TOOLS.items():
                hits[name] += any(step == 1 or abs(at - STEP_AT) <= 3 for at in find(values))
        rows.append([label, *map(str, hits.values())])
    method = f"Of {arguments.series} series in each row."
    announce("history-steps", "Steps in a history", method, ["Series", *TOOLS], rows)


if __name__ == "__main__":
    main()
