import json

from samples import monorepo, package
from wheelbench import Options, Project
from wheelbench.report.matrix import matrix_entries


def matrix(cli, *arguments):
    return json.loads(cli("plan", "--format", "github", *arguments, expect=0).stdout)["include"]


def test_each_platform_gets_its_native_runner_and_all_its_pythons(tmp_path, cli):
    table = '[tool.cibuildwheel]\nbuild = "cp31{2,3}-*"\nskip = "*musllinux*"'
    package(tmp_path, native=True, toml=f'{table}\nlinux.archs = ["auto", "s390x"]')
    entries = {entry["name"].removeprefix("demo-"): entry for entry in matrix(cli)}
    assert {platform: entry["runner"] for platform, entry in entries.items()} == {
        "manylinux_x86_64": "ubuntu-24.04",
        "manylinux_aarch64": "ubuntu-24.04-arm",
        "manylinux_s390x": "ubuntu-24.04",
        "win32": "windows-2025",
        "win_amd64": "windows-2025",
        "win_arm64": "windows-11-arm",
        "macosx_x86_64": "macos-15-intel",
        "macosx_arm64": "macos-15",
    }
    assert entries["win_arm64"]["target"] == "cp312-win_arm64 cp313-win_arm64"
    assert [name for name, entry in entries.items() if entry["emulated"]] == ["manylinux_s390x"]


def test_a_pure_package_gets_one_job_for_each_system_with_all_its_pythons(tmp_path, cli):
    package(tmp_path, toml='[tool.cibuildwheel]\nbuild = "cp31{2,3}-*"')
    assert {entry["runner"]: entry["target"] for entry in matrix(cli, "--out", "out")} == {
        "ubuntu-24.04": "cp312-manylinux_x86_64 cp313-manylinux_x86_64",
        "windows-2025": "cp312-win_amd64 cp313-win_amd64",
        "macos-15": "cp312-macosx_arm64 cp313-macosx_arm64",
    }
    [job] = json.loads((tmp_path / "out/plan.json").read_bytes())["jobs"]
    assert len(job["tested_on"]) == 6


def test_a_large_monorepo_fits_in_256_jobs_and_loses_none(tmp_path, own_cache):
    monorepo(tmp_path)
    table = '[tool.cibuildwheel]\nbuild = "cp312-*"'
    for number in range(30):
        package(tmp_path / f"packages/p{number}", f"p{number}", native=True, toml=table)
    jobs = Project(tmp_path, Options()).plan()
    entries = matrix_entries(jobs)
    assert len({entry["name"] for entry in entries}) == len(entries) <= 256 < len(jobs)
    covered = [
        (name, target)
        for entry in entries
        for name in entry["package"].split()
        for target in entry["target"].split()
    ]
    assert sorted(covered) == sorted((job.package.name, str(job.target)) for job in jobs)
