"""Bounds on the work that one wheel may cause. Each is above any real wheel."""

MIB = 1 << 20

ENTRIES = 500_000
DIRECTORY_BYTES = 128 * MIB
RECORD_BYTES = 128 * MIB
# METADATA, WHEEL, entry_points.txt and each SBOM, which are held in memory.
DOCUMENT_BYTES = 16 * MIB
ALL_DOCUMENTS_BYTES = 64 * MIB
HEADER_LINES = 100_000
# The Python files, when a binary's fault calls for a closer look at them.
ALL_SOURCES_BYTES = 128 * MIB

# A wheel may inflate to the greater of these two.
INFLATED_BYTES = 5 * 1024 * MIB
EXPANSION = 100

# One header table of a binary, the names that it lists, and its dynamic symbols.
TABLE_BYTES = 16 * MIB
NAMES = 65_536
SYMBOLS = 4_000_000
