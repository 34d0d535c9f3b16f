"""Reification: turns tuple merges back into pairs, by joining parts that were not blamed."""

import itertools

from ._merges import Merge, MergeList


def reify(model: MergeList) -> int:
    """Return how many merges got shorter.

    An earlier merge of two neighbouring parts takes them before the tuple can, so the tuple uses
    that merge's token. Otherwise, a new merge of two parts goes just before the tuple.
    """
    ranks = {merge: rank for rank, merge in enumerate(model.merges)}
    earlier: dict[Merge, int] = {}
    shortened = 0
    for merge in model.merges:
        parts = merge
        while len(parts) > 2 and (pair := _next_pair(model, parts, earlier, ranks)):
            earlier.setdefault(pair, len(earlier))
            start = list(itertools.pairwise(parts)).index(pair)
            parts = (*parts[:start], model.result(pair), *parts[start + 2 :])
        earlier.setdefault(parts, len(earlier))
        shortened += parts != merge
    model.replace(earlier)
    return shortened


def _next_pair(
    model: MergeList, parts: Merge, earlier: dict[Merge, int], ranks: dict[Merge, int]
) -> tuple[str, str] | None:
    pairs = list(itertools.pairwise(parts))
    if known := [pair for pair in pairs if pair in earlier]:
        return min(known, key=earlier.__getitem__)
    # A merge that comes later stays where it is: moving it would change other words.
    new = (pair for pair in pairs if pair not in ranks and model.may_join(pair))
    return next((pair for pair in new if model.result(pair) not in model.knocked_out), None)
