"""The one table of findings. Messages, `--explain` and docs/findings.md all come from it."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Finding, Severity
from wheelbench.results.wording import one_line


@dataclass(frozen=True)
class Check:
    """A stable code, what it means, and what to do about it."""

    code: str
    severity: Severity
    summary: str
    remedy: str


def _error(code: str, summary: str, remedy: str) -> Check:
    return Check(code, "error", summary, remedy)


def _warning(code: str, summary: str, remedy: str) -> Check:
    return Check(code, "warning", summary, remedy)


_REPACK = "Repack the wheel with `wheel unpack` and `wheel pack`, or build it again."
_REWRITE = "Build the wheel again, and let the last tool that changes it write RECORD."
_REFETCH = "Download or build the wheel again."
_WRONG_RELEASE = "Check that the RECORD is this release's, and download the wheel again."

CHECKS: tuple[Check, ...] = (
    _error("archive-unreadable", "The file is no zip archive, or is truncated.", _REFETCH),
    _error(
        "archive-limit",
        "The wheel is past a limit on entries, metadata size or expansion.",
        "Split the wheel, or leave out what makes it so large.",
    ),
    _error(
        "archive-layout",
        "Members overlap, or some bytes belong to no member, so installers read different files.",
        _REPACK,
    ),
    _error("archive-header", "A member's own header disagrees with the directory.", _REPACK),
    _error("archive-data", "A member cannot be inflated to its stated size.", _REFETCH),
    _error("archive-crc", "A member's bytes do not match its CRC-32.", _REFETCH),
    _warning(
        "archive-compression",
        "A member is compressed with bzip2 or LZMA, which not every installer reads.",
        "Compress it with deflate.",
    ),
    _error("archive-duplicate", "A name is stored more than once.", "Store each file once."),
    _error(
        "archive-escape",
        "A name leads out of the folder that the wheel is installed in.",
        "Remove '..' from the name. Files for other folders go under .data.",
    ),
    _error("archive-absolute", "A name is absolute.", "Name it relative to the wheel's root."),
    _error(
        "archive-name",
        "A name has a backslash, a control character, or a part that is empty, '.' or too long.",
        "Use plain names with one forward slash between them.",
    ),
    _error(
        "archive-collision",
        "Two members install to one path, or one is a file where another needs a folder.",
        "Rename or remove one of them.",
    ),
    _error(
        "archive-case-collision",
        "Two names differ only in case or Unicode form, and are one on macOS or Windows.",
        "Rename or remove one of them.",
    ),
    _warning(
        "archive-case-overlap",
        "Such names are in a wheel for Linux only, or are folders without Python code.",
        "Rename one of them, so that the wheel unpacks alike everywhere.",
    ),
    _error(
        "archive-link",
        "A member is a symbolic link, a device or another special file.",
        "Store the file itself: installers write a link as a text file.",
    ),
    _error(
        "archive-windows-name",
        "Windows cannot hold a name in a wheel that installs there.",
        "Rename the file.",
    ),
    _error("record-absent", "There is no RECORD.", _REWRITE),
    _error(
        "record-syntax",
        "A line of RECORD is not a path, a hash and a size in UTF-8 CSV.",
        "Write RECORD with a CSV writer, which quotes commas and quotation marks.",
    ),
    _error("record-hash", "A file's hash is not the one in RECORD.", _REWRITE),
    _error("record-size", "A file's size is not the one in RECORD.", _REWRITE),
    _error(
        "record-algorithm",
        "RECORD names a hash algorithm that is unknown or weaker than SHA-256.",
        "Use sha256.",
    ),
    _error("record-no-hash", "A file's row has no hash.", _REWRITE),
    _error("record-missing-file", "RECORD lists a file that is not there.", _REWRITE),
    _error("record-unlisted-file", "A file has no row in RECORD.", _REWRITE),
    _error("record-duplicate", "RECORD lists a path more than once.", _REWRITE),
    _warning(
        "record-form",
        "RECORD has backslashes, a byte order mark, a row without a size, or no row for itself.",
        "Update the tool that wrote RECORD: strict installers refuse this.",
    ),
    _error(
        "metadata-file-name",
        "The file name is not that of a wheel.",
        "Name it NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.",
    ),
    _error(
        "metadata-dist-info",
        "There is not exactly one dist-info folder, named for the file's project and version.",
        "Set the name and version in the project, and do not rename a built wheel.",
    ),
    _error("metadata-absent", "METADATA or WHEEL is missing.", "Build with a PEP 517 backend."),
    _error(
        "metadata-syntax",
        "METADATA or WHEEL is not UTF-8 text with one field to a line.",
        "Look for a line break in a value, or update the build backend.",
    ),
    _error(
        "metadata-name",
        "METADATA's name is missing, invalid or not the file's.",
        "Set the name in the project, and do not rename a built wheel.",
    ),
    _error(
        "metadata-version",
        "METADATA's version is missing, invalid or not the file's.",
        "Set the version in the project, and do not rename a built wheel.",
    ),
    _error(
        "metadata-field",
        "A field of METADATA or WHEEL is missing, repeated or invalid.",
        "Correct it in the project, or update the build backend.",
    ),
    _warning(
        "metadata-dubious",
        "Installers accept a field, but it is unlikely to do what was meant.",
        "Correct it in the project, or update the build backend.",
    ),
    _error(
        "metadata-tags",
        "The tags or build numbers of WHEEL and the file name differ, or no Python takes the tags.",
        "Change tags with `wheel tags`, which rewrites both.",
    ),
    _error(
        "metadata-requirement",
        "A requirement, an extra or Requires-Python is invalid.",
        "Correct it in the project: installers refuse or ignore it.",
    ),
    _error(
        "metadata-license",
        "A declared licence file is missing, or the licence expression is invalid.",
        "Correct `license` or `license-files` in the project.",
    ),
    _error(
        "metadata-entry-point",
        "An entry point is malformed, or a script is installed twice or names a missing module.",
        "Write it as `name = package.module:function`, and ship that module.",
    ),
    _error(
        "metadata-data-layout",
        "The .data folder is misnamed, or holds something outside the five schemes.",
        "Use NAME-VERSION.data with purelib, platlib, headers, scripts or data below it.",
    ),
    _error(
        "sbom-invalid",
        "An SBOM is not well-formed, or breaks its schema.",
        "Generate it again, or update the tool that wrote it.",
    ),
    _warning(
        "sbom-unchecked",
        "An SBOM is nested too deeply to check, or follows an unknown version of CycloneDX.",
        "Check it with its format's own validator.",
    ),
    _error(
        "binary-unreadable",
        "A binary's headers are damaged, or a file that is named as an extension is no library.",
        "Build it again, and check the tools that strip or patch it.",
    ),
    _error(
        "binary-in-pure-wheel",
        "A wheel for any platform holds code that is compiled for one.",
        "Build one wheel for each platform, with that platform's tag.",
    ),
    _warning(
        "binary-portable-set",
        "A wheel for any platform holds programs or libraries for several systems.",
        "Build one wheel for each platform, so that installers refuse the others.",
    ),
    _error(
        "binary-format",
        "A binary is for another operating system than the tag's.",
        "Remove it, and build in a clean folder.",
    ),
    _error(
        "binary-architecture",
        "A binary lacks an architecture that the tag promises.",
        "Compile it for the tag's architecture, or correct the tag.",
    ),
    _error(
        "binary-libc",
        "A binary needs glibc under a musllinux tag, or musl under a manylinux tag.",
        "Build it against the tag's C library.",
    ),
    _error(
        "binary-symbol-version",
        "A binary needs a newer glibc, libstdc++, musl or other library than the tag promises.",
        "Build against older libraries, or raise the tag.",
    ),
    _error(
        "binary-macos-floor",
        "A binary needs a newer macOS or iOS than the tag promises.",
        "Set one deployment target for it and all that it links, or raise the tag.",
    ),
    _warning(
        "binary-macos-minor",
        "A binary needs a later update of the tag's macOS, which no tag can say.",
        "Set MACOSX_DEPLOYMENT_TARGET to a version that ends in .0.",
    ),
    _error(
        "binary-suffix",
        "The tag's Python does not import an extension with this file name.",
        "Build with the Python that the tag names, in a clean folder.",
    ),
    _warning(
        "binary-spare-extension",
        "An extension is for another Python, or its tag promises more Pythons than it serves.",
        "Ship one build of each extension, under its own Python's tag.",
    ),
    _error(
        "binary-init-symbol",
        "An extension does not export the function that Python calls to import it.",
        "Give the module the same name in its source and in its file name, and export it.",
    ),
    _warning(
        "binary-not-extension",
        "A file is named as an extension, but is empty or starts no module.",
        "If ctypes or cffi loads it, name it as a plain library.",
    ),
    _error(
        "binary-abi3",
        "An abi3 binary imports a symbol outside the stable ABI of the tag's Python.",
        "Compile with Py_LIMITED_API set to the tag's version, or change the tag.",
    ),
    _error(
        "binary-free-threading",
        "An extension and its tag disagree on whether Python has the GIL.",
        "Build with the tag's Python. On Windows, free threading also needs Py_GIL_DISABLED.",
    ),
    _error(
        "binary-python-library",
        "A binary links to a Python library that the tag's Python lacks, or a .pyd links to none.",
        "On Windows, link to the tag's DLL (python3.dll for abi3). Elsewhere, link to none.",
    ),
    _error(
        "binary-needed-library",
        "A needed library is neither bundled nor part of the platform.",
        "Bundle it with auditwheel, delocate or delvewheel, or link it statically.",
    ),
    _error(
        "binary-unreachable-library",
        "A needed library is bundled where the loader does not look.",
        "Add its folder to the search path, or put it beside the binary on Windows.",
    ),
    _warning(
        "binary-dependency-library",
        "A needed library is not bundled, and the names suggest that a dependency supplies it.",
        "Make sure that the dependency has it, and that it is found or loaded first.",
    ),
    _warning(
        "binary-host-library",
        "A needed library is left to the machine: the Visual C++ runtime, or any under `linux`.",
        "Bundle it with auditwheel or delvewheel, or link it statically.",
    ),
    _warning(
        "binary-build-path",
        "A library search path names a folder of the build machine, or the current folder.",
        "Keep only paths that start with $ORIGIN or @loader_path.",
    ),
    _warning(
        "binary-debug-data",
        "The wheel carries debug data.",
        "Strip it, and publish the symbols separately.",
    ),
    _warning(
        "content-top-level",
        "A top-level name is one that many projects use, or that nothing can import.",
        "Move it into the package, or leave it out of the wheel.",
    ),
    _warning("content-build-file", "A file is left over from a build.", "Leave it out."),
    _warning(
        "content-shadowed",
        "A package hides a stub or a module of the same name.",
        "Move it into the package as `__init__`, or remove it.",
    ),
    _warning(
        "content-no-license",
        "The wheel neither names a licence nor carries one.",
        "Set `license` and `license-files` in the project.",
    ),
    _error(
        "folder-metadata",
        "Wheels of one version differ in their metadata. Resolvers read only one of them.",
        "Build all from one commit, and put platform differences in environment markers.",
    ),
    _warning(
        "folder-extras",
        "Wheels of one version differ in what their extras require.",
        "Put platform differences in environment markers.",
    ),
    _error(
        "folder-python-files",
        "Wheels of one version differ in their Python files.",
        "Build all from one commit, or waive a file that is generated for each platform.",
    ),
    _warning(
        "folder-subfolders",
        "Wheels of one version, in different subfolders, differ in metadata or Python files.",
        "If they are one release, build all from one commit.",
    ),
    _error(
        "folder-shared-path",
        "Two packages install the same path or command.",
        "Ship it in one of them only: each overwrites and uninstalls the other's.",
    ),
    _error("release-changed", "A file differs from the release's.", _WRONG_RELEASE),
    _error("release-missing", "A file of the release is not there.", _WRONG_RELEASE),
    _error("release-extra", "A file is no part of the release.", _WRONG_RELEASE),
    _error(
        "installed-stray",
        "A distribution's folder holds a file that no RECORD lists.",
        "Remove the file.",
    ),
    _warning(
        "installed-unowned",
        "A file or folder in site-packages belongs to no distribution.",
        "Remove it, unless you put it there.",
    ),
    _error(
        "installed-twice",
        "An environment has two dist-info folders for one project.",
        "Uninstall the project until it is gone, and install it again.",
    ),
    _error(
        "manifest-missing-file",
        "The wheel lacks a file that its manifest expects.",
        "Ship the file, or run `wheelbench manifest update` if it is meant to go.",
    ),
    _error(
        "manifest-unexpected-file",
        "The wheel has a file that its manifest does not list.",
        "Leave it out, or run `wheelbench manifest update` if it is meant to ship.",
    ),
    _error(
        "manifest-library",
        "A binary links to a library that its manifest does not allow.",
        "Remove the link, or add the library to the manifest.",
    ),
    _error(
        "manifest-floor",
        "The wheel needs a newer platform than its manifest promises.",
        "Build for the older platform, or raise the floor in the manifest.",
    ),
    _error(
        "manifest-size",
        "The wheel is over its manifest's size budget.",
        "Find the growth with `wheelbench diff`, or raise the budget.",
    ),
    _warning(
        "manifest-host-floor",
        "A wheel from the host's compiler cannot promise the manifest's floor.",
        "Build releases with cibuildwheel or `--toolchain zig`.",
    ),
    _error(
        "manifest-no-terms",
        "The manifest has terms for other platforms, and none for the wheel's.",
        "Run `wheelbench manifest update` with this wheel, or add a table for its platform.",
    ),
    _warning(
        "manifest-empty",
        "The manifest asks nothing of any wheel, so no contract was checked.",
        "Fill it in with `wheelbench manifest update`, or remove it.",
    ),
    _error(
        "import-failed",
        "In the test step, a package or an extension does not import with what is declared.",
        "Declare what it needs as a dependency, or ship it.",
    ),
    _error(
        "import-missing-package",
        "In the test step, the wheel lacks the package of its own name, or all of its source's.",
        "Tell the build backend where the packages are.",
    ),
    _error(
        "import-missing-dll",
        "In the test step, a binary needs a DLL that this machine has and a clean Windows lacks.",
        "Ship it, as delvewheel does, or link it statically.",
    ),
    _warning("waiver-unused", "A waiver matched no finding.", "Remove it from `ignore`."),
)

_BY_CODE = {check.code: check for check in CHECKS}


def lookup(code: str) -> Check:
    """Return the check with this code."""
    if code not in _BY_CODE:
        raise UsageError(f"'{code}' is not the code of a finding. {suggestion(code, _BY_CODE)}")
    return _BY_CODE[code]


def finding(code: str, path: str, found: str, remedy: str = "") -> Finding:
    """Make a finding whose message says what was found, and then the remedy."""
    check = lookup(code)
    message = f"{found.rstrip('.')}. {remedy or check.remedy}"
    return Finding(code, check.severity, one_line(path), one_line(message))


def some(names: Iterable[str], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    ordered = sorted(names)
    rest = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest


def explain(code: str) -> str:
    """Describe one code for the terminal."""
    check = lookup(code)
    paragraphs = (f"{check.code} ({check.severity})", check.summary, f"Remedy: {check.remedy}")
    return "\n\n".join(textwrap.fill(paragraph, 80) for paragraph in paragraphs)
