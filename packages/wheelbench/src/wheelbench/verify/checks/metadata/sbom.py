"""The check of the SBOMs in dist-info/sboms. PEP 770 allows any format there."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.results.wording import some
from wheelbench.wheel import Wheel

if TYPE_CHECKING:
    from jsonschema_rs import Draft7Validator

INVALID = Check.error(
    "sbom-invalid",
    "An SBOM is not well-formed, or breaks its schema.",
    "Generate it again, or update the tool that wrote it.",
)
UNCHECKED = Check.warning(
    "sbom-unchecked",
    "An SBOM is nested too deeply to check, or follows an unknown version of CycloneDX.",
    "Check it with its format's own validator.",
)

_CYCLONEDX_NAMES = (".cdx.json", ".cyclonedx.json", "/bom.json")
_SPDX_FIELDS = {"SPDXID", "creationInfo", "dataLicense", "name", "spdxVersion"}
_DEEPEST = 100


def check_sboms(wheel: Wheel) -> Iterator[Finding]:
    """JSON and XML are well-formed, CycloneDX JSON fits its schema, and SPDX 2 has its fields."""
    for path, data in wheel.documents.items():
        if not path.startswith(f"{wheel.dist_info}/sboms/"):
            continue
        if not data.strip():
            yield INVALID.at(path, "It is empty")
        elif path.endswith(".json") or b'"bomFormat"' in data[:1024]:
            yield from _check_json(path, data)
        elif path.endswith(".xml"):
            yield from _check_xml(path, data)


def _check_json(path: str, data: bytes) -> Iterator[Finding]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        yield INVALID.at(path, f"It is not JSON: {error}")
        return
    keys = document.keys() if isinstance(document, dict) else set()
    if "bomFormat" in keys or path.endswith(_CYCLONEDX_NAMES):
        yield from _check_cyclonedx(path, document)
    elif "spdxVersion" in keys and (missing := _SPDX_FIELDS - keys):
        yield INVALID.at(path, f"It lacks the SPDX fields {some(missing)}")


def _check_cyclonedx(path: str, document: Any) -> Iterator[Finding]:
    version = document.get("specVersion") if isinstance(document, dict) else None
    if not isinstance(version, str):
        yield INVALID.at(path, "It has no CycloneDX specVersion")
        return
    validator = _validator(version)
    if validator is None:
        yield UNCHECKED.at(path, f"CycloneDX {version[:20]!r} has no known schema")
    elif _is_too_deep(document):
        yield UNCHECKED.at(path, f"It is nested over {_DEEPEST} levels deep")
    else:
        try:
            validator.validate(document)
        except ValueError as error:
            place = "/".join(map(str, getattr(error, "instance_path", ())))
            problem = str(error).partition("\n")[0]
            brief = problem if len(problem) < 240 else f"{problem[:120]} ... {problem[-120:]}"
            yield INVALID.at(path, f"It breaks the CycloneDX {version} schema at /{place}: {brief}")


def _is_too_deep(document: Any) -> bool:
    # The validator recurses on the C stack, where an overflow ends the process.
    level = [document]
    for _ in range(_DEEPEST):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(level)


@cache
def _validator(version: str) -> "Draft7Validator | None":
    # The schemas are cyclonedx-python-lib's. Its own validator takes over ten seconds for one
    # of maturin's SBOMs, nearly all in a pure-Python parser of URLs.
    import jsonschema_rs
    from cyclonedx import schema

    folder = Path(schema.__file__).with_name("_res")
    files = {file.name: file for file in folder.glob("*.schema.json")}
    main = files.get(f"bom-{version}.SNAPSHOT.schema.json")
    if main is None:
        return None

    def retrieve(uri: str) -> Any:
        return json.loads(files[uri.rpartition("/")[2]].read_bytes())

    return jsonschema_rs.Draft7Validator(
        json.loads(main.read_bytes()), validate_formats=True, retriever=retrieve
    )


def _check_xml(path: str, data: bytes) -> Iterator[Finding]:
    from xml.parsers import expat

    try:
        expat.ParserCreate().Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        yield INVALID.at(path, f"It is not XML: {error}")
