"""Requirements, parsed once for all the checks that read them."""

from functools import lru_cache

from packaging.requirements import Requirement


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> Requirement | None:
    """Return None for text that is no dependency specifier."""
    try:
        return Requirement(text)
    except (ValueError, SyntaxError, RecursionError):
        return None
