"""Checks of files against a RECORD: their own, or that of a release."""

import base64
from collections import Counter
from collections.abc import Iterator, Mapping

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.wheel import Member, Record, Row, Wheel
from wheelbench.wheel.record import ALGORITHMS

_REWRITE = "Build the wheel again, and let the last tool that changes it write RECORD."
_WRONG_RELEASE = "Check that the RECORD is this release's, and download the wheel again."
RECORD_ABSENT = Check.error("record-absent", "There is no RECORD.", _REWRITE)
SYNTAX = Check.error(
    "record-syntax",
    "A line of RECORD is not a path, a hash and a size in UTF-8 CSV.",
    "Write RECORD with a CSV writer, which quotes commas and quotation marks.",
)
HASH = Check.error("record-hash", "A file's hash is not the one in RECORD.", _REWRITE)
SIZE = Check.error("record-size", "A file's size is not the one in RECORD.", _REWRITE)
ALGORITHM = Check.error(
    "record-algorithm",
    "RECORD names a hash algorithm that is unknown or weaker than SHA-256.",
    "Use sha256.",
)
NO_HASH = Check.error("record-no-hash", "A file's row has no hash.", _REWRITE)
MISSING_FILE = Check.error(
    "record-missing-file", "RECORD lists a file that is not there.", _REWRITE
)
UNLISTED_FILE = Check.error("record-unlisted-file", "A file has no row in RECORD.", _REWRITE)
DUPLICATE = Check.error("record-duplicate", "RECORD lists a path more than once.", _REWRITE)
FORM = Check.warning(
    "record-form",
    "RECORD has backslashes, a byte order mark, a row without a size, or no row for itself.",
    "Update the tool that wrote RECORD: strict installers refuse this.",
)
RELEASE_CHANGED = Check.error(
    "release-changed", "A file differs from the release's.", _WRONG_RELEASE
)
RELEASE_MISSING = Check.error(
    "release-missing", "A file of the release is not there.", _WRONG_RELEASE
)
RELEASE_EXTRA = Check.error("release-extra", "A file is no part of the release.", _WRONG_RELEASE)

_STRONG = ALGORITHMS - {"md5", "sha1", "sha224", "sha3_224"}


def check_record(wheel: Wheel) -> Iterator[Finding]:
    """RECORD lists every member once, with its hash and size."""
    if wheel.dist_info is None:
        yield RECORD_ABSENT.at("", "The wheel has no dist-info folder, and so no RECORD")
        return
    own = f"{wheel.dist_info}/RECORD"
    if own not in wheel.files:
        yield RECORD_ABSENT.at(own, "The wheel has no RECORD")
    if wheel.record:
        yield from _check_installable(wheel.record, own)
        yield from form_findings(wheel.record, own)
        yield from compare_files(wheel.record, wheel.files, own)


def form_findings(record: Record, own: str) -> Iterator[Finding]:
    """Every line is a row, and no path has two."""
    for problem in record.problems:
        yield SYNTAX.at(own, f"In RECORD, {problem}")
    if len(record.by_path) < len(record.rows):
        for path, count in Counter(row.path for row in record.rows).items():
            if count > 1:
                yield DUPLICATE.at(path, f"RECORD lists it {count} times")
    for path in record.backslashed:
        yield FORM.at(path, "RECORD spells its path with backslashes")
    if own not in record.by_path:
        yield FORM.at(own, "RECORD has no row for itself")
    elif record.by_path[own].digest:
        yield HASH.at(own, "RECORD gives a hash for itself, which cannot be right")


