"""Findings that say the same of many files read as one."""

from wheelbench.report.grouping import grouped
from wheelbench.results import Finding


def test_only_repeats_are_folded():
    repeats = [
        Finding("a", "warning", f"demo/m{n}.so", f"It exports no PyInit_m{n} in its {n}.5 kB.")
        for n in range(6)
    ]
    others = [Finding("b", "error", f"demo/m{n}.so", f"It needs libx.so.{n}.") for n in range(6)]
    first, *rest = grouped([*repeats, *others])
    assert first.message.endswith("kB. Likewise demo/m1.so, demo/m2.so, demo/m3.so and 2 more.")
    assert rest == others
    assert grouped(repeats[:3]) == repeats[:3]
