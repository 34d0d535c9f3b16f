from samples import commit, needs_git, write
from wheelbench.workspace.output import prepare_output
from wheelbench.workspace.sources import source_files

CLUTTER = {
    "pyproject.toml": "",
    "src/build/kept.py": "",
    "src/__pycache__/a.pyc": "",
    "src/demo.egg-info/PKG-INFO": "",
    "my env/pyvenv.cfg": "",
    "out/.wheelbench-output": "",
    "out/wheels/a.whl": "",
    "build/lib/stale.py": "",
}


def test_caches_environments_and_output_are_no_source(tmp_path):
    assert source_files(write(tmp_path, CLUTTER)) == ["pyproject.toml", "src/build/kept.py"]


@needs_git
def test_git_decides_where_it_knows_the_project(tmp_path):
    commit(write(tmp_path, {**CLUTTER, ".gitignore": "/build\n*.log\n", "gone.py": ""}))
    write(tmp_path, {"néw file.py": "", "run.log": ""})
    (tmp_path / "gone.py").unlink()
    expected = [".gitignore", "néw file.py", "pyproject.toml", "src/build/kept.py"]
    assert source_files(tmp_path) == expected


@needs_git
def test_a_project_in_an_ignored_folder_keeps_its_files(tmp_path):
    commit(write(tmp_path, {".gitignore": "tmp/\n", "tmp/p/setup.py": "", "tmp/p/a.c": ""}))
    assert source_files(tmp_path / "tmp/p") == ["a.c", "setup.py"]


def test_output_in_a_folder_of_the_users_hides_none_of_their_files(tmp_path):
    prepare_output(write(tmp_path, {"setup.py": "", "docs/index.md": ""}) / "docs")
    write(tmp_path, {"docs/wheels/a.whl": ""})
    assert source_files(tmp_path) == ["docs/index.md", "setup.py"]
