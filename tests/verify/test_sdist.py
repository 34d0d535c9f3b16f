import gzip
import random
import tarfile
import zipfile

import pytest

from forge import SOURCE, Draft
from wheelbench import UsageError, verify_wheels

FIELDS = "Metadata-Version: 2.4\nName: demo\nVersion: 1.0\nLicense-Expression: MIT\n"


def found(*paths):
    outcomes = verify_wheels(paths).outcomes
    return [(each.code, each.path) for outcome in outcomes for each in outcome.findings]


def member(name, kind=tarfile.REGTYPE, link=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, link
    return {name: info}


def test_an_sdist_in_a_folder_gets_an_outcome_of_its_own(tmp_path):
    draft = Draft(metadata=["Requires-Dist: other>=1"], files={"demo/né w.txt": ""})
    draft.write(tmp_path)
    draft.write_sdist(tmp_path, {"src/demo/core.py": SOURCE.replace(b"\n", b"\r\n")})
    (tmp_path / "notes.zip").write_text("no sdist")
    wheel, sdist = verify_wheels(tmp_path, strict=True, pypi=True).outcomes
    assert (wheel.status, sdist.status) == ("passed", "passed")
    assert (sdist.step, sdist.package, sdist.target) == ("verify", "demo", "sdist")


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"word",
        lambda _: b"",
        lambda _: gzip.compress(b"word"),
        gzip.decompress,
        lambda data: data[:-20],
        lambda data: data[:-8] + bytes(4) + data[-4:],
        lambda data: gzip.compress(gzip.decompress(data) + b"more"),
        lambda data: gzip.compress(gzip.decompress(data).replace(b"core.py", b"cord.py")),
    ],
    ids="word empty no-tar no-gzip truncated crc trailing header".split(),
)
def test_a_damaged_archive_fails(tmp_path, damage):
    sdist = Draft().write_sdist(tmp_path)
    sdist.write_bytes(damage(sdist.read_bytes()))
    assert found(tmp_path) == [("sdist-unreadable", "")]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_size_past_the_limits_is_refused_from_its_header(tmp_path, kind):
    [info] = member("demo-1.0/huge", kind).values()
    info.size = 7 << 30
    (tmp_path / "demo-1.0.tar.gz").write_bytes(gzip.compress(info.tobuf(tarfile.GNU_FORMAT)))
    [finding] = verify_wheels(tmp_path).outcomes[0].findings
    assert " over " in finding.message


@pytest.mark.parametrize(
    ("changes", "code", "path"),
    [
        ({"PKG-INFO": None}, "metadata", "PKG-INFO"),
        ({"PKG-INFO": FIELDS.replace("Version: 1.0\n", "")}, "metadata", "PKG-INFO"),
        ({"PKG-INFO": FIELDS + "Requires-Dist: a b\n"}, "metadata", "PKG-INFO"),
        ({"PKG-INFO": FIELDS + "Dynamic: Version\n"}, "metadata", "PKG-INFO"),
        ({"PKG-INFO": FIELDS.replace("1.0", "1.1")}, "name", "PKG-INFO"),
        ({"PKG-INFO": FIELDS.replace("demo", "other")}, "name", "PKG-INFO"),
        ({"PKG-INFO": FIELDS + "License-File: LICENSE\n"}, "missing-file", "LICENSE"),
        ({"pyproject.toml": None}, "layout", ""),
        ({"pyproject.toml": "[project"}, "metadata", "pyproject.toml"),
        ({"pyproject.toml": "project.version = '2'"}, "name", "pyproject.toml"),
        ({"pyproject.toml": "project.readme = 'README.md'"}, "dubious", "README.md"),
        (
            {"pyproject.toml": "project.readme = 'a'\nbuild-system.build-backend = 'mesonpy'"},
            "missing-file",
            "a",
        ),
        ({"pyproject.toml": "build-system.backend-path = ['.', 'b']"}, "missing-file", "b"),
        (member("second/file"), "layout", ""),
        (member("demo-1.0/../../x"), "unsafe", "demo-1.0/../../x"),
        (member("demo-1.0/x", tarfile.SYMTYPE, "../../x"), "unsafe", "x"),
        (member("demo-1.0/x", tarfile.SYMTYPE, "/x"), "unsafe", "x"),
        (member("demo-1.0/x", tarfile.FIFOTYPE), "unsafe", "x"),
        (member("demo-1.0/x", tarfile.SYMTYPE, "absent"), "dubious", "x"),
        (member("demo-1.0/pyproject.toml"), "dubious", "pyproject.toml"),
    ],
)
def test_each_fault_gets_its_finding(tmp_path, changes, code, path):
    assert found(Draft().write_sdist(tmp_path, changes)) == [(f"sdist-{code}", path)]


