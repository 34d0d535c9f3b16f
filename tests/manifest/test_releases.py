import hashlib
import json
import zipfile

import pytest

from forge import Draft
from wheelbench.api.manifests import record_release
from wheelbench.api.wheels import verify_wheels
from wheelbench.errors import UsageError
from wheelbench.pipeline.releasing import release
from wheelbench.workspace import load_workspace


def stored(project):
    paths = (project.folder / "manifests" / "releases").rglob("*")
    return {path: path.read_bytes() for path in sorted(paths, key=str) if path.is_file()}


def repack(wheel):
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"the same files in another archive"


def codes(wheel, record, project):
    [outcome] = verify_wheels(wheel, against=record, project=project.folder).outcomes
    return [(finding.code, finding.path) for finding in outcome.findings]


def test_a_release_keeps_the_record_and_the_hash_and_can_be_repeated(project, cli):
    wheel = project.add_wheel()
    cli("manifest", "release", project.folder, expect=0)
    record, facts = files = stored(project)
    assert record == project.folder / "manifests/releases/demo/1.0" / f"{wheel.stem}.RECORD"
    assert files[record] == Draft().record_bytes()
    assert json.loads(files[facts])["sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    record.write_bytes(files[record].replace(b"\n", b"\r\n"))
    files = stored(project)
    again = cli("manifest", "release", project.folder, "--format", "json", expect=0)
    assert "already recorded" in again.one("verify")["reason"]
    assert stored(project) == files


def test_a_download_is_proved_to_be_the_release_whatever_the_contract_is_now(project):
    wheel = project.add_wheel()
    record_release(project.folder)
    record, facts = stored(project)
    project.write_contract("version = 1\nfiles = []")
    assert codes(wheel, record, project) == []
    repack(wheel)
    assert codes(wheel, record, project) == [("release-changed", "")]
    project.add_wheel(files={"demo/core.py": "changed"})
    assert ("release-changed", "demo/core.py") in codes(wheel, record, project)
    facts.write_text("[]")
    with pytest.raises(UsageError, match="damaged"):
        codes(wheel, record, project)


@pytest.mark.parametrize("change", ["files", "archive"])
def test_a_recorded_release_is_never_changed_and_stops_the_others(project, change):
    wheel = project.add_wheel("py3-none-win_amd64")
    assert record_release(project.folder).ok
    before = stored(project)
    if change == "files":
        project.add_wheel("py3-none-win_amd64", {"demo/late.txt": ""})
    else:
        repack(wheel)
    project.add_wheel("py3-none-win32")
    new, old = record_release(project.folder, wheels=project.wheels).outcomes
    assert (old.status, "new version" in old.reason) == ("failed", True)
    assert "not recorded" in new.reason
    assert stored(project) == before


@pytest.mark.parametrize(
    ("built_by", "accepted"),
    [(("local", "host"), False), (("local", "zig"), True), (("cibuildwheel", "host"), True)],
)
def test_only_the_hosts_compiler_is_refused(project, built_by, accepted):
    project.add_wheel("py3-none-macosx_11_0_arm64", built_by=built_by)
    [outcome] = record_release(project.folder).outcomes
    assert (outcome.status == "passed") == bool(stored(project)) == accepted
    assert ("host's compiler" in outcome.reason) != accepted


def test_a_breach_or_a_damaged_wheel_stops_the_release(project):
    project.add_wheel("py3-none-win32")
    other = project.add_wheel("py3-none-win_amd64")
    project.write_contract('version = 1\n[platforms.win_amd64]\nfiles = ["absent"]')
    assert not record_release(project.folder).ok
    project.contract.unlink()
    other.write_bytes(other.read_bytes()[:-30])
    assert not record_release(project.folder, wheels=project.wheels).ok
    assert stored(project) == {}


def test_two_wheels_of_one_name_must_be_the_same(project, tmp_path):
    Draft().write(tmp_path / "artifacts" / "a")
    repack(Draft().write(tmp_path / "artifacts" / "b"))
    assert not record_release(project.folder, wheels=tmp_path / "artifacts").ok
    assert stored(project) == {}


def test_a_failed_write_takes_back_what_was_written(project, monkeypatch):
    wheel = project.add_wheel()
    replace = type(wheel).replace

    def fail_on_record(path, target):
        if target.suffix == ".RECORD":
            raise OSError("the disk is full")
        return replace(path, target)

    monkeypatch.setattr(type(wheel), "replace", fail_on_record)
    with pytest.raises(OSError, match="disk is full"):
        record_release(project.folder)
    assert stored(project) == {}


def test_wheels_in_different_folders_must_agree(project, tmp_path):
    stale = Draft(tag="py2-none-any", files={"demo/core.py": "stale"})
    paths = [Draft().write(tmp_path / "a"), stale.write(tmp_path / "b")]
    outcomes = release(load_workspace(project.folder), paths, strict=False)
    assert [finding.code for finding in outcomes[1].findings] == ["folder-python-files"]
    assert stored(project) == {}


def test_what_pypi_would_refuse_is_not_recorded_unless_waived(project):
    wheel = project.add_wheel("py3-none-linux_x86_64")
    [outcome] = record_release(project.folder).outcomes
    assert [each.code for each in outcome.findings] == ["pypi-tag"]
    assert not stored(project)
    with (project.folder / "pyproject.toml").open("a") as file:
        file.write('[tool.wheelbench]\nignore = [{ code = "pypi-*", reason = "private" }]')
    sdist = Draft().write_sdist(wheel.parent, {"PKG-INFO": None})
    assert not record_release(project.folder, wheels=wheel.parent).ok
    assert not stored(project)
    Draft().write_sdist(sdist.parent)
    assert record_release(project.folder, wheels=wheel.parent).ok
    assert len(stored(project)) == 2
