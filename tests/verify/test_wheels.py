"""What a call returns for the paths that it is given."""

import pytest

from forge import Draft
from verify.native import elf
from verify.samples import LINUX_SO
from wheelbench.errors import UsageError
from wheelbench.results import Waiver
from wheelbench.results.checks import lookup
from wheelbench.verify import check_contents, verify_paths
from wheelbench.verify.tally import MOST_OF_ONE_CODE, Waivers


def test_an_unreadable_wheel_does_not_stop_the_others(tmp_path):
    broken = tmp_path / "Broken_One-1.0-cp312-cp312-win_amd64.whl"
    broken.write_bytes(b"not a zip")
    outcomes = verify_paths([broken, Draft().write(tmp_path)])
    assert [(each.package, each.target, each.status, each.reason) for each in outcomes] == [
        ("broken-one", "cp312-win_amd64", "failed", "1 error"),
        ("demo", "any", "passed", ""),
    ]


def test_many_wheels_keep_their_order(tmp_path):
    paths = [Draft(f"p{n}", files={f"p{n}/a": bytes(n)}).write(tmp_path) for n in range(40)]
    assert [outcome.wheel for outcome in verify_paths(paths)] == [path.name for path in paths]


def test_warnings_fail_only_when_strict(tmp_path):
    wheel = Draft(files={"setup.py": "", "tests/a.py": ""}).write(tmp_path)
    (lenient,), (strict,) = verify_paths([wheel]), verify_paths([wheel], strict=True)
    assert (lenient.status, lenient.reason, strict.status) == ("passed", "2 warnings", "failed")


def test_a_waiver_is_unused_only_if_no_wheel_needs_it(tmp_path):
    Draft(files={"setup.py": "", "README": ""}).write(tmp_path)
    Draft("other").write(tmp_path)
    waivers = [Waiver("content-top-level", "wanted", "*.py"), Waiver("record-hash", "stale")]
    waivers.append(Waiver("manifest-host-floor", "only some toolchains give it"))
    first, last = verify_paths([tmp_path], waivers=waivers, inspect=lambda _: ())
    assert [item.path for item in first.findings] == ["README"]
    assert [item.code for item in last.findings] == ["waiver-unused"]
    assert "record-hash" in last.findings[0].message


def test_inspections_add_findings_that_waivers_cover(tmp_path):
    def inspect(wheel):
        return [lookup("manifest-unexpected-file").at(path, "New") for path in wheel.files]

    waivers = [Waiver("manifest-unexpected-file", "fine", "*.dist-info/*")]
    wheel = Draft().write(tmp_path)
    assert verify_paths([wheel], inspect=inspect, waivers=waivers)[0].reason == "2 errors"
    assert verify_paths([wheel], waivers=waivers)[0].findings == ()


def test_waive_keeps_other_codes():
    items = (lookup("record-hash").at("a[1]", "Wrong"), lookup("record-size").at("a[1]", "Wrong"))
    assert tuple(Waivers([Waiver("record-hash", "known", "a[1]")]).apply(items)) == items[1:]


def test_a_flood_of_findings_is_counted_but_not_listed(tmp_path):
    draft = Draft(files={f"demo/{n}": "" for n in range(MOST_OF_ONE_CODE + 5)})
    draft.record = Draft().record_bytes()
    (outcome,) = verify_paths([draft.write(tmp_path)])
    assert outcome.reason == f"{MOST_OF_ONE_CODE + 5:,} errors"
    assert outcome.findings[MOST_OF_ONE_CODE].message.startswith("5 more")


def test_contents_are_checked_without_binaries(tmp_path):
    draft = Draft(files={LINUX_SO: elf()})
    draft.rows["demo/core.py"] = []
    assert [item.code for item in check_contents(draft.write(tmp_path))] == ["record-unlisted-file"]


def test_bad_usage_says_what_is_wrong(tmp_path):
    with pytest.raises(UsageError, match="holds no wheel"):
        verify_paths([tmp_path])
    wheel = Draft().write(tmp_path)
    with pytest.raises(UsageError, match=f"Did you mean '{wheel.name}'"):
        verify_paths([wheel.with_suffix(".wh")])
    with pytest.raises(UsageError, match="Did you mean 'record-hash'"):
        verify_paths([wheel], waivers=[Waiver("record-hsah", "typo")])
    with pytest.raises(UsageError, match="--root goes with a RECORD"):
        verify_paths([wheel], root=tmp_path)
    (tmp_path / "RECORD").touch()
    with pytest.raises(UsageError, match="--root"):
        verify_paths([tmp_path / "RECORD"])
