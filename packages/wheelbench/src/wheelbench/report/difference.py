"""A difference between two wheels, as tables or as JSON."""

import dataclasses
from collections import Counter
from typing import get_args

from wheelbench.manifest.difference import ChangeKind, Difference, FileChange
from wheelbench.manifest.names import without_version
from wheelbench.report.document import to_json
from wheelbench.report.tables import Table
from wheelbench.results.wording import one_line

# Nobody reads more in a terminal or a comment, and the JSON has them all.
_MOST_ROWS = 2000


def difference_json(difference: Difference) -> str:
    """Return the difference. No step has run, so there are no outcomes."""
    return to_json({"outcomes": [], **_content(difference)})


def _content(difference: Difference) -> dict[str, object]:
    content = {**vars(difference), "pairs": list(map(_content, difference.pairs))}
    content["files"] = [
        {"path": each.path, **vars(each), "size_change": each.size_change}
        for each in difference.files
    ]
    for name in ("tags", "dependencies", "libraries"):
        change = getattr(difference, name)
        content[name] = change and dataclasses.asdict(change)
    return content


def difference_tables(difference: Difference) -> list[Table]:
    """Return a table for each kind of thing that differs."""
    tables = []
    if pairs := difference.pairs:
        names = [(one_line(str(e.old)), one_line(str(e.new)), f"{len(e.files):,}") for e in pairs]
        tables.append(Table("Wheels", ("Old", "New", "Changes"), names, ("Changes",)))
    if files := difference.files:
        title = "Files"
        if len(files) > _MOST_ROWS:
            title += f": the first {_MOST_ROWS:,} of {len(files):,}; --format json lists all"
        headings = ("Change", "Path", "Old bytes", "New bytes", "Growth")
        tables.append(Table(title, headings, list(map(_row, files[:_MOST_ROWS])), headings[2:]))
    for title, change in [
        ("Tags", difference.tags),
        ("Dependencies", difference.dependencies),
        ("Linked libraries", difference.libraries),
    ]:
        if change and (change.added or change.removed):
            rows = [("removed", one_line(name)) for name in change.removed]
            rows += [("added", one_line(name)) for name in change.added]
            tables.append(Table(title, ("Change", "Details"), rows))
    return tables


def difference_totals(difference: Difference) -> str:
    """Count the files by their change, and their bytes."""
    pairs = difference.pairs or (difference,)
    counts = Counter(each.change for pair in pairs for each in pair.files)
    parts = [f"{counts[kind]:,} {kind}" for kind in get_args(ChangeKind) if counts[kind]]
    parts.append(f"{difference.unchanged:,} unchanged")
    old, new = difference.old_size, difference.new_size
    sizes = f"{old:,} bytes" if old == new else f"from {old:,} to {new:,} bytes ({new - old:+,})"
    return f"Files: {', '.join(parts)}; {sizes}"


def _row(change: FileChange) -> tuple[str, ...]:
    path = change.path
    if change.old_path and without_version(change.old_path) != without_version(path):
        path = f"{change.old_path} -> {path}"
    sizes = ["" if size is None else f"{size:,}" for size in (change.old_size, change.new_size)]
    growth = change.size_change
    grown = "" if growth is None else f"{growth:+,}" if growth else "0"
    return change.change, one_line(path), *sizes, grown
