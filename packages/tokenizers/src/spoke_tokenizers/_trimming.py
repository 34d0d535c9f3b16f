"""Takes the spaces at the ends of byte-level tokens out of their offsets."""

from dataclasses import replace

from ._layout import Details, Layout, Offsets

# Whitespace, and a space as the byte alphabet spells it.
_SPACES = "Ġ\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_SPACES += "".join(map(chr, range(0x2000, 0x200B)))


def trimmed(layout: Layout, add_prefix_space: bool) -> Layout:
    """With `add_prefix_space`, one space that starts the text was added, and has no width."""

    def trim(details: Details, first_index: int) -> list[Offsets]:
        offsets = []
        for index, (token, (start, end)) in enumerate(zip(*details[:2], strict=True)):
            leading = len(token) - len(token.lstrip(_SPACES))
            trailing = len(token) - len(token.rstrip(_SPACES))
            is_first = add_prefix_space and (index == first_index or start == 0)
            if not (leading == 1 and (is_first or index in details.padded)):
                start = min(start + leading, end)
            offsets.append((start, max(end - trailing, start) if end >= trailing else end))
        return offsets

    runs = [run.with_offsets(lambda details: trim(details, 0)) for run in layout.runs[:1]]
    runs += [run.with_offsets(lambda details: trim(details, -1)) for run in layout.runs[1:]]
    return replace(layout, runs=tuple(runs))
