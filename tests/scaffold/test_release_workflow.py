"""Rehearse a first tag, and a later one that raises the version of one package."""

import json
import shutil

from forge import Draft
from rehearsal import Rehearsal
from samples import commit, edit, monorepo, needs_git, needs_sh, package, write
from wheelbench import init_project
from wheelbench.target import host_target

pytestmark = [needs_git, needs_sh]


def released_by_tag(root, folder):
    rehearsal = Rehearsal(root, folder, tag=True)
    for entry in rehearsal.plan():
        assert rehearsal.job("wheels", entry).code == 0
    assert rehearsal.job("report").code == 0
    return rehearsal.job("verify", kind="release"), rehearsal.artifacts


def test_a_later_tag_leaves_released_packages_alone(tmp_path, own_cache, index):
    root, table = monorepo(tmp_path / "root"), f'[tool.cibuildwheel]\nbuild = "{host_target()}"'
    package(root / "packages/core", "core", toml=table)
    package(root / "packages/app", "app", needs=["core"], toml=table)
    init_project(root, "git+https://example.invalid/wheelbench.git", build=False)
    commit(root)
    first, artifacts = released_by_tag(root, tmp_path / "first")
    assert json.loads(first.outputs["packages"]) == ["core", "app"], first.log
    assert len(list(artifacts.glob("dist/core/core-1.0*"))) == 2

    shutil.copytree(artifacts / "release-records", root / "manifests/releases")
    # As after a new release of its backend, core's wheel now has other bytes.
    write(root, {"packages/core/hook.py": "files['core/made_by.txt'] = b'a later backend'"})
    edit(root / "packages/app/pyproject.toml", '"1.0"', '"1.1"')
    commit(root)
    later, artifacts = released_by_tag(root, tmp_path / "later")
    assert json.loads(later.outputs["packages"]) == ["app"], later.log
    assert [path.name for path in artifacts.glob("dist/*")] == ["app"]


def test_a_version_on_the_index_is_released_even_if_only_its_build_names_it(tmp_path, cli, index):
    edit(package(tmp_path / "demo") / "pyproject.toml", 'version = "1.0"', 'dynamic = ["version"]')
    Draft().write(index.folder)
    Draft(files={"demo/other.py": ""}).write(tmp_path / "built")
    arguments = "manifest", "release", "demo", "--unreleased", "--wheels", "built", "--dist", "dist"
    assert "demo 1.0 is on the index" in cli(*arguments, expect=2).stderr
    assert not (tmp_path / "dist").exists()
