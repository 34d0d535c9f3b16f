"""Checks of the zip archive and of its members' names."""

import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.wheel import Fault, Wheel, install_location
from wheelbench.wheel.inflate import BZIP2, LZMA

_REPACK = "Repack the wheel with `wheel unpack` and `wheel pack`, or build it again."
_REFETCH = "Download or build the wheel again."
UNREADABLE = Check.error(
    "archive-unreadable", "The file is no zip archive, or is truncated.", _REFETCH
)
LIMIT = Check.error(
    "archive-limit",
    "The wheel is past a limit on entries, metadata size or expansion.",
    "Split the wheel, or leave out what makes it so large.",
)
LAYOUT = Check.error(
    "archive-layout",
    "Members overlap, or some bytes belong to no member, so installers read different files.",
    _REPACK,
)
HEADER = Check.error(
    "archive-header", "A member's own header disagrees with the directory.", _REPACK
)
DATA = Check.error("archive-data", "A member cannot be inflated to its stated size.", _REFETCH)
CRC = Check.error("archive-crc", "A member's bytes do not match its CRC-32.", _REFETCH)
COMPRESSION = Check.warning(
    "archive-compression",
    "A member is compressed with bzip2 or LZMA, which not every installer reads.",
    "Compress it with deflate.",
)
DUPLICATE = Check.error(
    "archive-duplicate", "A name is stored more than once.", "Store each file once."
)
ESCAPE = Check.error(
    "archive-escape",
    "A name leads out of the folder that the wheel is installed in.",
    "Remove '..' from the name. Files for other folders go under .data.",
)
ABSOLUTE = Check.error(
    "archive-absolute", "A name is absolute.", "Name it relative to the wheel's root."
)
NAME = Check.error(
    "archive-name",
    "A name has a backslash, a control character, or a part that is empty, '.' or too long.",
    "Use plain names with one forward slash between them.",
)
COLLISION = Check.error(
    "archive-collision",
    "Two members install to one path, or one is a file where another needs a folder.",
    "Rename or remove one of them.",
)
CASE_COLLISION = Check.error(
    "archive-case-collision",
    "Two names differ only in case or Unicode form, and are one on macOS or Windows.",
    "Rename or remove one of them.",
)
CASE_OVERLAP = Check.warning(
    "archive-case-overlap",
    "Such names are in a wheel for Linux only, or are folders without Python code.",
    "Rename one of them, so that the wheel unpacks alike everywhere.",
)
LINK = Check.error(
    "archive-link",
    "A member is a symbolic link, a device or another special file.",
    "Store the file itself: installers write a link as a text file.",
)
WINDOWS_NAME = Check.error(
    "archive-windows-name",
    "Windows cannot hold a name in a wheel that installs there.",
    "Rename the file.",
)
FILE_NAME = Check.error(
    "metadata-file-name",
    "The file name is not that of a wheel.",
    "Name it NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.",
)

_BY_FAULT = {"name": FILE_NAME, "unreadable": UNREADABLE, "limit": LIMIT, "layout": LAYOUT}
_BY_FAULT |= {"header": HEADER, "data": DATA, "crc": CRC}
# Nearly every name is like this, and needs no closer look.
_PLAIN = re.compile(r"(?:[\w@+-][\w@+. -]*+/?)++", re.ASCII)
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
_IRREGULAR = re.compile(r"[\x00-\x1f\x7f\\]")
_LONGEST_PART = 255
_LONGEST_PATH = 4096
_WINDOWS_CHARACTER = re.compile(r'[<>:"|?*]')
_WINDOWS_DEVICE = re.compile(
    r"/(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9¹²³]) *[./]", re.IGNORECASE
)


def fault_finding(fault: Fault) -> Finding:
    """Report damage that the reader met."""
    return _BY_FAULT[fault.kind].at(fault.path, fault.detail[:1].upper() + fault.detail[1:])


def check_damage(wheel: Wheel) -> Iterator[Finding]:
    """Headers, layout, compressed data and CRCs are sound."""
    return map(fault_finding, wheel.faults)


def check_compression(wheel: Wheel) -> Iterator[Finding]:
    """Members are stored or deflated."""
    for member in wheel.members:
        if member.compression in (BZIP2, LZMA):
            method = "bzip2" if member.compression == BZIP2 else "LZMA"
            yield COMPRESSION.at(member.path, f"It is compressed with {method}")


