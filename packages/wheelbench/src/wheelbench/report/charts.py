"""Lay out a series as a chart, in percent of its box so that it fits any screen."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from wheelbench.history.run import BenchRun
from wheelbench.history.series import Point, Series, all_series
from wheelbench.report import tables
from wheelbench.results import Measurement
from wheelbench.results.metrics import metric_named

# More commits than these would not be told apart on a phone, and the dashboard has them all.
_POINTS = 120


@dataclass(frozen=True)
class Dot:
    """One commit. `y` counts from the top."""

    x: float
    y: float
    tip: str


@dataclass(frozen=True)
class Mark:
    """A step, drawn between two commits."""

    x: float
    text: str
    is_worse: bool


@dataclass(frozen=True)
class Chart:
    """One series. Its axis runs from 0 to `top`."""

    title: str
    subtitle: str
    direction: str
    top: str
    latest: str
    first_commit: str
    last_commit: str
    dots: list[Dot]
    marks: list[Mark]


def charts_of(history: Sequence[BenchRun]) -> list[Chart]:
    """Return a chart for each series of today's workloads that has two commits or more."""
    return [
        _chart(dataclasses.replace(series, points=series.points[-_POINTS:]))
        for series in all_series(history)
        if series.is_current and len(series.points) > 1 and all(p.value > 0 for p in series.points)
    ]


def _chart(series: Series) -> Chart:
    points, is_rate = series.points, series.latest.rate is not None

    def height(point: Point) -> float:
        return 1 / point.value if is_rate else point.value

    def text(point: Point) -> str:
        return tables.rate_or_median(dataclasses.replace(series.latest, median=point.value))

    def across(position: float) -> float:
        return round(2 + 96 * position / (len(points) - 1), 2)

    highest = max(points, key=height)
    dots = [
        Dot(
            across(index),
            round(100 - 92 * height(point) / height(highest), 2),
            f"{point.commit} {point.commit.subject}: {text(point)}",
        )
        for index, point in enumerate(points)
    ]
    marks = []
    for change in series.shifts:
        commit, ratio = points[change.index].commit, 1 / change.ratio if is_rate else change.ratio
        words = f"{ratio - 1:+.0%}, {'worse' if change.is_worse else 'better'}, at {commit}"
        marks.append(Mark(across(change.index - 0.5), f"{words} {commit.subject}", change.is_worse))
    is_memory = metric_named(series.latest.metric).kind == "memory"
    return Chart(
        title=f"{series.package}: {series.latest.name}{', memory' * is_memory}",
        subtitle=f"{tables.machine(series.hardware)}; {series.variant}",
        direction=_direction(series.latest, is_rate),
        top=text(highest),
        latest=text(points[-1]),
        first_commit=str(points[0].commit),
        last_commit=str(points[-1].commit),
        dots=dots,
        marks=marks,
    )


def _direction(measurement: Measurement, is_rate: bool) -> str:
    metric = metric_named(measurement.metric)
    if metric.kind == "value":
        return "it is not known which way is better"
    return "higher is better" if is_rate or metric.more_is_better else "lower is better"
