"""Guesses the next tokens from where the text ended in the same way before."""

from array import array

# The length of a matching end, and how many tokens that makes worth checking. A longer match is
# likelier to go on. The first token costs almost nothing, and each other a quarter of a pass.
_TRUST = (2, 1), (4, 3), (6, 5), (12, 11)


def draft(tokens: "array[int]", most: int) -> list[int]:
    data, size = tokens.tobytes(), tokens.itemsize
    follows, count = len(tokens), 0
    # A longer match ends where a shorter one does, or before it.
    end = len(data) - size
    for length, trusted in _TRUST:
        tail = data[-length * size :]
        # The bytes of ids can also match across their borders.
        while (start := data.rfind(tail, 0, end)) > 0 and start % size:
            end = start + len(tail) - 1
        if start < 0:
            break
        end = start + len(tail)
        follows, count = end // size, trusted
    return tokens[follows : follows + min(count, most)].tolist()
