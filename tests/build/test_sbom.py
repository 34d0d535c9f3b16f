import hashlib
import json
import subprocess
import sys
import zipfile

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

import samples
from forge import Draft, digest
from wheelbench import Options, Project, verify_wheels
from wheelbench.build.host import compiler_name
from wheelbench.build.request import Provenance
from wheelbench.build.sbom import add_sbom
from wheelbench.process import Task

SBOM = "demo-1.0.dist-info/sboms/wheelbench.cdx.json"
RECORD = "demo-1.0.dist-info/RECORD"
HOST = Provenance("local", "host", "cc 1.0", ())
needs_elf = pytest.mark.skipif(sys.platform != "linux", reason="the flags are for an ELF linker")


@pytest.fixture
def task(tmp_path):
    with Task(tmp_path / "log", 60) as task:
        yield task


def read(wheel, name):
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(name)


def components(wheel):
    text = read(wheel, SBOM).decode()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    return {each["name"]: each for each in json.loads(text)["components"]}


def linkage(component):
    values = {each["name"]: each["value"] for each in component["properties"]}
    return values["wheelbench:linkage"]


def compile_library(folder, name, source):
    (folder / "source.c").write_text(source)
    command = ["cc", "-shared", "-fPIC", "-s", "source.c", "-o", name]
    subprocess.run(command, cwd=folder, check=True)
    return (folder / name).read_bytes()


def error_codes(wheel):
    [outcome] = verify_wheels(wheel).outcomes
    return {each.code for each in outcome.findings if each.severity == "error"}


@samples.needs_compiler
@needs_elf
def test_a_built_wheel_names_what_it_bundles_and_links_also_from_the_cache(tmp_path, own_cache):
    compile_library(tmp_path, "libextra.so", "int extra;")
    flags = f"-Wl,--no-as-needed -L{tmp_path} -lextra -lm"
    variables = f'CFLAGS = "{flags}", LD_LIBRARY_PATH = "{tmp_path}"'
    toml = f"[tool.cibuildwheel]\nenvironment = {{ {variables} }}"
    project = Project(samples.package(tmp_path / "demo", native=True, toml=toml))
    for cached in (False, True):
        [outcome] = project.build().outcomes
        assert (outcome.status, outcome.cached) == ("passed", cached)
        wheel = tmp_path / "demo" / ".wheelbench" / "wheels" / outcome.wheel
        found = components(wheel)
        assert (linkage(found["libextra.so"]), linkage(found["libm.so.6"])) == (
            "bundled",
            "dynamic",
        )
    path = found["libextra.so"]["bom-ref"].removeprefix("file:")
    stated = found["libextra.so"]["hashes"][0]["content"]
    assert stated == hashlib.sha256(read(wheel, path)).hexdigest()
    assert {"name": "wheelbench:toolchain", "value": "host"} in json.loads(read(wheel, SBOM))[
        "metadata"
    ]["properties"]
    assert error_codes(wheel) == set()


def test_a_pure_wheel_gets_none(tmp_path, own_cache):
    options = Options(out=tmp_path / "out")
    [outcome] = Project(samples.package(tmp_path / "demo"), options).build().outcomes
    with zipfile.ZipFile(tmp_path / "out" / "wheels" / outcome.wheel) as archive:
        assert SBOM not in archive.namelist()


@samples.needs_compiler
@pytest.mark.parametrize(
    ("toolchain", "requirements", "expected"),
    [
        ("host", ("nanobind==3.1.0", "pybind11==3.0.1"), {"nanobind": "3.1.0"}),
        ("image", ("NanoBind>=3",), {"nanobind": None}),
        ("zig", (), {"libc++": None}),
    ],
)
def test_static_code_is_named_if_the_build_had_it_and_the_binary_shows_it(
    task, tmp_path, toolchain, requirements, expected
):
    binary = compile_library(tmp_path, "x.so", 'char marks[] = "nanobind: NSt3__1";')
    wheel = Draft(tag="py3-none-linux_x86_64", files={"demo/x.so": binary}).write(tmp_path)
    found = components(add_sbom(task, wheel, Provenance("local", toolchain, "", requirements)))
    static = {
        name: each.get("version") for name, each in found.items() if linkage(each) == "static"
    }
    assert static == expected


@pytest.mark.parametrize("form", ["plain", "streamed", "zip64", "record-first"])
def test_every_other_member_keeps_its_stored_bytes(task, tmp_path, form):
    other = {"demo-1.0.dist-info/sboms/other.txt": "another tool's", "demo/ü.txt": "ü"}
    draft = Draft(tag="py3-none-win_amd64", files=other)
    draft.modes["demo/core.py"] = 0o100755
    draft.streamed, draft.zip64 = form == "streamed", form == "zip64"
    draft.record = draft.record_bytes().replace(b"\n", b"\r\n").rstrip()
    if form == "record-first":
        draft.files = {RECORD: "", **draft.files}
    wheel = draft.write(tmp_path)
    result = add_sbom(task, wheel, HOST)

    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(result) as new:
        kept = [info for info in old.infolist() if info.filename != RECORD]
        assert new.namelist() == [*(info.filename for info in kept), SBOM, RECORD]
        assert [i.external_attr for i in new.infolist()[:-2]] == [i.external_attr for i in kept]
        stored = result.read_bytes()[: new.getinfo(SBOM).header_offset]
    assert stored in wheel.read_bytes()
    sbom = read(result, SBOM)
    assert (
        read(result, RECORD) == draft.record + f"\r\n{SBOM},{digest(sbom)},{len(sbom)}\r\n".encode()
    )
    assert error_codes(result) == set()


def test_a_fault_in_record_stays_for_the_verifier(task, tmp_path):
    draft = Draft(tag="py3-none-win_amd64", files={"demo/unlisted.py": ""})
    draft.rows = {"demo/core.py": [("demo/core.py", digest(b""), "")], "demo/unlisted.py": []}
    result = add_sbom(task, draft.write(tmp_path), HOST)
    assert read(result, SBOM)
    assert error_codes(result) == {"record-hash", "record-unlisted-file"}


def test_a_damaged_wheel_is_left_as_it_is(task, tmp_path):
    draft = Draft(tag="py3-none-win_amd64")
    draft.has_record = False
    wheel = draft.write(tmp_path)
    assert add_sbom(task, wheel, HOST) == wheel
    assert "no SBOM" in task.notes[0]


@pytest.mark.parametrize(("linker", "is_microsoft"), [(b"\x0e\x2c", True), (b"\x02\x2a", False)])
def test_a_windows_wheels_own_headers_tell_which_compiler_built_it(tmp_path, linker, is_microsoft):
    header = b"MZ".ljust(0x3C, b"\0") + (64).to_bytes(4, "little") + b"PE\0\0" + bytes(22) + linker
    wheel = Draft(files={"demo/a.pyd": header.ljust(1024, b"\0")}).write(tmp_path)
    name = compiler_name({"CXX": "an-absent-compiler"}, wheel)
    assert name.startswith("Visual C++ or clang-cl, with linker 14.44") == is_microsoft
