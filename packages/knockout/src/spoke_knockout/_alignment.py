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
    spelled = list(map(_plain, morphemes))
    canonical, surface = "".join(spelled), _plain(word)
    if canonical == surface:
        places, matched = {at: at for at in range(len(surface))}, set(range(len(surface)))
    else:
        places, matched = _edit_path(canonical, surface)
    letters = [index for index, letter in enumerate(word) if not unicodedata.combining(letter)]
    found: list[int | None] = []
    for start, end in itertools.pairwise(itertools.accumulate(map(len, spelled), initial=0)):
        found.append(None if matched.isdisjoint(range(start, end)) else letters[places[start]])
    return found


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(_base_letter(letter) for letter in text if not unicodedata.combining(letter))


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
