import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import samples
from forge import Draft
from wheelbench import UsageError, verify_wheels

REFUSED = Path(__file__).parents[3] / "shared" / "wheels" / "refused.py"


def codes(path, **options):
    outcomes = verify_wheels(path, pypi=True, **options).outcomes
    return [each.code for outcome in outcomes for each in outcome.findings]


@pytest.mark.skipif(not REFUSED.is_file(), reason="there is no folder shared/ beside the clone")
def test_each_acceptance_wheel_is_refused_and_the_control_is_taken(tmp_path):
    subprocess.run([sys.executable, REFUSED, tmp_path], check=True)
    found = {case.name: codes(case) for case in tmp_path.iterdir()}
    assert found.pop("control") == []
    assert len(found) == 17
    assert all(any(code.startswith("pypi-") for code in each) for each in found.values())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "Classifier: Programming Language :: Pyton",
            "nearest is 'Programming Language :: Python'",
        ),
        ("Classifier: Natural Language :: Ukranian", "Use 'Natural Language :: Ukrainian'"),
        ("Classifier: Private :: Do Not Upload", "off PyPI"),
        ("Requires-Dist: x @ https://me:secret@example.org/x.zip", "by URL, as on x"),
        ("Provides-Dist: a b", "not a dependency specifier"),
        (f"Summary: {'x' * 513}", "513 characters"),
        (f"Project-URL: {'x' * 33}, https://example.org", "1 to 32"),
        ("Project-URL: Home, example.org", "no valid http"),
        ("Home-page: ftp://example.org", "no valid http"),
        ("Maintainer-email: Me <me@localhost>", "no email address"),
        ("Colour: red", "'colour' is unknown"),
        ("Description-Content-Type: text/x-rst\n\n`open <", "line 1"),
        ("\n`open <", "line 1"),
    ],
)
def test_refused_metadata_fails_a_wheel_and_an_sdist(tmp_path, line, words):
    draft = Draft(metadata=[line])
    files = draft.write(tmp_path), draft.write_sdist(tmp_path)
    assert verify_wheels(files).ok
    for outcome in verify_wheels(files, pypi=True).outcomes:
        [finding] = outcome.findings
        assert words in finding.message
        assert "secret" not in finding.message


def test_metadata_at_the_limits_is_taken(tmp_path):
    lines = [f"Summary: {'x' * 512}", f"Project-URL: {'x' * 32}, https://example.org/a b"]
    lines += ["Author-email: Zoë <zoe@example.org>, B <b@example.org>", "Home-page: UNKNOWN"]
    lines += ["Classifier: Typing :: Stubs Only", "Description-Content-Type: text/markdown\n\n`a <"]
    assert codes(Draft(metadata=lines).write(tmp_path)) == []


@pytest.mark.parametrize(
    ("platform", "is_taken"),
    {
        "manylinux_2_17_x86_64.manylinux2014_x86_64": True,
        "manylinux_2_17_x86_64.linux_x86_64": False,
        "musllinux_1_2_riscv64": True,
        "musllinux_1_2_ppc64": False,
        "linux_armv7l": True,
        "macosx_10_9_universal2": True,
        "macosx_16_0_arm64": False,
        "ios_13_0_arm64_iphonesimulator": True,
        "freebsd_14_0_amd64": False,
    }.items(),
)
def test_platform_tags(tmp_path, platform, is_taken):
    assert ("pypi-tag" in codes(Draft(tag=f"py3-none-{platform}").write(tmp_path))) != is_taken


@pytest.mark.parametrize("change", [{"streamed": True}, {"compression": zipfile.ZIP_BZIP2}])
def test_refused_features_of_the_archive(tmp_path, change):
    draft = Draft()
    vars(draft).update(change)
    assert "pypi-archive" in codes(draft.write(tmp_path))


def test_names_versions_commands_and_sizes(tmp_path, monkeypatch):
    assert codes(Draft("Demo").write(tmp_path / "a")) == ["pypi-name"]
    assert codes(Draft(version="1.0+g1").write_sdist(tmp_path)) == ["pypi-version"]
    scripts = {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\na+b = demo.core:times_1"}
    assert codes(Draft(files=scripts).write(tmp_path)) == ["pypi-metadata"]
    monkeypatch.setattr("wheelbench.verify.checks.pypi.files._LARGEST_FILE", 100)
    assert codes(Draft().write(tmp_path)) == ["pypi-size"]


def test_a_private_project_waives_the_whole_subject(tmp_path):
    wheel = Draft(version="1.0+g1", metadata=["Classifier: Private :: No"]).write(tmp_path)
    ignore = '[tool.wheelbench]\nignore = [{ code = "pypi-*", reason = "a private index" }]'
    project = samples.package(tmp_path / "demo", toml=ignore)
    assert codes(wheel, project=project) == []
    assert verify_wheels(wheel, project=project, strict=True).ok
    samples.edit(project / "pyproject.toml", "pypi-*", "pipy-*")
    with pytest.raises(UsageError, match="not the code of a finding"):
        codes(wheel, project=project)


def test_with_the_index_at_hand_a_published_version_is_closed(tmp_path, index):
    published = Draft().write(index.folder)
    assert codes(published, since="latest") == []
    assert codes(Draft(files={"demo/a.txt": ""}).write(tmp_path), since="latest") == [
        "pypi-published"
    ]
    sdist = Draft().write_sdist(tmp_path)
    assert codes([published, sdist], since="latest") == []
    index.facts[published.name] = {"upload-time": "2020-01-01T00:00:00Z"}
    assert codes([published, sdist], since="latest") == ["pypi-published"]
