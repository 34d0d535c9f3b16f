"""Annealing: appends merges that mend splits which the lexicon does not have."""

import itertools
from collections import Counter
from collections.abc import Iterable

from ._merges import Merge, MergeList
from ._tracing import Sample, Tracer


def anneal(model: MergeList, samples: Iterable[Sample], min_count: int, threshold: float) -> int:
    """Return how many merges were added. One that knockout would blame is left out."""
    tracer, seen, false = Tracer(model), Counter[Merge](), Counter[Merge]()
    for sample in samples:
        tokens, gaps, _ = tracer.trace(sample)
        for pair, gap in zip(itertools.pairwise(tokens), gaps, strict=True):
            if gap is not None:
                seen[pair] += sample.weight
                false[pair] += sample.weight * (gap not in sample.reference)
    blame = {pair: (seen[pair] - count) / seen[pair] for pair, count in false.items()}
    chosen = [
        pair
        for pair, count in false.items()
        if count >= min_count and blame[pair] < threshold and model.may_join(pair)
    ]
    chosen.sort(key=lambda pair: (blame[pair], -seen[pair], pair))
    model.replace([*model.merges, *chosen])
    return len(chosen)
