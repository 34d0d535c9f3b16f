"""Finds where canonical morphemes start in a word that spells them otherwise."""

import functools
import itertools
import unicodedata
from collections.abc import Sequence


def align(word: str, morphemes: Sequence[str]) -> list[int | None]:
    """Return the index in `word` at which each morpheme starts, or None if it left no letter.

    The alignment has the fewest edits, ignoring case and accents. A letter that no morpheme has
    goes to the one before it (runn|ing), and one that two have goes to the later (hept|ad).
    """
    starts = list(itertools.accumulate(map(len, morphemes), initial=0))
    surface, canonical = _plain(word), _plain("".join(morphemes))
    if surface == canonical:
        return list(starts[:-1])
    places, matched = _edit_path(canonical, surface)
    return [
        places[start] if matched.intersection(range(start, end)) else None
        for start, end in itertools.pairwise(starts)
    ]


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(_base_letter, text))


@functools.cache
def _base_letter(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter.lower())
    # A Hangul syllable decomposes too, but into letters.
    return parts[0] if all(map(unicodedata.combining, parts[1:])) else letter


def _edit_path(canonical: str, surface: str) -> tuple[dict[int, int], set[int]]:
    """Return each canonical letter's place in `surface`, and which of them stand there."""
    costs = [list(range(len(surface) + 1))]
    for letter in canonical:
        above = costs[-1]
        row = [above[0] + 1]
        for index, other in enumerate(surface):
            cheapest = min(above[index], above[index + 1], row[index])
            row.append(above[index] if letter == other else cheapest + 1)
        costs.append(row)

    places, matched = {}, set()
    source, target = len(canonical), len(surface)
    while source:
        cost = costs[source][target]
        if target and canonical[source - 1] == surface[target - 1]:
            matched.add(source - 1)
            target -= 1
        elif costs[source - 1][target] >= cost:
            target -= 1
            if costs[source - 1][target] >= cost:
                continue
        source -= 1
        places[source] = target
    return places, matched
