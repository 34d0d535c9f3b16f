import zipfile

import pytest

from samples import commit, git, needs_git, write
from wheelbench import Project

MESON_PROJECT = {
    "pyproject.toml": """
[build-system]
requires = ["meson-python"]
build-backend = "mesonpy"

[project]
name = "demo"
version = "1.0"
""",
    "meson.build": """
project('demo')
import('python').find_installation().install_sources('demo.py')
""",
    "demo.py": "committed",
}


@needs_git
@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize("in_repository", [False, True])
def test_meson_builds_the_files_as_they_are_now(tmp_path, in_repository):
    folder = write(tmp_path / "demo", MESON_PROJECT)
    if in_repository:
        commit(tmp_path)
    write(folder, {"demo.py": "edited"})
    [built] = Project(folder).build().outcomes
    assert built.status == "passed", built.log_tail
    with zipfile.ZipFile(folder / ".wheelbench/wheels" / built.wheel) as wheel:
        assert wheel.read("demo.py") == b"edited"
    if in_repository:
        assert git(tmp_path, "status", "--porcelain") == " M demo/demo.py\n"
