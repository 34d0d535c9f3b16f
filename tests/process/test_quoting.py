import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import needs_sh
from wheelbench.process import fill

PATHS = st.text(st.sampled_from("a é'\"$`\\;&|(){}*#!\n"), min_size=1, max_size=12)


@needs_sh
@pytest.mark.parametrize("word", ["{project}/x", '"{project}/x"', "'{project}/x'", '"{project}"/x'])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(path=PATHS)
def test_a_path_reaches_the_command_unchanged(word, path):
    command = fill(f"""printf %s "it's" \\" {word}""", {"project": path})
    printed = subprocess.run(command, shell=True, capture_output=True, check=True).stdout
    assert os.fsdecode(printed) == f"it's\"{path}/x"


def test_other_braces_and_escaped_placeholders_stay():
    assert fill("${HOME} {other} #{project}", {"project": "p"}) == "${HOME} {other} {project}"


def test_cmd_gets_double_quotes_only_where_they_are_missing():
    values = {"project": r"C:\My Files", "wheel": r"C:\a.whl"}
    filled = fill(r'run {project}\tests "{project}\a" {wheel}', values, windows=True)
    assert fill("copy {wheel}", {"wheel": "a-1+b.whl"}, windows=True) == 'copy "a-1+b.whl"'
    assert filled == r'run "C:\My Files"\tests "C:\My Files\a" C:\a.whl'
