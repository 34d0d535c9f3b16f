"""Entries leave a contract's lists, and comments stay."""

import pytest

from wheelbench.manifest.editing import Editor


@pytest.mark.parametrize("start", ["[\n  ", "[ "])
@pytest.mark.parametrize("gone", ["a", "b", "ab", "abc"])
def test_a_comment_outlives_the_entries_on_its_line(start, gone):
    editor = Editor(f"""files = {start}"a", 'b', # note\n  "c",\n]\n""")
    editor.remove(None, "files", list(gone))
    assert "# note" in editor.text()
    assert Editor(editor.text()).values() == {"files": [x for x in "abc" if x not in gone]}
