"""Knockout: removes the tokens whose merges take the blame."""

from collections.abc import Iterable

from ._blame import Blame, blame_samples
from ._merges import Merge, MergeList
from ._tracing import Sample


def knock_out(
    model: MergeList, samples: Iterable[Sample], threshold: float, spare_long: int | None
) -> int:
    """Return how many tokens went. Where several merges make one token, they share its fate."""
    blames = blame_samples(model, samples)
    makers: dict[str, list[Merge]] = {}
    for merge in blames:
        makers.setdefault(model.result(merge), []).append(merge)
    doomed = []
    for token, merges in makers.items():
        shares = [blames[merge] for merge in merges]
        total = Blame(sum(each.closed for each in shares), sum(each.boundaries for each in shares))
        usual = max(merges, key=lambda merge: blames[merge].closed)
        is_long = spare_long is not None and min(map(len, usual)) >= spare_long
        if total.ratio >= threshold and not is_long and token not in model.fixed_tokens:
            doomed.append(usual)
    model.knock_out(doomed)
    return len(doomed)
