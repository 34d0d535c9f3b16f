"""The codes of `--pypi`. They are apart from the checks, whose libraries are slow to import."""

from wheelbench.results.checks import Check

METADATA = Check.error(
    "pypi-metadata",
    "PyPI refuses a field of the metadata, such as a classifier, a URL or a direct dependency.",
    "Correct it in the project, or update the build backend.",
)
DESCRIPTION = Check.error(
    "pypi-description",
    "PyPI cannot render the description as reStructuredText.",
    "Correct the markup, or state the description's content type.",
)
VERSION = Check.error(
    "pypi-version",
    "PyPI refuses a version with a local part, such as `+g1234abc`.",
    "Build from a clean, tagged commit.",
)
NAME = Check.error(
    "pypi-name",
    "PyPI refuses a file name that is not normalized, or a dist-info folder spelled otherwise.",
    "Update the build backend.",
)
TAG = Check.error(
    "pypi-tag",
    "PyPI refuses the platform tag.",
    "Repair the wheel, so that it gets a tag such as manylinux, or leave it out.",
)
ARCHIVE = Check.error(
    "pypi-archive",
    "PyPI refuses a feature of the archive, or how far it inflates.",
    "Repack it with `wheel unpack` and `wheel pack`, or build it with another tool.",
)
SIZE = Check.error(
    "pypi-size",
    "The file is over PyPI's default limit of 100 MiB.",
    "Make it smaller, or waive this once PyPI has raised the project's limit.",
)
PUBLISHED = Check.error(
    "pypi-published",
    "The index has another file of this name, or has had this version for over 14 days.",
    "Give this build a new version.",
)
