"""What pip and uv install passes, until a file changes."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
import uv

from forge import Draft
from verify.samples import INFO
from wheelbench.errors import UsageError
from wheelbench.verify import verify_installed, verify_paths

FILES = {
    f"{INFO}/entry_points.txt": "[console_scripts]\ndemo = demo.core:times_1\n",
    "demo-1.0.data/scripts/tool": "#!python\nprint()\n",
    "demo-1.0.data/data/share/demo.txt": "text",
}


@pytest.fixture(
    scope="module", params=["pip --prefix", "pip --target", "uv --prefix", "uv --target"]
)
def environment(request, tmp_path_factory):
    tool, option = request.param.split()
    folder = tmp_path_factory.mktemp("installed")
    editable = Draft("linked", files={"_linked.pth": str(folder / "source")})
    del editable.files["linked/__init__.py"], editable.files["linked/core.py"]
    wheels = [Draft(files=FILES).write(folder), editable.write(folder)]
    if tool == "uv":
        command = [uv.find_uv_bin(), "pip", "install", "--no-cache", "--python", sys.executable]
    elif importlib.util.find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    else:
        pytest.skip("pip is not installed")
    subprocess.run([*command, "--no-index", option, folder / "env", *wheels], check=True)
    return folder / "env"


@pytest.fixture
def site(environment, tmp_path):
    shutil.copytree(environment, tmp_path / "env")
    return next((tmp_path / "env").rglob(INFO)).parent


def found(site):
    outcomes = verify_installed(site)
    return {(each.package, item.code, item.path) for each in outcomes for item in each.findings}


def test_a_fresh_installation_passes(site):
    outcomes = verify_installed(site, strict=True)
    outcomes += verify_paths([site / INFO / "RECORD"], root=site, strict=True)
    assert [(each.package, each.findings) for each in outcomes] == [
        ("demo", ()),
        ("linked", ()),
        ("demo", ()),
    ]


def test_changed_missing_and_stray_files_are_named(site):
    (site / "demo/core.py").write_bytes((site / "demo/core.py").read_bytes().upper())
    (site / "demo/__init__.py").rename(site / "demo/stray.py")
    (site / "stray.pth").touch()
    assert found(site) == {
        ("demo", "record-hash", "demo/core.py"),
        ("demo", "record-missing-file", "demo/__init__.py"),
        ("demo", "installed-stray", "demo/stray.py"),
        (site.name, "installed-unowned", "stray.pth"),
    }


def test_a_changed_script_is_found(site, tmp_path):
    next((tmp_path / "env").rglob("tool")).write_text("changed")
    assert {code for _, code, _ in found(site)} == {"record-hash", "record-size"}


def test_a_lost_record_fails_unless_the_system_manages_it(site):
    (site / INFO / "RECORD").unlink()
    assert verify_installed(site)[0].findings[0].code == "record-absent"
    (site / INFO / "INSTALLER").write_text("debian")
    assert verify_installed(site)[0].status == "skipped"


def test_a_second_version_is_found(site):
    shutil.copytree(site / INFO, site / "demo-2.0.dist-info")
    assert ("demo", "installed-twice", "demo-2.0.dist-info") in found(site)


def test_a_folder_without_distributions_is_bad_usage(tmp_path):
    with pytest.raises(UsageError, match="site-packages"):
        verify_installed(tmp_path)
