"""Compare wheels and RECORDs that were made anywhere."""

from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.manifest.difference import Difference, compare
from wheelbench.wheel import UnreadableError, read_record, read_wheel


def diff_wheels(old: Path | str, new: Path | str) -> Difference:
    """Return what changed from `old` to `new`. Each is a wheel or a RECORD."""
    paths = [Path(old), Path(new)]
    try:
        records = {path: read_record(path) for path in paths if path.suffix.lower() != ".whl"}
        # A wheel is also hashed with whichever algorithm the RECORD uses.
        against = next(iter(records.values()), None)
        sides = [records[path] if path in records else read_wheel(path, against) for path in paths]
    except UnreadableError as error:
        raise UsageError(f"{error}. Name a wheel, under its own file name, or a RECORD.") from error
    return compare(paths[0], sides[0], paths[1], sides[1])
