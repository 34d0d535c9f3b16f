"""The acceptance wheels beside the repository: faulty ones fail for their fault, others pass."""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock

from wheelbench.verify import verify_paths

SHARED = Path(__file__).parents[3] / "shared"
FAULTS = {
    "archive-absolute": "archive-absolute-name",
    "archive-case-collision": "archive-case-collision",
    "archive-crc": "archive-bad-crc",
    "archive-duplicate": "archive-duplicate-name",
    "archive-escape": "archive-escaping-name",
    "archive-header": "archive-local-name",
    "archive-link": "archive-symlink",
    "archive-unreadable": "archive-truncated",
    "binary-abi3": "binary-abi3-symbols",
    "binary-architecture": "binary-architecture binary-missing-slice",
    "binary-format": "binary-format",
    "binary-in-pure-wheel": "binary-in-pure-wheel",
    "binary-init-symbol": "binary-missing-init",
    "binary-libc": "binary-glibc-tagged-musl",
    "binary-macos-floor": "binary-macos-floor",
    "binary-needed-library": "binary-needed-library binary-missing-dll",
    "binary-suffix": "binary-suffix",
    "binary-symbol-version": "binary-glibc-too-new",
    "metadata-absent": "metadata-no-wheel-file",
    "metadata-dist-info": "metadata-dist-info-version metadata-two-dist-info",
    "metadata-license": "metadata-license-file",
    "metadata-name": "metadata-name",
    "metadata-requirement": "metadata-requires-dist",
    "metadata-tags": "metadata-tags",
    "metadata-version": "metadata-version",
    "record-absent": "record-none",
    "record-algorithm": "record-weak-hash",
    "record-duplicate": "record-duplicate-row",
    "record-hash": "record-wrong-hash",
    "record-missing-file": "record-missing-file",
    "record-no-hash": "record-absent-hash",
    "record-size": "record-wrong-size",
    "record-unlisted-file": "record-unlisted-file",
}

pytestmark = pytest.mark.skipif(
    not (SHARED / "wheels").is_dir(), reason="the acceptance data is not beside the repository"
)


def download(name):
    # Not cache_folder(), which other tests point at a temporary folder.
    cache = platformdirs.user_cache_path("wheelbench-tests", appauthor=False, ensure_exists=True)
    command = [
        sys.executable,
        SHARED / "wheels/get.py",
        SHARED / f"wheels/{name}.tsv",
        cache / name,
    ]
    with FileLock(cache / f"{name}.lock"):
        done = subprocess.run(command, env={**os.environ, "PIP_RETRIES": "1"}, capture_output=True)
    if done.returncode:
        pytest.skip(f"the {name} wheels cannot be downloaded: {done.stderr[-200:]!r}")
    return cache / name


def errors(outcome):
    return {finding.code for finding in outcome.findings if finding.severity == "error"}


def test_each_case_gets_the_error_of_its_fault_and_no_other(tmp_path):
    subprocess.run(
        [sys.executable, SHARED / "wheels/cases.py", download("donors"), tmp_path], check=True
    )
    wheels = sorted(tmp_path.rglob("*.whl"))
    found = dict(zip(wheels, map(errors, verify_paths(wheels)), strict=True))
    faulty = {path.parent.name: found[path] for path in wheels if path.match("faulty/*/*")}
    assert faulty == {case: {code} for code, cases in FAULTS.items() for case in cases.split()}
    assert [found[path] for path in wheels if path.match("valid/*/*")] == [set()] * 16


def test_defective_releases_fail_for_their_defects():
    assert {each.package: errors(each) for each in verify_paths([download("defective")])} == {
        "cryptography": {"binary-macos-floor"},
        "ninja": {"metadata-tags"},
        "selenium": {"record-missing-file", "record-unlisted-file"},
        "z3-solver": {"binary-format"},
        "zeroconf": {"binary-suffix"},
    }


DEFECTS = {
    "api4jenkins": "content-syntax",
    "chonkie": "binary-undefined-symbol",
    "ctranslate2": "binary-executable-stack",
    "cuppa": "content-missing-module",
    "fastmcp": "content-untyped",
    "maturin": "binary-needed-library",
    "microsandbox": "binary-not-executable",
    "mozjpeg-lossless-optimization": "binary-undefined-symbol",
    "numpy": "binary-page-size",
    "path-py": "content-empty",
    "pydivsufsort": "binary-architecture",
    "pyjion": "binary-suffix",
    "quickjs": "binary-needed-library",
    "readerwriterlock": "content-undeclared-import",
}


def test_broken_releases_get_a_finding_that_their_mended_ones_do_not():
    broken, mended = (
        {each.package: each for each in verify_paths([download(name)])}
        for name in ("broken", "mended")
    )
    # Only a run on an old CPU shows the AVX2 in tables.
    assert broken.keys() - DEFECTS.keys() == {"tables"}
    for package, code in DEFECTS.items():
        severities = {each.severity for each in broken[package].findings if each.code == code}
        assert severities == {"warning" if package in ("cuppa", "readerwriterlock") else "error"}
        assert code not in {each.code for each in mended[package].findings}


def test_unusual_wheels_pass():
    assert [errors(outcome) for outcome in verify_paths([download("unusual")])] == [set()] * 6


def test_sound_wheels_pass():
    outcomes = verify_paths([download("sound")])
    assert [errors(outcome) for outcome in outcomes] == [set()] * 24
    (genai,) = (outcome for outcome in outcomes if outcome.package == "onnxruntime-genai")
    messages = " ".join(finding.message for finding in genai.findings)
    assert "153 MB" in messages
    assert "/ort_genai_src/build" in messages


def test_reference_wheels_are_their_releases():
    sound = download("sound")
    statuses = []
    for record in sorted((SHARED / "reference").glob("*.RECORD")):
        wheels = list(sound.glob(f"{record.name.partition('-')[0]}-*.whl"))
        statuses += [outcome.status for outcome in verify_paths(wheels, against=record)]
    assert statuses == ["passed"] * 4
