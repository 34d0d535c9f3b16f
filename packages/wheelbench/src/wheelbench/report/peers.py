"""Comparisons with other tools, which a project's own scripts leave in `peers/*.json`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wheelbench.report.document import read_document
from wheelbench.report.tables import Table
from wheelbench.schema import restore


@dataclass(frozen=True)
class Standings:
    """One table, and how its figures were measured."""

    title: str
    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    method: str = ""

    def __post_init__(self) -> None:
        if any(len(row) != len(self.headings) for row in self.rows):
            raise ValueError("each row needs one cell for each heading.")

    @property
    def table(self) -> Table:
        """The table, in which every column but the first holds figures."""
        return Table(self.title, self.headings, self.rows, self.headings[1:])


def read_standings(folders: Iterable[Path]) -> list[Standings]:
    """Return the tables in these output folders, and in those one level below."""
    patterns = "peers/*.json", "*/peers/*.json"
    files = sorted({file for each in folders for name in patterns for file in each.glob(name)})
    return list(dict.fromkeys(restore(Standings, read_document(file), file) for file in files))
