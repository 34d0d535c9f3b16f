"""Tuple merges in plain Python, written from the rules. It shares nothing with the packages."""

import json


class PlainEncoder:
    def __init__(self, tokenizer):
        model = json.loads(tokenizer.to_str())["model"]
        self.ids = model["vocab"]
        self.ranks = {tuple(merge): rank for rank, merge in enumerate(model["merges"])}
        self.sizes = set(map(len, self.ranks))

    def encode(self, spelled):
        """Keep applying the lowest-ranked merge whose parts are all adjacent, from the left."""
        tokens = tuple(spelled)
        while matches := [
            (self.ranks[run], start, start + len(run))
            for start in range(len(tokens))
            for size in self.sizes
            if (run := tokens[start : start + size]) in self.ranks
        ]:
            _, start, end = min(matches)
            tokens = (*tokens[:start], "".join(tokens[start:end]), *tokens[end:])
        return [self.ids[token] for token in tokens]
