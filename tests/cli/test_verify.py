import subprocess
import sys

import samples
from forge import Draft

CONTRACT = {"manifests/demo.toml": 'version = 1\nfiles = ["demo/__init__.py"]\n'}


def codes(ran):
    return [finding["code"] for finding in ran.one("verify")["findings"]]


def test_the_projects_contract_and_waivers_apply_only_within_it(cli, tmp_path):
    project = samples.package(tmp_path / "demo", files=CONTRACT)
    samples.write(project, {"src/demo/core.py": ""})
    cli("build", cwd=project, expect=0)
    [wheel] = project.glob(".wheelbench/wheels/*.whl")
    inside = cli("verify", "--format", "json", cwd=project, expect=1)
    assert codes(inside) == ["manifest-unexpected-file"]
    cli("verify", wheel, expect=0)
    cli("verify", wheel, "--project", project, expect=1)
    waiver = '{ code = "manifest-unexpected-file", path = "demo/core.py", reason = "on trial" }'
    samples.package(project, toml=f"[tool.wheelbench]\nignore = [{waiver}]")
    cli("verify", wheel, "--strict", cwd=project, expect=0)


def test_a_breach_fails_run_and_keeps_the_wheel_from_its_tests(cli, tmp_path):
    project = samples.package(tmp_path / "demo", files={**CONTRACT, "src/demo/stray.txt": ""})
    ran = cli("run", project, "--format", "json", expect=1)
    assert codes(ran) == ["manifest-unexpected-file"]
    assert ran.one("test")["status"] == "skipped"


def test_against_tells_a_release_from_another_wheel(cli, tmp_path):
    (tmp_path / "RECORD").write_bytes(Draft().record_bytes())
    cli("verify", Draft().write(tmp_path), "--against", "RECORD", expect=0)
    other = Draft(files={"demo/more.py": ""}).write(tmp_path)
    ran = cli("verify", other, "--against", "RECORD", "--format", "json", expect=1)
    assert codes(ran) == ["release-extra"]


def test_with_nothing_to_verify_it_says_what_to_do(cli):
    assert "Build them, or name a PATH" in cli("verify", expect=2).stderr


def test_it_imports_no_builder(tmp_path):
    project = samples.package(tmp_path, files=CONTRACT)
    command = [sys.executable, "-X", "importtime", "-m", "wheelbench", "verify"]
    command.append(Draft().write(tmp_path))
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert "manifest-unexpected-file" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "wheelbench.manifest.contract" in imported
    assert imported.isdisjoint({"cibuildwheel", "build", "tomlkit", "cyclonedx"})
