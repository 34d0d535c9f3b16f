"""Decides between a model's default search options and those that a caller chose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .options import SAMPLING, SearchOptions, checked

# A small model can repeat itself until its context is full.
ANSWER_LIMIT = 1024


@dataclass(frozen=True)
class Choices:
    """What the caller chose always has its effect: a default that would undo it gives way."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    chosen: Mapping[str, Any] = field(default_factory=dict)

    def choosing(self, options: Mapping[str, object]) -> Self:
        return replace(self, chosen={**self.chosen, **checked(options)})

    def for_one_answer(self) -> Self:
        return replace(self, defaults={**self.defaults, "num_return_sequences": 1})

    def combined(self) -> SearchOptions:
        defaults, chosen = dict(self.defaults), self.chosen
        if chosen.get("do_sample", any(name in chosen for name in SAMPLING)):
            defaults |= {"do_sample": True, "num_beams": 1}
            # Publishers write these to ask for the likeliest token.
            for name, greedy in ("temperature", 0), ("top_k", 1):
                if defaults.get(name) == greedy:
                    del defaults[name]
        elif chosen.get("num_beams", 1) > 1:
            defaults["do_sample"] = False
        options = SearchOptions(**{**defaults, **chosen})
        if options.num_beams == 1:
            defaults["diversity_penalty"] = 0.0
        if not options.samples and options.num_return_sequences > options.num_beams:
            defaults["num_return_sequences"] = options.num_beams
        return SearchOptions(**{**defaults, **chosen})

    def within(self, context: int) -> SearchOptions:
        """Return the options as `get_search_options` shows them."""
        options = self.combined()
        if self.chosen.get("max_length", 0) > context:
            raise ValueError(
                f"max_length={options.max_length} is past the model's context of {context}"
            )
        return replace(options, max_length=min(options.max_length or context, context))

    def settled(self, context: int) -> SearchOptions:
        """Return the options in force. As in transformers, new tokens override a default length."""
        options = self.within(context)
        if options.max_new_tokens and "max_length" not in self.chosen:
            options = replace(options, max_length=context)
        if options.min_new_tokens and "min_length" not in self.chosen:
            options = replace(options, min_length=0)
        options.check_together()
        return options

    def answer_limit(self) -> int:
        """Return the tokens at which a stream ends that nobody has given a limit, or else 0."""
        options = self.combined()
        if options.max_new_tokens or self.chosen.keys() & {"max_length", "max_new_tokens"}:
            return 0
        return ANSWER_LIMIT + max(options.min_length, options.min_new_tokens)
