import json

import pytest

from samples import write
from wheelbench import UsageError, merge_reports


def document(*outcomes, **more):
    keys = "step", "package", "target", "status"
    entries = [dict(zip(keys, outcome.split(), strict=True)) for outcome in outcomes]
    return json.dumps({"schema": 1, "outcomes": entries, **more})


def merged(folder, files):
    result = merge_reports([write(folder / "in", files)], folder / "out")
    return [f"{each.step} {each.package} {each.target} {each.status}" for each in result.outcomes]


def test_a_sibling_built_on_two_machines_shows_once_and_no_failure_is_lost(tmp_path):
    files = {
        "1/result.json": document("build a t passed", "test a t passed"),
        "2/result.json": document("build a t failed", "build b t skipped"),
    }
    assert merged(tmp_path, files) == ["build a t failed", "test a t passed", "build b t skipped"]


def test_a_planned_job_fails_if_it_is_missing_skipped_or_only_built_as_a_sibling(tmp_path):
    files = {
        "plan.json": document(jobs=[{"package": name, "target": "t"} for name in "abcd"]),
        "1/result.json": document("build a t skipped", "test a t skipped"),
        "2/result.json": document("build b t passed", "build c t passed", "test c t passed"),
    }
    failed = [line for line in merged(tmp_path, files) if line.endswith("failed")]
    assert failed == ["build a t failed", "build b t failed", "build d t failed"]


def test_a_pure_package_fails_for_each_system_and_python_with_no_test(tmp_path):
    linux, windows = "manylinux_x86_64", "win_amd64"
    targets = [f"{python}-{on}" for on in (linux, windows) for python in ("cp312", "cp313")]
    results = [f"test a {target} passed" for target in targets]
    files = {
        "plan.json": document(jobs=[{"package": "a", "target": "any", "tested_on": targets}]),
        "1/result.json": document("build a any passed", *results[:2]),
    }
    assert merged(tmp_path, files)[-2:] == [f"test a {name} failed" for name in targets[2:]]
    files["2/result.json"] = document("build a any passed", *results[2:])
    assert merged(tmp_path, files) == ["build a any passed", *results]


def test_a_pure_package_may_have_targets_that_nothing_serves(tmp_path):
    target = "cp313-win_amd64"
    lines = ["build a any passed", "test a cp313-ios_arm64_iphoneos skipped"]
    lines.append(f"test a {target} passed")
    files = {
        "plan.json": document(jobs=[{"package": "a", "target": "any", "tested_on": [target]}]),
        "1/result.json": document(*lines),
    }
    assert merged(tmp_path, files) == lines


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no 'schema' key"),
        ('{"schema": 2}', "has schema 2"),
        (document("build a t great"), "status cannot be 'great'"),
    ],
)
def test_a_faulty_document_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=rf"result\.json.*{message}"):
        merged(tmp_path, {"result.json": text})
