"""A wheel has no symbols and no path of this machine, and its symbols lie beside it."""

import io
import shutil
import sys
import zipfile

import pefile
import pytest
from elftools.elf.elffile import ELFFile
from macholib.mach_o import LC_UUID
from macholib.MachO import MachO

import samples
from crossing import NEEDS_ZIG, built_wheel
from targets import ARM, HOST, WINDOWS, compiled
from wheelbench.wheel import read_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the samples use GNU's options")

SOURCE = samples.EXTENSION.replace("ANSWER);", "hidden_helper(self));").replace(
    "static PyObject *answer",
    "static __attribute__((noinline)) long hidden_helper(void *p) { return (long)p % 97; }\n"
    "static PyObject *answer",
)
FLAGS = (
    '[tool.cibuildwheel.linux]\nenvironment.CFLAGS = "-g -Wl,-rpath,/opt/mine:\\\\$ORIGIN/own"\n'
)


def project(folder, toml=FLAGS):
    files = {"src/demo/_native.c": SOURCE}
    return samples.package(folder / "demo", native=True, toml=toml, files=files)


def shipped_and_kept(wheel):
    [binary] = read_wheel(wheel).binaries
    with zipfile.ZipFile(wheel) as archive:
        data = archive.read(binary.path)
    folder = wheel.parent.with_name("symbols") / wheel.stem
    [kept] = (path for path in folder.rglob("*") if path.is_file())
    assert b"hidden_helper" not in data
    assert b"hidden_helper" in kept.read_bytes()
    return data, kept, kept.relative_to(folder).as_posix()


def elf_id(data):
    [note] = ELFFile(io.BytesIO(data)).get_section_by_name(".note.gnu.build-id").iter_notes()
    return note["n_desc"]


@pytest.mark.parametrize("target", [HOST, pytest.param(ARM, marks=NEEDS_ZIG)])
def test_an_elf_file_is_split_by_its_build_id(cli, tmp_path, target):
    folder = project(tmp_path)
    wheel = built_wheel(cli, folder, target)
    data, kept, place = shipped_and_kept(wheel)
    assert elf_id(data) == elf_id(kept.read_bytes())
    assert place == f".build-id/{elf_id(data)[:2]}/{elf_id(data)[2:]}.debug"
    [binary] = read_wheel(wheel).binaries
    assert (binary.debug_size, binary.search_paths) == (0, ("$ORIGIN/own",))
    assert b"/opt/mine" not in data

    shutil.rmtree(folder / ".wheelbench")
    assert cli("build", folder, "--target", target, "--format", "json").one("build")["cached"]
    assert kept.exists()
    samples.edit(folder / "src/demo/_native.c", "97", "89")
    assert shipped_and_kept(built_wheel(cli, folder, target))[2] != place


@pytest.mark.parametrize("target", [pytest.param(WINDOWS, marks=NEEDS_ZIG)])
def test_a_dll_has_its_pdb_where_a_symbol_server_would(cli, tmp_path, target):
    data, kept, place = shipped_and_kept(built_wheel(cli, project(tmp_path), target))
    [record] = (each.entry for each in pefile.PE(data=data).DIRECTORY_ENTRY_DEBUG if each.entry)
    name = record.PdbFileName.rstrip(b"\0").decode()
    assert place == f"{name}/{record.Signature_String}/{name}"
    assert record.__pack__()[4:20] in kept.read_bytes()


@pytest.mark.parametrize("target", [pytest.param("cp312-macosx_arm64", marks=NEEDS_ZIG)])
def test_a_mach_o_file_shares_its_uuid_with_its_symbols(cli, tmp_path, target):
    data, kept, _ = shipped_and_kept(built_wheel(cli, project(tmp_path), target))
    (tmp_path / "shipped").write_bytes(data)

    def uuid(path):
        commands = MachO(str(path)).headers[0].commands
        return next(body.uuid for command, body, _ in commands if command.cmd == LC_UUID)

    assert uuid(tmp_path / "shipped") == uuid(kept)


def test_strip_can_be_turned_off(cli, tmp_path):
    folder = project(tmp_path, f"{FLAGS}[tool.wheelbench]\nstrip = false")
    samples.edit(folder / "sample_backend.py", '"-s", ', "")
    outcome = cli("build", folder, "--format", "json", expect=0).one("build")
    [binary] = read_wheel(folder / ".wheelbench/wheels" / outcome["wheel"]).binaries
    assert binary.debug_size > 0
    assert "/opt/mine" in binary.search_paths


def test_a_binary_that_came_with_the_source_is_left_alone(cli, tmp_path):
    folder = project(tmp_path, "")
    sample = compiled(tmp_path, ["cc"], "int f(void) { return 1; }", "-g", "-shared")
    (folder / "src/demo/sample.bin").write_bytes(sample)
    outcome = cli("build", folder, "--format", "json", expect=0).one("build")
    with zipfile.ZipFile(folder / ".wheelbench/wheels" / outcome["wheel"]) as archive:
        assert archive.read("demo/sample.bin") == sample
