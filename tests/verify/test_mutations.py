"""Mutated archives, binaries and metadata give findings, never a traceback or a hang."""

import io
import zipfile

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from forge import Draft
from verify.native import elf, fat, macho, pe
from verify.samples import INFO, LINUX, LINUX_SO, MAC, MAC_SO, PYD, WINDOWS, bom, findings

# A few edits need no shrinking, which would take minutes.
seeded = settings(
    max_examples=100,
    derandomize=True,
    deadline=20_000,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
extremes = st.sampled_from([b"\xff" * 8, b"\xff" * 4, b"\xff\xff\xff\x7f", bytes(8), b"\n", b'"'])
edits = st.lists(
    st.tuples(st.integers(0, 1 << 16), extremes | st.binary(min_size=1, max_size=4)),
    min_size=1,
    max_size=4,
)
VERSIONS = {"libc.so.6": ["GLIBC_2.2.5", "GLIBC_2.14"], "libm.so.6": ["GLIBC_2.2.5"]}
FIELDS = ["Requires-Python: >=3.9", "Provides-Extra: a", "Requires-Dist: b[c]>=1; extra == 'a'"]
MEMBERS = {
    "elf": (LINUX, LINUX_SO, elf(versions=VERSIONS, imports=["Py_A"], rpath="$ORIGIN", debug=8)),
    "stripped elf": (LINUX, LINUX_SO, elf("i686", versions=VERSIONS, sections=False)),
    "pe": (WINDOWS, PYD, pe(imports={"python312.dll": ["Py_A"]}, delayed=["a.dll"])),
    "mach-o": (MAC, MAC_SO, fat(macho("x86_64"), macho(imports=["Py_A"], rpath=["/a"]))),
    "metadata": (
        LINUX,
        f"{INFO}/METADATA",
        Draft(metadata=FIELDS).files[f"{INFO}/METADATA"].encode(),
    ),
    "wheel": (LINUX, f"{INFO}/WHEEL", Draft(tag=LINUX).files[f"{INFO}/WHEEL"].encode()),
    "entry points": (LINUX, f"{INFO}/entry_points.txt", b"[console_scripts]\na = demo.core:f [x]"),
    "sbom": (LINUX, f"{INFO}/sboms/a.json", bom().encode()),
}


def mutate(data, changes):
    """Overwrite bytes in or near the data's fields, since its padding is of no interest."""
    places = [at for at in range(len(data)) if any(data[max(0, at - 3) : at + 1])]
    result = bytearray(data)
    for index, new in changes:
        at = places[index % len(places)]
        result[at : at + len(new)] = new
    return bytes(result)


def contents(raw):
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2])
@seeded
@given(changes=edits, streamed=st.booleans())
def test_a_mutated_archive_fails_or_holds_the_same_files(compression, changes, streamed):
    draft = Draft()
    draft.compression, draft.streamed, draft.zip64 = compression, streamed, streamed
    raw = mutate(draft.to_bytes(), changes)
    if not any(item.severity == "error" for item in findings(raw)):
        assert contents(raw) == contents(draft.to_bytes())


@pytest.mark.parametrize("kind", MEMBERS)
@seeded
@given(changes=edits, keep=st.none() | st.integers(0, 9000))
def test_a_mutated_member_is_not_blamed_on_the_archive(kind, changes, keep):
    tag, path, data = MEMBERS[kind]
    draft = Draft(tag=tag)
    draft.files[path] = mutate(data, changes)[:keep]
    assert not [item for item in findings(draft) if item.code.startswith(("archive", "record"))]


@seeded
@given(changes=edits)
def test_a_mutated_record_is_blamed_on_the_record(changes):
    draft = Draft()
    draft.record = mutate(draft.record_bytes(), changes)
    assert all(item.code.startswith("record") for item in findings(draft))
