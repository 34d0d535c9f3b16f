import json
import time
from pathlib import Path

import pytest

from forge import Draft, digest
from verify.native import pe
from wheelbench.api.differences import diff_wheels
from wheelbench.errors import UsageError
from wheelbench.report.difference import difference_tables

REFERENCE = Path(__file__).parents[2] / "manifests" / "reference"


def record(path, files):
    rows = [f"{name},{digest(data)},{len(data)}\n" for name, data in files.items()]
    path.write_text("".join(rows), encoding="utf-8")
    return path


def changes(difference):
    return [(each.change, each.old_path, each.new_path) for each in difference.files]


def test_files_are_added_removed_and_changed_with_their_sizes(tmp_path):
    old = Draft(files={"demo/gone.py": "123", "demo/grown.py": "1", "demo/same_size.py": "a"})
    new = Draft(files={"demo/new.py": "12", "demo/grown.py": "12345", "demo/same_size.py": "b"})
    difference = diff_wheels(old.write(tmp_path / "old"), new.write(tmp_path / "new"))
    assert [(each.change, each.path, each.size_change) for each in difference.files] == [
        ("removed", "demo/gone.py", -3),
        ("changed", "demo/grown.py", 4),
        ("added", "demo/new.py", 2),
        ("changed", "demo/same_size.py", 0),
    ]
    assert difference.new_size - difference.old_size == 3
    assert difference.unchanged == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("p/x.cpython-311-aarch64-linux-gnu.so", "p/x.pyd"),
        ("p/x.cpython-313t-darwin.so", "p/x.cp312-win_amd64.pyd"),
        ("p/x.abi3.so", "p/x.pypy311-pp73-x86_64-linux-gnu.so"),
        ("x.so", "x.pyd"),
        ("p/libx.so", "p/libx.pyd"),
        ("p-1.0.dist-info/METADATA", "p-2.0rc1.dist-info/METADATA"),
        ("p-1.0.dist-info/LICENSE", "p-2.0.dist-info/licenses/LICENSE"),
        ("p-1.0.data/scripts/tool", "p-2.0.data/scripts/tool.exe"),
        ("p-1.0.data/purelib/p/a.py", "p/a.py"),
        ("p.libs/libz-0123abcd.so.1.2.13", "p.libs/libz-89abcdef-01234567.so.1.3"),
        ("p.libs/libgeos_c-0123abcd.so.1.19", "p.libs/geos_c-" + "f" * 32 + ".dll"),
        ("p.libs/libjpeg-0123abcd.so.62.4.0", "p/.dylibs/libjpeg.62.4.0.dylib"),
        ("p/libcore.so", "p/core.dll"),
        ("p/libcore.a", "p/core.lib"),
    ],
)
def test_counterparts_are_paired(tmp_path, old, new):
    sides = record(tmp_path / "old", {old: b"1"}), record(tmp_path / "new", {new: b"22"})
    assert changes(diff_wheels(*sides)) == [("changed", old, new)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("p/x.pyd", "p/y.pyd"),
        ("p/x.pyd", "q/x.pyd"),
        ("p/x.py", "p/x.pyd"),
        ("p/a-0123abcd.js", "p/a-89abcdef.js"),
        ("p/v/a-1.dist-info/METADATA", "p-1.dist-info/METADATA"),
    ],
)
def test_strangers_are_not_paired(tmp_path, old, new):
    sides = record(tmp_path / "old", {old: b"1"}), record(tmp_path / "new", {new: b"1"})
    assert {each.change for each in diff_wheels(*sides).files} == {"added", "removed"}


def test_the_same_name_wins_over_a_counterpart(tmp_path):
    old = record(tmp_path / "old", {"x.cp311-win32.pyd": b"1", "x.cp312-win32.pyd": b"2"})
    new = record(tmp_path / "new", {"x.cp312-win32.pyd": b"2"})
    assert changes(diff_wheels(old, new)) == [("removed", "x.cp311-win32.pyd", None)]


def test_a_new_name_is_a_change_but_a_new_version_folder_is_none(tmp_path):
    old = record(tmp_path / "old", {"x.abi3.so": b"1", "p-1.data/data/a": b"2"})
    new = record(tmp_path / "new", {"x.so": b"1", "p-2.data/data/a": b"2"})
    assert changes(diff_wheels(old, new)) == [("renamed", "x.abi3.so", "x.so")]


@pytest.mark.parametrize("algorithm", ["sha256", "sha512"])
def test_a_wheel_equals_its_record_whatever_the_line_ends(tmp_path, algorithm):
    draft = Draft(files={"demo/ü, b.txt": "text", "demo/empty/": ""})
    wheel = draft.write(tmp_path / "ö ö")
    draft.algorithm = algorithm
    saved = tmp_path / "RECORD"
    saved.write_bytes(b"\xef\xbb\xbf" + draft.record_bytes().replace(b"\n", b"\r\n\r\n"))
    for difference in diff_wheels(wheel, saved), diff_wheels(saved, wheel):
        assert (difference.files, difference.unchanged, difference.tags) == ((), 5, None)


