import json

import pytest

import measured
from forge import Draft
from local_index import Index
from samples import write
from wheelbench import UsageError, diff_wheels
from wheelbench.index.releases import Releases
from wheelbench.index.settings import read_settings
from wheelbench.target import host_target


def fetch(pin="demo==1.0"):
    with Releases() as releases:
        [wheel] = releases.named(pin)
        return releases.path_of(wheel).read_bytes()


@pytest.mark.parametrize(
    "variable",
    ["UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"],
)
def test_each_variable_names_the_index(no_index_settings, tmp_path, monkeypatch, variable):
    Draft().write(tmp_path / "sïmple index" / "demo")
    monkeypatch.setenv(variable, (tmp_path / "sïmple index").as_uri())
    assert fetch() == Draft().to_bytes()


def test_a_flat_folder_needs_no_index(index, tmp_path, monkeypatch):
    Draft(files={"demo/other.py": ""}).write(index.folder)
    monkeypatch.setenv("PIP_FIND_LINKS", str(Draft().write(tmp_path / "flat").parent))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert fetch() == Draft().to_bytes()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.toml", 'index-url = "URL"'),
        ("uv.toml", '\ufeff[[index]]\r\nurl = "URL"\r\ndefault = true'),
        ("pyproject.toml", '[tool.uv.pip]\nindex-url = "URL"'),
        ("pip.conf", "[global]\nindex_url = URL"),
    ],
)
def test_files_name_the_index(no_index_settings, tmp_path, monkeypatch, name, text):
    write(tmp_path, {name: text.replace("URL", "https://example.invalid/simple")})
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PIP_INDEX_URL")
    if name == "pip.conf":
        monkeypatch.setenv("PIP_CONFIG_FILE", name)
    else:
        monkeypatch.delenv("UV_NO_CONFIG")
    assert read_settings().default == "https://example.invalid/simple"
    write(tmp_path, {name: "[broken"})
    with pytest.raises(UsageError, match=name):
        read_settings()


def test_a_project_on_uvs_first_index_comes_from_no_other(index, tmp_path, monkeypatch):
    Draft().write(index.folder)
    with Index(tmp_path / "private") as private:
        Draft(version="0.9").write(private.folder)
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
        assert fetch()
        monkeypatch.setenv("UV_INDEX", private.url)
        with pytest.raises(UsageError, match="is no wheel of demo 1"):
            fetch()


def test_a_login_is_sent_and_never_shown(index, monkeypatch):
    Draft().write(index.folder)
    index.login = "me:s3cr/et"
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("://", "://me:wr0ng@"))
    with pytest.raises(UsageError, match="answers 401") as caught:
        fetch()
    assert "wr0ng" not in str(caught.value)
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"our-own={index.url}")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "s3cr/et")
    assert fetch() == Draft().to_bytes()


def test_a_faulty_index_gets_a_clear_error(index):
    wheel = Draft().write(index.folder)
    index.facts[wheel.name] = {"hashes": {"sha256": "0" * 64}}
    with pytest.raises(UsageError, match="does not have the SHA-256"):
        fetch()
    index.facts[wheel.name] = {"url": wheel.as_uri()}
    with pytest.raises(UsageError, match="is no wheel"):
        fetch()
    for index.page in "{", "[]", '{"files": [1]}', '{"files": [{"url": "a", "hashes": 1}]}':
        with pytest.raises(UsageError, match="no page of a package index"):
            fetch()


def release(folder, version, platforms, files=None):
    for platform in platforms:
        Draft(version=version, tag=f"py3-none-{platform}", files=files).write(folder)
    return folder


def test_diff_pairs_the_wheels_of_two_folders(tmp_path, cli):
    old = release(tmp_path / "old", "1.0", ["win32", "win_amd64", "win_arm64"], {"demo/a.py": ""})
    release(tmp_path / "new", "0.9", ["win_arm64"])
    new = release(tmp_path / "new", "1.1", ["win32", "win_amd64"])
    printed = json.loads(cli("diff", old, new, "--format", "json", expect=0).stdout)
    assert printed["tags"] == {"added": [], "removed": ["py3-none-win_arm64"]}
    assert [each["path"] for each in printed["files"] if each["change"] == "removed"] == [
        "demo/a.py"
    ]
    names = [(each["old"], each["new"]) for each in printed["pairs"]]
    assert names == [
        (f"demo-1.0-py3-none-{each}.whl", f"demo-1.1-py3-none-{each}.whl")
        for each in ("win32", "win_amd64")
    ]
    [pair] = diff_wheels(old / names[1][0], new).pairs
    assert pair.new.name == names[1][1]


def test_diff_of_two_releases_downloads_one_pair_unless_told(index, tmp_path):
    for version in "1.0", "1.1":
        release(index.folder, version, ["any", "android_24_x86", "android_24_x86_64"])
    [pair] = diff_wheels("demo==1.0", "demo==1.1").pairs
    assert index.downloads == [pair.old.name, pair.new.name]
    assert host_target().accepts(pair.new.name)
    assert len(diff_wheels("demo==1.0", "demo==1.1", targets=["*"]).pairs) == 3
    (tmp_path / "RECORD").write_bytes(Draft().record_bytes())
    assert diff_wheels(tmp_path / "RECORD", "demo==1.0", targets=["host"]).files == ()
    with pytest.raises(UsageError, match="Choose with --target"):
        diff_wheels(tmp_path / "RECORD", "demo==1.0")


def test_compare_takes_a_release_from_the_index(tmp_path, cli, monkeypatch):
    Draft("wheelbench-demo", files={"demo.py": measured.module(1)}).write(tmp_path / "flat")
    Draft("wheelbench-demo", "1.1", files={"demo.py": ""}).write(tmp_path / "head")
    write(tmp_path, {"test_it.py": measured.SUITE})
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "flat"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    sides = "head", "wheelbench-demo==1.0"
    ran = cli("compare", *sides, "--suite", "test_it.py", "--format", "json")
    assert ran.one("compare")["wheel"] == "wheelbench_demo-1.0-py3-none-any.whl"
    assert [each["verdict"] for each in ran.one("compare")["comparisons"]] == ["head-only"]
