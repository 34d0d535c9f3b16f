import samples
from wheelbench import Options, Project


def check(folder):
    [outcome] = Project(folder, Options(check_reproducible=True)).build().outcomes
    return outcome


@samples.needs_compiler
def test_an_identical_wheel_passes_and_the_cache_is_not_used(tmp_path, own_cache, backend_calls):
    outcome = check(samples.package(tmp_path, native=True))
    assert outcome.status == "passed"
    assert any(note.startswith("reproducible") for note in outcome.notes)
    assert backend_calls() == ["demo sdist", "demo wheel"] * 2
    assert (tmp_path / ".wheelbench" / "wheels" / outcome.wheel).is_file()
    assert list(own_cache.glob("builds/*")) == []


def test_a_file_that_holds_the_build_folder_is_named_despite_a_cached_wheel(tmp_path, cli):
    hook = "import os\nfiles['demo/where.txt'] = os.getcwd().encode()\n"
    folder = samples.package(tmp_path / "demo", files={"hook.py": hook})
    cli("build", folder, expect=0)
    ran = cli("build", folder, "--check-reproducible", "--format", "json", expect=1)
    assert "the two builds differ in demo/where.txt." in ran.one("build")["reason"]
    assert len(list(folder.glob(".wheelbench/unreproducible/*/*.whl"))) == 2


def test_dates_alone_are_told_apart_from_files(tmp_path, own_cache):
    folder = samples.package(tmp_path)
    now = "__import__('time').localtime()[:6]"
    samples.edit(folder / "sample_backend.py", "(2020, 1, 1, 0, 0, 0)", now)
    outcome = check(folder)
    assert outcome.status == "failed"
    assert "the archives differ only in their dates." in outcome.reason


def test_order_alone_is_told_apart_from_files(tmp_path, own_cache):
    hook = """\
import os
seen = settings["marker"]
if os.path.exists(seen):
    files["demo/__init__.py"] = files.pop("demo/__init__.py")
open(seen, "w").close()
"""
    toml = f"[tool.cibuildwheel.config-settings]\nmarker = '{tmp_path / 'seen'}'"
    files = {"hook.py": hook, "src/demo/other.py": ""}
    outcome = check(samples.package(tmp_path / "demo", toml=toml, files=files))
    assert "the archives differ only in their order" in outcome.reason
