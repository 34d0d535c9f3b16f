"""Give a native wheel a CycloneDX SBOM that names what is linked in (PEP 770)."""

import base64
import uuid
import zipfile
from importlib import metadata
from pathlib import Path

from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model.bom import Bom, BomMetaData
from cyclonedx.model.component import Component, ComponentType
from cyclonedx.model.tool import ToolRepository
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from wheelbench.build.amending import amend
from wheelbench.build.embedded import Embedded, candidates, embedded_in
from wheelbench.build.request import Provenance
from wheelbench.errors import StepError
from wheelbench.manifest import origin
from wheelbench.manifest.linking import bundled_library, shipped_libraries
from wheelbench.manifest.names import library_name
from wheelbench.process import Task
from wheelbench.redaction import redact_all
from wheelbench.wheel import Member, UnreadableError, Wheel, read_wheel

_LINKAGE = "wheelbench:linkage"


def add_sbom(task: Task, path: Path, provenance: Provenance) -> Path:
    """Return a copy of the wheel with its SBOM. A damaged one is left for the verifier to name."""
    try:
        wheel = read_wheel(path)
    except UnreadableError:
        wheel = None
    if wheel is None or wheel.faults or wheel.record is None or wheel.dist_info is None:
        task.note("no SBOM was added: the wheel is damaged, and `wheelbench verify` says how")
        return path
    if f"{wheel.dist_info}/{origin.SBOM_PATH}" in wheel.files:
        raise StepError(f"the build wrote {origin.SBOM_PATH} itself. Give that SBOM another name.")
    added = {f"{wheel.dist_info}/{origin.SBOM_PATH}": describe(wheel, provenance).encode()}
    return amend(path, added, task.scratch / "with-sbom")


def describe(wheel: Wheel, provenance: Provenance) -> str:
    """Return the SBOM. It holds no date, no path of this machine, and nothing random."""
    provenance = Provenance(**redact_all(vars(provenance)))
    name, version = wheel.name.package, str(wheel.name.version)
    purl = PackageURL("pypi", None, name, version, {"file_name": wheel.name.text})
    root = Component(name=name, version=version, purl=purl, bom_ref=str(purl))
    files = {binary.path: _file(wheel.files[binary.path]) for binary in wheel.binaries}
    links = _links(wheel, files, provenance)
    components = {each.bom_ref.value: each for linked in links.values() for each in linked}
    components |= {each.bom_ref.value: each for each in files.values()}

    record = f"{wheel.dist_info}/RECORD"
    contents = sorted((path, file.digest) for path, file in wheel.files.items() if path != record)
    bom = Bom(
        serial_number=uuid.uuid5(uuid.NAMESPACE_URL, ascii([str(purl), provenance, contents])),
        metadata=_metadata(root, provenance),
        components=components.values(),
    )
    bom.register_dependency(root, files.values())
    for path, linked in links.items():
        bom.register_dependency(files[path], [components[each.bom_ref.value] for each in linked])
    return JsonV1Dot6(bom).output_as_string(indent=2) + "\n"


def _metadata(root: Component, provenance: Provenance) -> BomMetaData:
    values = [
        ("wheelbench:format", str(origin.SBOM_FORMAT)),
        (origin.BUILDER_PROPERTY, provenance.builder),
        (origin.TOOLCHAIN_PROPERTY, provenance.toolchain),
        ("wheelbench:compiler", provenance.compiler),
        *(("wheelbench:build-requirement", line) for line in provenance.requirements),
    ]
    tool = Component(
        name="wheelbench",
        version=metadata.version("wheelbench"),
        type=ComponentType.APPLICATION,
        bom_ref="tool:wheelbench",
    )
    result = BomMetaData(
        component=root,
        tools=ToolRepository(components=[tool]),
        properties=[Property(name=name, value=value) for name, value in values if value],
    )
    # The constructor takes None to mean now.
    result.timestamp = None  # type: ignore[assignment]
    return result


def _links(
    wheel: Wheel, files: dict[str, Component], provenance: Provenance
) -> dict[str, list[Component]]:
    """Map each binary to what it links, dynamically or statically."""
    shipped = shipped_libraries(wheel)
    possible = candidates(provenance)
    links = {}
    with zipfile.ZipFile(wheel.path) as archive:
        for binary in wheel.binaries:
            names = map(library_name, binary.needed)
            linked = [files[shipped[n]] if n in shipped else _system_library(n) for n in names]
            # A bundled library was built elsewhere, from requirements that are not known here.
            if not bundled_library(binary.path):
                found = embedded_in(archive, binary, possible)
                linked += [_static_library(each, provenance) for each in found]
            links[binary.path] = linked
    return links


def _file(member: Member) -> Component:
    bundled = bundled_library(member.path)
    digest = base64.urlsafe_b64decode(member.digest.partition("=")[2] + "=").hex()
    return Component(
        name=bundled or member.path,
        type=ComponentType.LIBRARY if bundled else ComponentType.FILE,
        bom_ref=f"file:{member.path}",
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=digest)],
        properties=[
            Property(name=_LINKAGE, value="bundled" if bundled else "own"),
            Property(name="wheelbench:path", value=member.path),
        ],
    )


def _system_library(name: str) -> Component:
    linkage = Property(name=_LINKAGE, value="dynamic")
    return Component(name=name, bom_ref=f"dynamic:{name}", properties=[linkage])


def _static_library(code: Embedded, provenance: Provenance) -> Component:
    return Component(
        name=code.name,
        version=code.version,
        purl=PackageURL("pypi", None, code.name, code.version) if code.from_pypi else None,
        description=None if code.from_pypi else f"As shipped with {provenance.compiler or 'zig'}",
        bom_ref=f"static:{code.name}",
        properties=[Property(name=_LINKAGE, value="static")],
    )
