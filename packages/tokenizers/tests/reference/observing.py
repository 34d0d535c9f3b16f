"""What a program can see of either library, in a form that can be compared."""

FIELDS = ("ids", "tokens", "offsets", "word_ids", "type_ids", "attention_mask")
FIELDS += ("special_tokens_mask", "sequence_ids", "n_sequences")


def seen(encoding, depth=2):
    fields = {name: getattr(encoding, name) for name in FIELDS}
    return {
        **fields,
        "overflowing": [seen(part, depth - 1) for part in encoding.overflowing if depth],
    }


def lookups(encoding):
    by_token = ("token_to_chars", "token_to_word", "token_to_sequence")
    by_sequence = ("word_to_tokens", "word_to_chars", "char_to_token", "char_to_word")
    places = range(len(encoding) + 2)
    return [
        [[getattr(encoding, name)(place) for place in places] for name in by_token],
        [[getattr(encoding, n)(place, i) for place in places for i in (0, 1)] for n in by_sequence],
    ]
