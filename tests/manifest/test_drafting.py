import json
import random
import tomllib

import pytest

from verify.native import elf
from wheelbench.api.manifests import update_manifests
from wheelbench.errors import UsageError
from wheelbench.manifest.drafting import first_draft
from wheelbench.pipeline.options import Options

LINUX = "cp312-cp312-manylinux_2_17_x86_64"
WINDOWS = "cp312-cp312-win_amd64"
REVIEWED = """\
# Why this contract exists.
version = 1  # the format
files = [
  # The package.
  "demo/*.py",  # every module
  "demo/old.txt",  # for the old loader
]  # sorted by hand

# Linux comes first.
[platforms."manylinux_*"]
floor = "2.17"  # our oldest customer
libraries = ["libz.so.1"]

[platforms.manylinux_x86_64]
max-size-mb = 0.01

# Windows comes last.
[platforms.win_amd64]
max-size-mb = 5
"""


def update(project, **options):
    [draft] = update_manifests(project.folder, Options(**options))
    return draft


def values(project):
    return tomllib.loads(project.contract.read_text(encoding="utf-8"))


def test_a_draft_admits_its_wheels_and_a_second_run_changes_nothing(project):
    project.add_wheel(LINUX, {"demo/_x.abi3.so": "", "demo/libown.so.1.0": ""})
    project.add_wheel(WINDOWS, {"demo/_x.pyd": "", "demo/w.txt": "", 'demo/ü "#.txt': ""})
    project.add_wheel("cp311-cp311-win_amd64", {"demo/_x.pyd": "", "demo/w.txt": ""})
    update(project)
    contract = values(project)
    assert contract["files"] == ["demo/__init__.py", "demo/_x.{ext}", "demo/core.py"]
    linux, windows = contract["platforms"].values()
    assert (linux["files"], linux["floor"]) == (["demo/libown.so.*"], "2.17")
    assert (windows["files"], windows["optional-files"]) == (["demo/w.txt"], ['demo/ü "#.txt'])
    assert project.breaches() == []
    assert update(project).edits == ()
    assert values(project) == contract
    assert project.breaches(project.add_wheel(WINDOWS)) != []


def test_a_first_draft_asks_nothing_until_it_is_filled_in(project):
    project.write_contract(first_draft("demo"))
    project.add_wheel()
    assert project.breaches() == [("empty", "")]
    assert update(project).text.startswith(first_draft("demo"))
    assert project.breaches(project.add_wheel(files={"demo/a": ""})) != []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_patterns_and_line_ends_are_kept(project, line_end):
    project.write_contract(REVIEWED.replace("\n", line_end))
    project.add_wheel(LINUX, {"demo/new.txt": "", "demo/libown.so": ""})
    update(project)
    text = project.contract.read_bytes().decode()
    assert text.count("\n") == text.count(line_end)
    expected = REVIEWED.replace('  "demo/old', '  # "demo/old').splitlines()
    lines = iter(text.splitlines())
    assert [line for line in expected if line not in lines] == []
    assert f"# Windows comes last.{line_end}[platforms.win_amd64]" in text
    assert values(project)["files"] == ["demo/*.py", "demo/new.txt"]
    assert project.breaches() == []


@pytest.mark.parametrize(
    "layout",
    [
        'platforms = { win32 = { files = ["a"] } }',
        'platforms.win32.files = ["a"]\nplatforms.win32.max-size-mb = 1',
        '[platforms]\nwin32 = { files = ["a"] }',
        '[platforms.win32]\n[platforms.any]\nfiles = ["a"]',
    ],
)
def test_any_layout_of_toml_can_be_updated(project, layout):
    project.write_contract(f"version = 1\n{layout}")
    project.add_wheel("py3-none-win32", {"demo/own.dll": ""})
    project.add_wheel(LINUX)
    update(project)
    assert project.breaches() == []
    assert values(project)["platforms"]["win32"]["files"] == ["demo/own.dll"]


def test_a_floor_and_a_budget_are_never_raised_and_the_command_says_so(project, cli):
    project.write_contract(REVIEWED)
    noise = random.Random(0).randbytes(20_000)
    project.add_wheel("cp312-cp312-manylinux_2_28_x86_64", {"demo/old.txt": noise})
    assert "`verify` will fail" in cli("manifest", "update", project.folder, expect=0).stdout
    assert project.contract.read_text() == REVIEWED
    document = json.loads(cli("manifest", "update", project.folder, "--format", "json").stdout)
    edits = [(edit["action"], edit["key"]) for edit in document["manifests"][0]["edits"]]
    assert edits == [("kept", "floor"), ("kept", "max-size-mb")]


def test_a_draft_from_the_hosts_compiler_admits_the_release_build(project):
    def wheel(glibc, built_by, *needed):
        files = {"demo/_x.so": elf(needed=["libc.so.6", *needed])}
        return project.add_wheel(f"py3-none-manylinux_{glibc}_x86_64", files, built_by=built_by)

    wheel("2_34", ("local", "host"), "libstdc++.so.6")
    update(project)
    assert project.breaches() == [("host-floor", "")]
    image = "cibuildwheel", "image"
    assert project.breaches(wheel("2_28", image, "libpthread.so.0", "libgcc_s.so.1")) == []
    assert project.breaches(wheel("2_31", image, "libz.so.1")) == [
        ("library", "demo/_x.so"),
        ("floor", ""),
    ]


def test_wheels_of_a_new_platform_leave_the_known_ones_passing(project):
    project.add_wheel(LINUX, {"demo/posix.py": ""})
    update(project)
    project.add_wheel(WINDOWS, {"demo/nt.py": ""})
    assert update(project, targets=["*-win_amd64"]).wheels == (f"demo-1.0-{WINDOWS}.whl",)
    assert project.breaches() == []


def test_wheels_of_other_versions_are_passed_over(project):
    project.add_wheel(files={"demo/old.py": ""}, version="0.9")
    current = project.add_wheel()
    assert update(project).wheels == (current.name,)


def test_without_a_readable_wheel_nothing_is_written(project):
    with pytest.raises(UsageError, match="wheelbench build"):
        update(project)
    project.add_wheel().write_bytes(b"no archive")
    with pytest.raises(UsageError, match=r"demo-1\.0-py3-none-any\.whl"):
        update(project)
    assert not project.contract.exists()
