"""Hold METADATA or PKG-INFO to PyPI's rules, with the libraries that PyPI itself uses."""

import contextlib
import email.utils
import functools
import io
from collections.abc import Iterator

import email_validator
import rfc3986
import trove_classifiers
from packaging.metadata import Metadata, RawMetadata, parse_email

from wheelbench.errors import near_miss
from wheelbench.results import Finding
from wheelbench.verify.checks.pypi.codes import DESCRIPTION, METADATA
from wheelbench.wheel.requirements import parse_requirement

_BEFORE_LICENSE_FILES = ("1.0", "1.1", "1.2", "2.1", "2.2", "2.3")
_METADATA_VERSIONS = (*_BEFORE_LICENSE_FILES, "2.4", "2.5")
_LONGEST_SUMMARY = 512
_LONGEST_LABEL = 32
# A suggestion compares a classifier with all the others.
_MOST_SUGGESTIONS = 10


def metadata_findings(data: bytes, path: str) -> Iterator[Finding]:
    """Yield what PyPI would refuse in the document at `path`."""
    raw, unparsed = parse_email(data)
    # PyPI drops what distutils wrote for a field that has no value.
    for key, value in list(raw.items()):
        if value in ("", "UNKNOWN", ["UNKNOWN"]) or str(value).strip() == "UNKNOWN":
            del raw[key]  # type: ignore[misc]
    problems = [f"The field {name[:80]!r} is unknown, repeated or malformed" for name in unparsed]
    if raw.get("license_files") and raw.get("metadata_version") in _BEFORE_LICENSE_FILES:
        del raw["license_files"]
        found = "PyPI takes License-File only since metadata 2.4, and not every uploader drops it"
        yield METADATA.at(path, found, "Update the build backend: setuptools 77 writes 2.4.")
    for check in _invalid_fields, _classifiers, _addresses, _urls, _dependencies:
        problems += check(raw)
    yield from (METADATA.at(path, problem) for problem in problems)
    # PyPI renders all Markdown and plain text.
    kind = raw.get("description_content_type", "text/x-rst").partition(";")[0].strip().lower()
    if kind == "text/x-rst" and (complaint := _rst_complaint(raw.get("description", ""))):
        yield DESCRIPTION.at(path, f"As reStructuredText, the description fails: {complaint}")


def _invalid_fields(raw: RawMetadata) -> Iterator[str]:
    try:
        Metadata.from_raw(raw)
    except ExceptionGroup as group:
        yield from sorted(f"It is invalid: {str(each)[:300]}" for each in group.exceptions)
    except (ValueError, RecursionError) as error:
        yield f"It is invalid: {str(error)[:300]}"
    else:
        if raw["metadata_version"] not in _METADATA_VERSIONS:
            yield f"PyPI does not take Metadata-Version {raw['metadata_version']}"
    if (length := len(raw.get("summary", ""))) > _LONGEST_SUMMARY:
        yield f"The summary has {length:,} characters, and PyPI takes {_LONGEST_SUMMARY}"
    if raw.get("license") and raw.get("license_expression"):
        yield "License and License-Expression exclude each other"


def _classifiers(raw: RawMetadata) -> Iterator[str]:
    refused = sorted(set(raw.get("classifiers", ())) - trove_classifiers.classifiers)
    for position, name in enumerate(refused):
        if name in trove_classifiers.deprecated_classifiers:
            successors = trove_classifiers.deprecated_classifiers[name]
            hint = f". Use {successors[0]!r}" if successors else ""
            yield f"The classifier {name!r} is deprecated{hint}"
        elif name.startswith("Private ::"):
            yield f"The classifier {name[:200]!r} keeps the project off PyPI"
        else:
            known = trove_classifiers.classifiers if position < _MOST_SUGGESTIONS else set()
            hint = near_miss(name[:200], known).removeprefix("Did you mean").removesuffix("?")
            yield f"The classifier {name[:200]!r} is unknown" + (hint and f"; the nearest is{hint}")


def _addresses(raw: RawMetadata) -> Iterator[str]:
    for value in raw.get("author_email"), raw.get("maintainer_email"):
        with contextlib.suppress(RecursionError):
            if address := email.utils.parseaddr(value or "")[1]:
                try:
                    email_validator.validate_email(address[:1000], check_deliverability=False)
                except email_validator.EmailNotValidError as error:
                    yield f"{address[:200]!r} is no email address: {error}"


def _urls(raw: RawMetadata) -> Iterator[str]:
    labelled = raw.get("project_urls", {})
    for label in labelled:
        if not 0 < len(label) <= _LONGEST_LABEL:
            yield f"The URL's label {label[:80]!r} must have 1 to {_LONGEST_LABEL} characters"
    validator = rfc3986.validators.Validator().allow_schemes("http", "https")
    validator.require_presence_of("scheme")
    validator.check_validity_of("scheme", "host", "port", "path", "query")
    for url in raw.get("home_page"), raw.get("download_url"), *labelled.values():
        try:
            if url is not None:
                validator.validate(rfc3986.uri_reference(url).normalize())
        except (rfc3986.exceptions.RFC3986Exception, ValueError):
            yield f"{str(url)[:200]!r} is no valid http or https URL"


def _dependencies(raw: RawMetadata) -> Iterator[str]:
    others = [*raw.get("provides_dist", ()), *raw.get("obsoletes_dist", ())]
    for line in *raw.get("requires_dist", ()), *others:
        requirement = parse_requirement(line)
        if requirement and requirement.url:
            yield f"PyPI takes no dependency by URL, as on {requirement.name}"
        elif requirement is None and line in others:
            yield f"{line[:200]!r} is not a dependency specifier"


@functools.lru_cache(maxsize=4)
def _rst_complaint(description: str) -> str:
    """Return why the text does not render, or nothing. A release's files share one text."""
    if not description.strip():
        return ""
    from readme_renderer import rst

    complaints = io.StringIO()
    try:
        if rst.render(description, stream=complaints) is not None:
            return ""
    except RecursionError:
        return "it is nested too deeply"
    return complaints.getvalue().strip().partition("\n")[0].replace("<string>:", "line ")[:300]