def test_a_wheel_counts_by_its_bytes_and_not_by_its_record(tmp_path):
    honest = Draft(files={"demo/a.py": "a"})
    forged = Draft(files={"demo/a.py": "b"})
    forged.record = honest.record_bytes()
    difference = diff_wheels(honest.write(tmp_path / "old"), forged.write(tmp_path / "new"))
    assert changes(difference) == [("changed", "demo/a.py", "demo/a.py")]


def test_a_file_without_a_common_hash_is_not_called_unchanged(tmp_path):
    new = tmp_path / "new"
    new.write_text(f"a,{digest(b'1', 'sha512')},1\nb,,\n")
    difference = diff_wheels(record(tmp_path / "old", {"a": b"1", "b": b"2"}), new)
    found = [(each.change, each.size_change) for each in difference.files]
    assert found == [("unknown", 0), ("unknown", None)]


def test_tags_and_dependencies_are_compared_by_meaning(tmp_path):
    old = Draft(
        tag="py2.py3-none-any",
        metadata=["Requires-Dist: A_b (>=1,<2) ; os_name=='nt'", "Requires-Dist: c>=1"],
    )
    lines = ['Requires-Dist: a-b<2,>=1; os_name == "nt"', "Requires-Dist: c>=2"]
    new = Draft(version="2.0", metadata=[*lines, "Requires-Python: >=3.11"])
    difference = diff_wheels(old.write(tmp_path), new.write(tmp_path))
    assert (difference.tags.added, difference.tags.removed) == ((), ("py2-none-any",))
    assert difference.dependencies.added == ("Python >=3.11", "c>=2")
    assert difference.dependencies.removed == ("c>=1",)


def test_linked_libraries_are_compared(tmp_path):
    def wheel(folder, *libraries):
        files = {"demo/_x.pyd": pe(imports={name: ["f"] for name in libraries})}
        return Draft(tag="py3-none-win_amd64", files=files).write(tmp_path / folder)

    old = wheel("old", "KERNEL32.dll", f"msvcp140-{'a' * 32}.dll", "zlib1.dll")
    new = wheel("new", "kernel32.dll", f"msvcp140-{'b' * 32}.dll", "USER32.dll")
    libraries = diff_wheels(old, new).libraries
    assert (libraries.added, libraries.removed) == (("user32.dll",), ("zlib1.dll",))


def test_two_unrelated_public_records_pair_only_their_metadata():
    [old], [new] = REFERENCE.glob("pytorch*"), REFERENCE.glob("bpe*")
    paired = [each.path for each in diff_wheels(old, new).files if each.change == "changed"]
    names = [path.partition(".dist-info/")[2] for path in paired]
    assert names == ["METADATA", "WHEEL", "licenses/LICENSE", "top_level.txt"]


def test_time_grows_with_the_number_of_files_and_no_faster(tmp_path):
    def seconds(count):
        # The worst case: no path is in both, and all have one name to be paired by.
        old, new = (
            record(tmp_path / side, {f"p.libs/libx-{n:08x}.so": b"" for n in numbers})
            for side, numbers in (("old", range(count)), ("new", range(count, 2 * count)))
        )
        started = time.process_time()
        assert len(diff_wheels(old, new).files) == count
        return time.process_time() - started

    assert seconds(16_000) < 25 * max(seconds(2000), 0.02)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("demo-1.0-py3-none-any.whl", b"no archive", "zip"),
        ("RECORD", b"a,b\n", "line 1"),
        ("RECORD", b"", "no rows"),
        ("RECORD", None, "RECORD"),
    ],
)
def test_an_unreadable_side_is_named(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=cause) as caught:
        diff_wheels(Draft().write(tmp_path / "good"), tmp_path / name)
    assert str(tmp_path / name) in str(caught.value)


def test_the_command_prints_each_format_and_exits_with_0(cli, tmp_path):
    old = Draft(files={"demo/[b]*a*.py": "1" * 2000}).write(tmp_path)
    new = Draft(version="2.0", metadata=["Requires-Dist: extra"]).write(tmp_path)
    text = cli("diff", old, new, expect=0).stdout
    assert "removed demo/[b]*a*.py 2,000 -2,000" in " ".join(text.split())
    assert "1 removed, 2 changed, 2 unchanged" in text
    markdown = cli("diff", old, new, "--format", "markdown", expect=0).stdout
    assert r"| removed | demo/\[b\]\*a\*.py | 2,000 |  | -2,000 |" in markdown
    document = json.loads(cli("diff", old, new, "--format", "json", expect=0).stdout)
    assert (document["schema"], document["dependencies"]["added"]) == (1, ["extra"])
    assert [each["size_change"] for each in document["files"]] == [21, -2000, 0]
    assert "missing.whl" in cli("diff", old, "missing.whl", expect=2).stderr


def test_odd_names_and_requirements_stay_text_on_one_line(tmp_path):
    endless = f"a>={'9' * 5000},<3"
    new = Draft(files={"demo/a\nb": ""}, metadata=[f"Requires-Dist: {endless}"])
    difference = diff_wheels(Draft().write(tmp_path / "old"), new.write(tmp_path / "new"))
    assert difference.dependencies.added == (endless,)
    assert difference_tables(difference)[0].rows[-1][:2] == ("added", "demo/a\\nb")
