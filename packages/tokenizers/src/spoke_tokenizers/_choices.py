"""Names for the values of some arguments. Each is also the string that it stands for."""

import enum


class OffsetReferential(enum.StrEnum):
    ORIGINAL = "original"
    NORMALIZED = "normalized"


class OffsetType(enum.StrEnum):
    BYTE = "byte"
    CHAR = "char"


class SplitDelimiterBehavior(enum.StrEnum):
    REMOVED = "removed"
    ISOLATED = "isolated"
    MERGED_WITH_PREVIOUS = "merged_with_previous"
    MERGED_WITH_NEXT = "merged_with_next"
    CONTIGUOUS = "contiguous"
