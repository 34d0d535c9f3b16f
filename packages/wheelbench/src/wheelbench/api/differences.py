"""Compare wheels, releases and RECORDs that were made anywhere."""

from collections.abc import Sequence
from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.index.releases import Released, Releases, is_pin
from wheelbench.manifest.difference import Difference, combine, compare
from wheelbench.manifest.pairing import pair_wheels
from wheelbench.results.wording import some
from wheelbench.target import host_target
from wheelbench.wheel import UnreadableError, read_record, read_wheel


def diff_wheels(old: Path | str, new: Path | str, *, targets: Sequence[str] = ()) -> Difference:
    """Return what changed from `old` to `new`.

    Each is a wheel, a RECORD, a folder of wheels, or NAME==VERSION on the index. `targets` are
    globs of the wheels whose files are compared. The default is all, or between two releases on
    the index only this machine's.
    """
    sides = str(old), str(new)
    if not any(is_pin(side) or Path(side).is_dir() for side in sides):
        return _compare_files(Path(old), Path(new))
    with Releases() as releases:
        if records := [side for side in sides if _is_record(side)]:
            [other] = (side for side in sides if side not in records)
            wheel = _only(_selected(_newest(releases.named(other)), targets), other)
            paths = (Path(each) if each in records else releases.path_of(wheel) for each in sides)
            return combine(Path(old), Path(new), [_compare_files(*paths)])
        before, after = (_newest(releases.named(side)) for side in sides)
        pairs = _pairs(before, after, from_old=Path(old).is_file())
        chosen = _selected([wheel for _, wheel in pairs], targets)
        if not targets and all(map(is_pin, sides)):
            chosen = [next(filter(_is_for_host, chosen), chosen[0])]
        parts = [
            _compare_files(releases.path_of(one), releases.path_of(other))
            for one, other in pairs
            if other in chosen
        ]
    # One wheel beside a whole release stands only for its own platform.
    if any(Path(side).is_file() for side in sides):
        return combine(Path(old), Path(new), parts)
    names = [each.name for each in before], [each.name for each in after]
    return combine(Path(old), Path(new), parts, names)


def _compare_files(old: Path, new: Path) -> Difference:
    try:
        records = {path: read_record(path) for path in (old, new) if path.suffix.lower() != ".whl"}
        # A wheel is also hashed with whichever algorithm the RECORD uses.
        against = next(iter(records.values()), None)
        sides = [records[p] if p in records else read_wheel(p, against) for p in (old, new)]
    except UnreadableError as error:
        kinds = "a wheel, under its own file name, a RECORD, a folder or NAME==VERSION"
        raise UsageError(f"{error}. Name {kinds}.") from error
    return compare(old, sides[0], new, sides[1])


def _is_record(side: str) -> bool:
    return Path(side).is_file() and not side.lower().endswith(".whl")


def _newest(wheels: Sequence[Released]) -> list[Released]:
    """Keep each package's highest version: a folder may hold earlier builds too."""
    ordered = sorted(wheels, key=lambda each: each.name.version)
    highest = {each.name.package: each.name.version for each in ordered}
    return [each for each in wheels if each.name.version == highest[each.name.package]]


def _pairs(
    old: Sequence[Released], new: Sequence[Released], *, from_old: bool
) -> list[tuple[Released, Released]]:
    """Give each new wheel its counterpart in the same package, or `from_old` each old one.

    Two packages that are each alone may differ in their names.
    """
    packages = [sorted({each.name.package for each in side}) for side in (old, new)]
    are_single = all(len(names) == 1 for names in packages)
    pairs: list[tuple[Released, Released]] = []
    for package in packages[1]:
        before = {each.name: each for each in old if are_single or each.name.package == package}
        after = {each.name: each for each in new if each.name.package == package}
        if from_old:
            found = pair_wheels(list(after), list(before)).items()
            pairs += ((before[name], after[other]) for name, other in found)
        else:
            found = pair_wheels(list(before), list(after)).items()
            pairs += ((before[other], after[name]) for name, other in found)
    if not pairs:
        raise UsageError(f"One side has {some(packages[0])}, and the other {some(packages[1])}.")
    return pairs


def _selected(wheels: Sequence[Released], targets: Sequence[str]) -> list[Released]:
    if not targets:
        return list(wheels)
    from wheelbench.pipeline.planning import words
    from wheelbench.workspace.cibw import known_targets, matches
    from wheelbench.workspace.plan import HOST

    patterns = [str(host_target()) if each == HOST else each for each in words(targets, "--target")]

    def is_wanted(identifier: object) -> bool:
        return any(matches(pattern, str(identifier)) for pattern in patterns)

    wanted = list(filter(is_wanted, known_targets()))
    chosen = [
        wheel
        for wheel in wheels
        if is_wanted(wheel.name.target) or any(each.accepts(wheel.name.text) for each in wanted)
    ]
    if not chosen:
        choices = some({each.name.target for each in wheels})
        raise UsageError(f"--target selects no wheel that both sides have. Choose from: {choices}.")
    return chosen


def _is_for_host(wheel: Released) -> bool:
    return host_target().accepts(wheel.name.text)


def _only(wheels: Sequence[Released], side: str) -> Released:
    if len(wheels) > 1:
        raise UsageError(f"A RECORD is of one wheel, and {side} has more. Choose with --target.")
    return wheels[0]