def check_duplicates(wheel: Wheel) -> Iterator[Finding]:
    """No file is stored twice."""
    counts = Counter(member.path for member in wheel.members if not member.is_folder)
    for path, count in counts.items():
        if count > 1:
            yield DUPLICATE.at(path, f"It is stored {count} times")


def check_names(wheel: Wheel) -> Iterator[Finding]:
    """Every name is a plain path below the root."""
    for member in wheel.members:
        path = member.path
        if len(path) <= _LONGEST_PART and _PLAIN.fullmatch(path):
            continue
        parts = path.replace("\\", "/").removesuffix("/").split("/")
        if _ABSOLUTE.match(path):
            yield ABSOLUTE.at(path, "The name is absolute")
        elif ".." in parts:
            yield ESCAPE.at(path, "The name has '..', and can leave the root")
        elif match := _IRREGULAR.search(path):
            yield NAME.at(path, f"The name has the character {match[0]!r}")
        elif ("" in parts or "." in parts) and path != "./":
            yield NAME.at(path, "A part of the name is empty or '.'")
        elif len(path) > _LONGEST_PATH or max(map(len, map(str.encode, parts))) > _LONGEST_PART:
            yield NAME.at(path, "The name is too long for a file system")


def check_kinds(wheel: Wheel) -> Iterator[Finding]:
    """Every member is a file or an empty folder entry."""
    for member in wheel.members:
        kind = stat.S_IFMT(member.mode)
        if kind == stat.S_IFLNK:
            yield LINK.at(member.path, "It is a symbolic link")
        elif kind not in (0, stat.S_IFREG, stat.S_IFDIR):
            yield LINK.at(member.path, f"Its mode {member.mode:o} is no file's")
        elif member.is_folder and member.size:
            found = f"It is named as a folder, but holds {member.size:,} bytes"
            yield LAYOUT.at(member.path, found)


def check_windows_names(wheel: Wheel) -> Iterator[Finding]:
    """Windows can hold every name, if the wheel installs there."""
    if not any(platform.family.has_windows_names for platform in wheel.name.platform_tags):
        return
    for path in wheel.files:
        closed = f"/{path}/"
        if match := _WINDOWS_CHARACTER.search(path):
            found = f"Windows forbids {match[0]!r} in a name"
        elif match := _WINDOWS_DEVICE.search(closed):
            found = f"On Windows, {match[1]!r} names a device"
        elif " /" in closed or "./" in closed.replace("/../", "/").replace("/./", "/"):
            found = "Windows drops a dot or a space from the end of a name"
        else:
            continue
        yield WINDOWS_NAME.at(path, found)


def check_collisions(wheel: Wheel) -> Iterator[Finding]:
    """No two members are installed at one place, on any file system."""
    keeps_case = all(platform.family.is_case_sensitive for platform in wheel.name.platform_tags)
    case_check = CASE_OVERLAP if keeps_case else CASE_COLLISION
    places: dict[str, str] = {}
    folders: dict[str, None] = {}
    for path in wheel.files:
        place = _place(path)
        other = places.setdefault(_fold(place), path)
        if other != path and _place(other) == place:
            yield COLLISION.at(path, f"It installs to the same path as {other}")
        elif other != path:
            yield case_check.at(path, f"It and {other} are one file on macOS or Windows")
        _add_parents(place, folders)
    for member in wheel.members:
        if member.is_folder:
            _add_parents(_place(member.path), folders)

    spellings: dict[str, str] = {}
    sources = (_place(path) for path in wheel.files if path.endswith(".py"))
    packages = {source.rpartition("/")[0] for source in sources}
    for folder in folders:
        file = places.get(_fold(folder))
        if file is not None:
            check = COLLISION if _place(file) == folder else case_check
            yield check.at(file, f"It is a file, and {folder}/ is a folder")
        other = spellings.setdefault(_fold(folder), folder)
        if other != folder:
            check = case_check if {folder, other} & packages else CASE_OVERLAP
            yield check.at(f"{folder}/", f"It and {other}/ are one folder on macOS or Windows")


def _place(path: str) -> str:
    scheme, inner = install_location(path)
    return inner if scheme == "site" else path


def _fold(name: str) -> str:
    if name.isascii():
        return name if name.islower() else name.lower()
    return unicodedata.normalize("NFD", name).lower()


def _add_parents(path: str, folders: dict[str, None]) -> None:
    # An overlong name is reported as such. Its many parents would take quadratic memory.
    parent = path.rpartition("/")[0] if len(path) <= _LONGEST_PATH else ""
    while parent and parent not in folders:
        folders[parent] = None
        parent = parent.rpartition("/")[0]