def test_old_forms_pass_but_not_for_pypi(tmp_path):
    old = "Metadata-Version: 1.1\r\nName: My.Demo\r\nVersion: 1.0-rc1\r\nHome-page: UNKNOWN\r\n"
    with zipfile.ZipFile(tmp_path / "My.Demo-1.0rc1.zip", "w") as archive:
        archive.writestr("My.Demo-1.0rc1/PKG-INFO", old)
        archive.writestr("My.Demo-1.0rc1/pyproject.toml", "project.version = '1.0'")
    assert found(tmp_path) == []
    [finding] = verify_wheels(tmp_path, pypi=True).outcomes[0].findings
    assert "my_demo-1.0rc1.tar.gz" in finding.message
    assert found(Draft().write_sdist(tmp_path, member("demo-1.0/x", tarfile.SYMTYPE, "src"))) == []


@pytest.mark.parametrize("name", ["demo-1.1.tar.gz", "other-1.0.tar.gz", "demo.tar.gz"])
def test_a_renamed_sdist_fails(tmp_path, name):
    assert ("sdist-name", "") in found(Draft().write_sdist(tmp_path).rename(tmp_path / name))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"PKG-INFO": FIELDS}, [("sdist-wheels", "PKG-INFO")]),
        ({"PKG-INFO": FIELDS + "Requires-Dist: Other >= 1\n"}, []),
        ({"PKG-INFO": FIELDS + "Dynamic: requires-dist\n"}, []),
        ({"PKG-INFO": FIELDS.replace("2.4", "2.1")}, []),
        ({"src/demo/core.py": None}, [("sdist-drift", "demo/core.py")]),
        ({"src/demo/core.py": "other"}, [("sdist-drift", "demo/core.py")]),
        ({"src/demo/core.py": None, "src/demo/core.py.in": ""}, []),
    ],
)
def test_an_sdist_agrees_with_its_wheels(tmp_path, changes, expected):
    draft = Draft(metadata=["Requires-Dist: other>=1"])
    draft.write(tmp_path / "wheels")
    draft.write_sdist(tmp_path / "sdists", changes)
    assert found(tmp_path) == expected


def test_the_package_that_maturin_writes_around_an_extension_is_no_drift(tmp_path):
    files = {"demo/__init__.py": "from .demo import *", "demo/demo.abi3.so": ""}
    Draft(files=files).write(tmp_path)
    Draft().write_sdist(tmp_path)
    assert "sdist-drift" not in str(found(tmp_path))


def test_an_sdist_of_another_version_fails_unless_the_wheels_have_their_own(tmp_path):
    Draft(version="1.1").write(tmp_path)
    Draft().write_sdist(tmp_path)
    assert found(tmp_path) == [("sdist-wheels", "")]
    Draft(version="1.1").write_sdist(tmp_path)
    assert found(tmp_path) == []


def test_against_is_for_wheels(tmp_path):
    (tmp_path / "RECORD").write_bytes(Draft().record_bytes())
    Draft().write(tmp_path)
    sdist = Draft().write_sdist(tmp_path)
    assert len(verify_wheels(tmp_path, against=tmp_path / "RECORD").outcomes) == 1
    with pytest.raises(UsageError, match="is an sdist"):
        verify_wheels(sdist, against=tmp_path / "RECORD")


def test_mutated_archives_get_an_outcome_and_never_an_exception(tmp_path):
    sdist = Draft(files={"demo/" + "é" * 80: ""}).write_sdist(tmp_path, {"pyproject.toml": "a=1"})
    tar, rng, statuses = gzip.decompress(sdist.read_bytes()), random.Random(1), set()
    for _ in range(300):
        data = bytearray(tar)
        at = rng.choice([n for n in range(0, len(tar), 512) if tar[n]])
        for _ in range(3):
            data[at + rng.randrange(160)] = rng.choice(b"\0\xff\x80/.-1237gxLS\n")
        if data[at + 257 : at + 262] == b"ustar":
            data[at + 148 : at + 156] = b" " * 8
            data[at + 148 : at + 156] = b"%06o\0 " % sum(data[at : at + 512])
        sdist.write_bytes(gzip.compress(data, 1))
        statuses.add(verify_wheels(sdist, pypi=True).status)
    assert statuses == {"passed", "failed"}
