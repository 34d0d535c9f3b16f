"""What `manifest update` changed, as tables or as JSON."""

import dataclasses
from collections.abc import Sequence

from wheelbench.manifest.drafting import Draft, Edit
from wheelbench.report.document import to_json
from wheelbench.report.tables import Table
from wheelbench.results.wording import counted

# A first draft lists every file of a wheel. The contract itself shows the rest.
_MOST_ADDED_FILES = 200


def drafts_json(drafts: Sequence[Draft]) -> str:
    """Return the edits. No step has run, so there are no outcomes."""
    entries = [dataclasses.asdict(draft) for draft in drafts]
    for entry in entries:
        del entry["text"]
    return to_json({"outcomes": [], "manifests": entries})


def draft_table(draft: Draft) -> Table:
    """One row for each edit. Those that need a decision come last, where they are seen."""
    files = [edit for edit in draft.edits if _is_new_file(edit)]
    others = [edit for edit in draft.edits if not _is_new_file(edit)]
    rows = list(map(_row, files[:_MOST_ADDED_FILES]))
    if len(files) > len(rows):
        rows.append(("added", "", "files", f"{len(files) - len(rows):,} more", ""))
    rows += map(_row, sorted(others, key=lambda edit: edit.action == "kept"))
    return Table(draft.package, ("Change", "Platform", "Key", "Value", "Details"), rows)


def draft_totals(draft: Draft) -> str:
    """Say what became of the file."""
    changes = sum(edit.action != "kept" for edit in draft.edits)
    source = counted(len(draft.wheels), "wheel")
    text = f"Wrote {draft.path} from {source}. Review it, and commit it."
    if not changes:
        text = f"{draft.path} is unchanged, after reading {source}."
    if changes < len(draft.edits):
        text += " A floor or a budget was kept that a wheel breaks, so `verify` will fail."
    return text


def _is_new_file(edit: Edit) -> bool:
    return edit.action == "added" and edit.key == "files"


def _row(edit: Edit) -> tuple[str, ...]:
    return edit.action, edit.platform or "all", edit.key, edit.value, edit.note
