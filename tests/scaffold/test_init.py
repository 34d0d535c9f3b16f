import codecs
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from samples import commit, git, needs_git, package, write
from wheelbench import Project, UsageError, init_project
from wheelbench.scaffold import workflow

SOURCE = "git+https://example.invalid/wheelbench.git@v1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def source_in(folder):
    text = (folder / ".github/workflows/wheelbench.yml").read_text(encoding="utf-8")
    return yaml.safe_load(text)["env"]["WHEELBENCH_SOURCE"]


def test_init_only_adds_and_a_second_one_changes_nothing(tmp_path, cli):
    file = package(tmp_path) / "pyproject.toml"
    before = codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n") + b"# no line end"
    file.write_bytes(before)
    cli("init", "--source", SOURCE, expect=0)
    assert file.read_bytes().startswith(before + b"\r\n\r\n[tool.wheelbench]\r\n")
    assert source_in(tmp_path) == SOURCE
    assert "demo/__init__.py" in (tmp_path / "manifests/demo.toml").read_text()
    first = contents(tmp_path)
    again = json.loads(cli("init", "--source", "other", "--format", "json", expect=0).stdout)
    assert {each["action"] for each in again["files"]} == {"kept"}
    assert contents(tmp_path) == first


def test_projects_placed_side_by_side_become_a_monorepo(tmp_path, own_cache):
    package(tmp_path / "b-1.0", "b", needs=["a"])
    package(tmp_path / "libs/ä", "a")
    init_project(tmp_path, SOURCE, build=False)
    assert [job.package.name for job in Project(tmp_path).plan()] == ["a", "b"]


def test_a_source_stays_text(tmp_path):
    awkward = 'https://example.invalid/a "b" #c: $(d) é.whl'
    init_project(package(tmp_path), awkward, build=False)
    assert source_in(tmp_path) == awkward


@pytest.mark.parametrize("source", ["${{ secrets.TOKEN }}", "a\nb: c", "", "--index-url=x"])
def test_a_source_that_would_not_stay_text_is_refused_before_any_write(tmp_path, source):
    before = contents(package(tmp_path))
    with pytest.raises(UsageError, match="--source"):
        init_project(tmp_path, source)
    assert contents(tmp_path) == before


def test_a_first_build_that_fails_leaves_an_empty_manifest_and_says_why(tmp_path, own_cache):
    files = init_project(package(tmp_path, files={"hook.py": "1 / 0"}), SOURCE)
    assert "the first build failed" in files[1].note
    assert "files =" not in files[1].path.read_text()
    assert [each.action for each in files[2:]] == ["created"] * 5


@needs_git
def test_projects_in_subfolders_get_workflows_of_their_own_at_the_root(tmp_path):
    folders = ["python", "libs/the \u00e4: #b".replace(":", "")]
    for folder in folders:
        package(tmp_path / folder)
    commit(tmp_path)
    names = set()
    for folder in folders:
        for file in init_project(tmp_path / folder, SOURCE, build=False)[2:]:
            assert (file.action, file.path.parent) == ("created", tmp_path / ".github/workflows")
            written = yaml.safe_load(file.path.read_text(encoding="utf-8"))
            assert written["defaults"]["run"]["working-directory"] == folder
            names.add(written["name"])
    assert len(names) == 10


def installed_from(monkeypatch, origin):
    distribution = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr(workflow, "metadata", SimpleNamespace(distribution=lambda _: distribution))


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (
            {"url": "https://me:secret@example.invalid/w.git", "vcs_info": {"commit_id": "abc"}},
            "git+https://example.invalid/w.git@abc",
        ),
        (
            {"url": "https://example.invalid/w.whl", "archive_info": {}},
            "https://example.invalid/w.whl",
        ),
    ],
)
def test_the_default_source_is_where_this_copy_came_from(monkeypatch, origin, source):
    installed_from(monkeypatch, origin)
    assert f'WHEELBENCH_SOURCE: "{source}"' in workflow.Workflows(Path()).text(
        "wheels", workflow.own_source()
    )


@needs_git
def test_a_copy_from_a_clone_names_the_clones_origin(tmp_path, monkeypatch):
    commit(write(tmp_path, {"file": ""}))
    git(tmp_path, "remote", "add", "origin", "git@example.invalid:team/w.git")
    installed_from(monkeypatch, {"url": tmp_path.as_uri(), "dir_info": {}})
    head = git(tmp_path, "rev-parse", "HEAD").strip()
    assert workflow.own_source() == f"git+https://example.invalid/team/w.git@{head}"


def test_a_copy_of_unknown_origin_asks_for_a_source(tmp_path, monkeypatch):
    installed_from(monkeypatch, None)
    with pytest.raises(UsageError, match="--source URL"):
        init_project(package(tmp_path))
