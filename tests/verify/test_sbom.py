"""SBOMs in known formats are checked, and other formats are allowed."""

import json

import pytest

from forge import Draft
from verify.samples import INFO, bom, codes, findings


@pytest.mark.parametrize("version", ["1.2", "1.3", "1.4", "1.5", "1.6", "1.7"])
def test_every_cyclonedx_version_has_its_schema(version):
    for licence, expected in (("Zlib", ""), ("Made-Up", "sbom-invalid")):
        text = bom(version, licenses=[{"license": {"id": licence}}])
        assert codes(Draft(files={f"{INFO}/sboms/any.json": text})) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.json", "{", "sbom-invalid"),
        ("a.cdx.json", "{}", "sbom-invalid"),
        ("a.cdx.json", "[]", "sbom-invalid"),
        ("a.json", bom("9.9"), "sbom-unchecked"),
        ("deep.json", bom(x=json.loads("[" * 120 + "]" * 120)), "sbom-unchecked"),
        ("a.spdx.json", '{"spdxVersion": "SPDX-2.3"}', "sbom-invalid"),
        ("a.xml", "<bom>", "sbom-invalid"),
        ("a.xml", "<bom/>", ""),
        ("a.spdx", "SPDXVersion: SPDX-2.3", ""),
        ("a.json", '{"@graph": []}', ""),
    ],
    ids=lambda value: value[:20],
)
def test_each_broken_sbom_has_its_code(name, text, expected):
    assert codes(Draft(files={f"{INFO}/sboms/{name}": text})) == expected


def test_a_schema_error_names_its_place():
    (finding,) = findings(Draft(files={f"{INFO}/sboms/a.json": bom(type="gadget")}))
    assert "/components/0/type" in finding.message