def compare_files(
    record: Record, files: Mapping[str, Member], own: str, remedy: str = ""
) -> Iterator[Finding]:
    """The rows and the files are the same set, and agree."""
    exempt = unhashed_paths(own)
    for row in record.rows:
        member = files.get(row.path)
        if row.path == own or _is_folder_row(row) or (row.path in exempt and not row.digest):
            continue
        if member is None:
            found = "RECORD lists it, but there is no such file"
            if row.path.lstrip("./") in files:
                found += f", only {row.path.lstrip('./')}"
            yield MISSING_FILE.at(row.path, found, remedy)
        elif not row.digest:
            yield NO_HASH.at(row.path, "Its row in RECORD has no hash")
        else:
            if row.size is None:
                yield FORM.at(row.path, "Its row in RECORD has no size")
            yield from compare_row(row, member, remedy)
    for path in files:
        if path not in record.by_path and path not in exempt:
            yield UNLISTED_FILE.at(path, "RECORD has no row for it", remedy)


def compare_row(row: Row, member: Member, remedy: str = "") -> Iterator[Finding]:
    """One file has the hash and size of its row."""
    if row.digest != member.digest:
        if row.algorithm not in _STRONG:
            quality = "too weak" if row.algorithm in ALGORITHMS else "no known algorithm"
            found = f"RECORD hashes it with {row.algorithm[:40]!r}, which is {quality}"
            yield ALGORITHM.at(row.path, found)
        actual = _digest_like(row, member)
        if actual and actual != row.digest:
            yield HASH.at(row.path, _mismatch(row.digest, actual), remedy)
    if row.size is not None and row.size != member.size:
        found = f"It has {member.size:,} bytes, but RECORD says {row.size:,}"
        yield SIZE.at(row.path, found, remedy)


def compare_release(release: Record, files: Mapping[str, Member], own: str) -> Iterator[Finding]:
    """The files are exactly those of a release."""
    exempt = unhashed_paths(own)
    for row in release.rows:
        member = files.get(row.path)
        if (row.path in exempt and not row.digest) or _is_folder_row(row):
            continue
        if member is None:
            yield RELEASE_MISSING.at(row.path, "The release has it, but it is not here")
        elif row.algorithm not in _STRONG:
            found = "The release's RECORD has no strong hash for it, and so proves nothing"
            yield RELEASE_CHANGED.at(row.path, found)
        elif (actual := _digest_like(row, member)) != row.digest:
            found = f"Its hash is {actual or 'unknown'}, but the release's is {row.digest[:100]}"
            yield RELEASE_CHANGED.at(row.path, found)
        elif row.size not in (None, member.size):
            found = f"It has {member.size:,} bytes, but the release's has {row.size:,}"
            yield RELEASE_CHANGED.at(row.path, found)
    for path in files:
        if path not in release.by_path and path not in exempt:
            yield RELEASE_EXTRA.at(path, "The release has no such file")


def unhashed_paths(own: str) -> set[str]:
    """RECORD and its signatures, whose hashes it cannot hold."""
    return {own, f"{own}.jws", f"{own}.p7s"}


def _check_installable(record: Record, own: str) -> Iterator[Finding]:
    if record.first_empty_line:
        found = f"In RECORD, line {record.first_empty_line} is empty, which crashes pip"
        remedy = "Write no blank line, and open the file with newline='' for a CSV writer."
        yield SYNTAX.at(own, found, remedy)
    if record.has_byte_order_mark:
        found = "RECORD starts with a byte order mark, which installers take for part of a path"
        yield FORM.at(own, found)


def _is_folder_row(row: Row) -> bool:
    # Some repair tools list folders, which installers pass over.
    return row.path.endswith("/") and not row.size


def _digest_like(row: Row, member: Member) -> str:
    digests = (member.digest, *member.other_digests)
    return next((digest for digest in digests if digest.startswith(f"{row.algorithm}=")), "")


def _mismatch(stated: str, actual: str) -> str:
    raw = base64.urlsafe_b64decode(actual.partition("=")[2] + "==")
    value = stated.partition("=")[2]
    spellings = (base64.b64encode(raw).decode(), base64.urlsafe_b64encode(raw).decode(), raw.hex())
    if value.rstrip("=") in (spelling.rstrip("=") for spelling in spellings):
        return f"RECORD spells its hash as {value}, not in URL-safe base64 without padding"
    return f"Its hash is {actual}, but RECORD says {stated[:100]}"
