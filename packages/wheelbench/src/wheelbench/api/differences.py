"""Compare wheels and RECORDs that were made anywhere."""

from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.manifest.difference import Difference, compare
from wheelbench.wheel import Record, UnreadableError, Wheel, read_record, read_wheels


def diff_wheels(old: Path | str, new: Path | str) -> Difference:
    """Return what changed from `old` to `new`. Each is a wheel or a RECORD."""
    paths = [Path(old), Path(new)]
    wheels = [path for path in paths if path.suffix.lower() == ".whl"]
    try:
        records = {path: read_record(path) for path in paths if path not in wheels}
    except UnreadableError as error:
        raise _refusal(error) from error
    sides: dict[Path, Wheel | Record] = dict(records)
    # The wheel is also hashed with whichever algorithm the RECORD uses.
    with read_wheels(wheels, against=next(iter(records.values()), None)) as readouts:
        for position, wheel in readouts:
            if isinstance(wheel, UnreadableError):
                raise _refusal(wheel) from wheel
            sides[wheels[position]] = wheel
    return compare(paths[0], sides[paths[0]], paths[1], sides[paths[1]])


def _refusal(error: UnreadableError) -> UsageError:
    return UsageError(f"{error}. Name a wheel, under its own file name, or a RECORD.")
