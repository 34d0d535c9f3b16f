"""Takes the spaces at the ends of byte-level tokens out of their offsets."""

from dataclasses import replace

from .._core import trimmed_span
from .layout import Details, Layout, Offsets


def trimmed(layout: Layout, add_prefix_space: bool) -> Layout:
    """With `add_prefix_space`, one space that starts the text was added, and has no width."""

    def trim(details: Details, first_index: int) -> list[Offsets]:
        offsets = []
        for index, (token, (start, end)) in enumerate(zip(*details[:2], strict=True)):
            is_first = add_prefix_space and (index == first_index or start == 0)
            offsets.append(trimmed_span(token, start, end, is_first or index in details.padded))
        return offsets

    runs = [run.with_offsets(lambda details: trim(details, 0)) for run in layout.runs[:1]]
    runs += [run.with_offsets(lambda details: trim(details, -1)) for run in layout.runs[1:]]
    return replace(layout, runs=tuple(runs))
