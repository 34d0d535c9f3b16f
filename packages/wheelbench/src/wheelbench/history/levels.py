"""Put a history's times on one scale, by way of the reference wheels that ran beside them."""

import dataclasses
import statistics
from collections import defaultdict
from collections.abc import Sequence

from wheelbench.history.run import BenchRun
from wheelbench.results import Measurement, Pairing
from wheelbench.results.metrics import BYTES, SECONDS


def levelled(runs: Sequence[BenchRun]) -> list[BenchRun]:
    """Give each paired time the value that its ratio has on the first reference's scale.

    Its pairing then names that first reference. Each peak of memory becomes a measurement too.
    """
    paired = [[_with_own_pairing(run, each) for each in run.measurements] for run in runs]
    scales: dict[tuple[str, ...], _Scale] = defaultdict(_Scale)
    for run, measurements in zip(runs, paired, strict=True):
        for each in measurements:
            scales[_key(run, each)].add(run, each)
    result = []
    for run, measurements in zip(runs, paired, strict=True):
        times = [scales[_key(run, each)].place(each) for each in measurements]
        peaks = [_peak(each) for each in measurements if each.peak_bytes is not None]
        result.append(dataclasses.replace(run, measurements=(*times, *peaks)))
    return result


class _Scale:
    """The reference wheels of one workload on one kind of machine."""

    def __init__(self) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)
        # By a reference, its own pairing with the one before it.
        self._links: dict[str, Pairing] = {}

    def add(self, run: BenchRun, measurement: Measurement) -> None:
        if pairing := measurement.pairing:
            self._seconds[pairing.reference].append(pairing.seconds)
            if run.new_reference not in ("", pairing.reference):
                self._links.setdefault(run.new_reference, pairing)

    def place(self, measurement: Measurement) -> Measurement:
        if not (pairing := measurement.pairing):
            return measurement
        name, ratio, passed = pairing.reference, pairing.ratio, {pairing.reference}
        while name in self._links and self._links[name].reference not in passed:
            name, ratio = self._links[name].reference, ratio * self._links[name].ratio
            passed.add(name)
        seconds = statistics.median(self._seconds[name])
        pairing = Pairing(name, ratio, pairing.error, seconds)
        return dataclasses.replace(measurement, median=seconds * ratio, pairing=pairing)


def _with_own_pairing(run: BenchRun, measurement: Measurement) -> Measurement:
    """A wheel that becomes the reference is as fast as itself."""
    if run.new_reference and not measurement.pairing and measurement.metric == SECONDS.name:
        pairing = Pairing(run.new_reference, 1, 0, measurement.median)
        return dataclasses.replace(measurement, pairing=pairing)
    return measurement


def _key(run: BenchRun, each: Measurement) -> tuple[str, ...]:
    return run.package, run.target, run.hardware.name, each.name, each.version


def _peak(each: Measurement) -> Measurement:
    peak = float(each.peak_bytes or 0)
    return Measurement(each.name, peak, peak, 0, 1, metric=BYTES.name, version=each.version)
