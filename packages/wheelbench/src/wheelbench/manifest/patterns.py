"""A contract's lists of names, in which `*` stands for any text."""

import fnmatch
import re
from collections.abc import Collection, Iterable


class Patterns:
    """Matches a name against plain entries in constant time, and then against those with a `*`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = dict.fromkeys(entries)
        self._globs = {entry: _compile(entry) for entry in self._entries if "*" in entry}

    def __contains__(self, name: str) -> bool:
        return name in self._entries or any(glob.match(name) for glob in self._globs.values())

    def unmatched(self, names: Collection[str]) -> list[str]:
        """Return the entries that match none of the names."""

        def is_matched(entry: str) -> bool:
            glob = self._globs.get(entry)
            return any(map(glob.match, names)) if glob else entry in names

        return [entry for entry in self._entries if not is_matched(entry)]


def _compile(entry: str) -> re.Pattern[str]:
    # Brackets and question marks occur in real file names, so they match only themselves.
    return re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", entry)))
