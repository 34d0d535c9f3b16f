"""Every later version has to open tests/stored/. Never edit a sample: add a folder beside it."""

import json
import shutil
from pathlib import Path

import pytest

import samples
import wheelbench
from forge import Draft
from wheelbench.history.store import Folder, read_history
from wheelbench.manifest.contract import read_contract
from wheelbench.manifest.origin import SBOM_PATH, origin_of
from wheelbench.manifest.releases import recorded_hash
from wheelbench.report.document import read_stored
from wheelbench.report.peers import read_standings
from wheelbench.wheel import read_wheel

RELEASE = "manifests/releases/demo/1.0/demo-1.0-py3-none-any"
FILES = {"demo/__init__.py": "NAME = 'demo'\n"}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored") / "1", tmp_path / "stored")


def test_a_contract_keeps_its_terms(stored):
    terms = read_contract(stored / "manifests/demo.toml").terms_for("manylinux_x86_64")
    assert terms.files == ("demo/__init__.py", "demo/_native.*.so")
    assert (terms.optional_files, terms.libraries) == (("demo/*.pyi",), ("libc.so.6",))
    assert (terms.floor, terms.max_size_mb) == ("2.28", 0.5)


@pytest.mark.usefixtures("own_cache")
def test_a_release_still_tells_its_wheel_from_another(stored):
    record = stored / f"{RELEASE}.RECORD"
    same = Draft(files=FILES).write(stored / "same")
    assert wheelbench.diff_wheels(record, same).files == ()
    assert recorded_hash(record) == json.loads(record.with_suffix(".json").read_bytes())["sha256"]
    Draft(files={"demo/__init__.py": ""}).write(stored / "other")
    (stored / "manifests/demo.toml").unlink()
    refusal = wheelbench.record_release(samples.package(stored), wheels=stored / "other")
    assert "records other files" in refusal.outcomes[-1].reason


def test_a_result_a_plan_a_history_and_standings_make_a_report(stored, tmp_path):
    result = wheelbench.merge_reports([stored], tmp_path / "out", results=stored / "history")
    build, verify, test, bench, compare = result.outcomes
    assert (build.status, build.cached, test.status) == ("passed", True, "skipped")
    assert verify.findings[0].code == "record-hash"
    assert (bench.measurements[0].rate, bench.commit.depth, bench.hardware.cores) == (250e6, 7, 2)
    assert (compare.comparisons[0].verdict, compare.comparisons[0].ratio) == ("slower", 1.25)
    [job] = read_stored(stored / "plan.json").jobs
    assert (job.package, job.target) == ("demo", "any")
    assert "Parsers" in result.report.read_text(encoding="utf-8")


def test_a_history_keeps_its_series(stored):
    [entry] = read_history(Folder(stored / "history"))
    assert (entry.commit.subject, entry.measurements[0].median) == ("Parse faster", 0.004)
    # Under any other name, the same measurement would start a new series.
    before = {name: json.loads(text) for name, text in Folder(stored / "history").files().items()}
    Folder(stored / "history").append([entry], {})
    after = Folder(stored / "history").files()
    assert {Path(name).parent for name in after} == {Path(name).parent for name in before}
    assert json.loads(after["benchmarks.json"]).keys() == before["benchmarks.json"].keys()


def test_an_sbom_still_says_what_built_its_wheel(stored):
    draft = Draft(files=FILES)
    draft.files[f"{draft.dist_info}/{SBOM_PATH}"] = (stored / "wheelbench.cdx.json").read_bytes()
    assert origin_of(read_wheel(draft.write(stored))).is_host_build


@pytest.mark.parametrize(
    ("name", "key", "read"),
    [
        ("manifests/demo.toml", "version =", read_contract),
        (f"{RELEASE}.json", '"schema":', lambda file: recorded_hash(file.with_suffix(".RECORD"))),
        ("result.json", '"schema":', read_stored),
        ("plan.json", '"schema":', read_stored),
        ("peers/*.json", '"schema":', lambda file: read_standings([file.parents[1]])),
        ("history/*/0*.json", '"format":', lambda file: read_history(Folder(file.parents[1]))),
    ],
)
def test_a_later_format_is_refused(stored, name, key, read):
    [file] = stored.glob(name)
    samples.edit(file, f"{key} 1", f"{key} 99")
    with pytest.raises(wheelbench.UsageError, match=r"99.*Upgrade"):
        read(file)
