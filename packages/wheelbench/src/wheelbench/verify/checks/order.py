"""The modules whose checks each wheel goes through, in the order of their findings."""

from wheelbench.verify.checks.archive import record, structure
from wheelbench.verify.checks.binary import (
    apple,
    extensions,
    libraries,
    linux,
    loading,
    misnamed,
    platform,
    symbols,
)
from wheelbench.verify.checks.content import leftovers, purpose, python
from wheelbench.verify.checks.metadata import (
    entry_points,
    fields,
    licenses,
    requirements,
    sbom,
    tags,
)

MODULES = [structure, record, fields, tags, requirements, licenses, entry_points, sbom]
MODULES += [platform, apple, linux, extensions, misnamed, libraries, symbols, loading]
MODULES += [purpose, python, leftovers]
