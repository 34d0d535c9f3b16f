"""The header readers agree with pyelftools, pefile and macholib."""

import io

import pefile
import pytest
from elftools.elf.elffile import ELFFile
from macholib.MachO import MachO

from forge import Draft
from verify.native import elf, fat, macho, pe
from wheelbench.wheel import read_wheel


def read(folder, data):
    (binary,) = read_wheel(Draft(files={"demo/binary": data}).write(folder)).binaries
    return binary


@pytest.mark.parametrize("sections", [True, False])
@pytest.mark.parametrize("machine", ["x86_64", "i686", "s390x", "ppc64le"])
def test_elf_facts_are_those_of_pyelftools(tmp_path, machine, sections):
    versions = {"libc.so.6": ["GLIBC_2.3", "GLIBC_2.17"], "libb.so": ["B_1"]}
    options = {"imports": ["Py_A", "free"], "weak": ["maybe"], "exports": ["f", "PyInit_a"]}
    data = elf(machine, versions=versions, runpath="a:b", debug=77, sections=sections, **options)
    dynamic = next(ELFFile(io.BytesIO(data)).iter_segments("PT_DYNAMIC"))
    strong = [each for each in dynamic.iter_symbols() if each["st_info"]["bind"] == "STB_GLOBAL"]
    binary = read(tmp_path, data)
    assert binary.needed == tuple(tag.needed for tag in dynamic.iter_tags("DT_NEEDED"))
    assert ":".join(binary.search_paths) == next(dynamic.iter_tags("DT_RUNPATH")).runpath
    assert binary.images[0].imports == {s.name for s in strong if s["st_shndx"] == "SHN_UNDEF"}
    assert binary.images[0].initializers == {"PyInit_a"}
    versions = {version for _, version in binary.images[0].symbol_versions}
    assert versions == {"B_1", "GLIBC_2.17", "GLIBC_2.3"}
    assert (binary.architectures, binary.os_floor) == ((machine,), (2, 17))
    assert binary.debug_size == (77 if sections else 0)


def test_names_are_found_across_a_large_string_table(tmp_path):
    imports = [f"function_{number:040}" for number in range(70_000)]
    (image,) = read(tmp_path, elf(imports=imports)).images
    assert (image.imports, image.initializers) == (set(imports), {"PyInit__fast"})


@pytest.mark.parametrize("machine", ["amd64", "x86"])
def test_pe_facts_are_those_of_pefile(tmp_path, machine):
    imports = {"python3.dll": [f"Py_{n}" for n in range(100)], "a.dll": ["f"]}
    data = pe(machine, imports=imports, exports=["PyInit_a", "PyInit_b"])
    peer = pefile.PE(data=data)
    (image,) = read(tmp_path, data).images
    assert image.needed == tuple(entry.dll.decode() for entry in peer.DIRECTORY_ENTRY_IMPORT)
    assert image.imports == {each.name.decode() for each in peer.DIRECTORY_ENTRY_IMPORT[0].imports}
    assert image.exports == {each.name.decode() for each in peer.DIRECTORY_ENTRY_EXPORT.symbols}
    assert image.architecture == machine


def test_mach_o_facts_are_those_of_macholib(tmp_path):
    data = fat(macho("x86_64", floor=(10, 13)), macho(needed=["@rpath/a"], imports=["_Py_A"]))
    (tmp_path / "file").write_bytes(data)
    headers = MachO(str(tmp_path / "file")).headers
    binary = read(tmp_path, data)
    linked = [tuple(name for _, _, name in header.walkRelocatables()) for header in headers]
    assert [image.needed for image in binary.images] == linked
    assert [image.minimum_os for image in binary.images] == [(10, 13), (11, 0)]
    assert (binary.architectures, binary.images[1].imports) == (("x86_64", "arm64"), {"_Py_A"})
