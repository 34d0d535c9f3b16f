"""A user's label on a stretch of text."""

from collections.abc import Iterable
from dataclasses import dataclass

from .._checks import checked


@dataclass(eq=False)
class Annotation:
    """Labels the characters from `start` up to `end`."""

    start: int
    end: int
    label: str


def checked_annotations(annotations: Iterable[object], text: str) -> list[Annotation]:
    """Take any objects with the three attributes, and return those that cover some of the text."""
    found = []
    for given in annotations:
        start, end, label = (getattr(given, name, None) for name in ("start", "end", "label"))
        if label is None:
            raise TypeError(f"{given!r:.60} is no Annotation, so it needs an annotation_converter")
        annotation = Annotation(checked(start, int, "start"), checked(end, int, "end"), str(label))
        if not 0 <= annotation.start <= annotation.end <= len(text):
            place = f"the annotation {label!r:.60}, from {start} to {end},"
            raise ValueError(f"{place} is not a stretch of the text's {len(text)} characters")
        if annotation.start < annotation.end:
            found.append(annotation)
    return found


def label_colors(annotations: Iterable[Annotation]) -> dict[str, str]:
    """Spread the labels around the colour wheel, at a lightness that shows on white and black."""
    labels = sorted({annotation.label for annotation in annotations})
    hues = ((280 + 360 * index // len(labels)) % 360 for index in range(len(labels)))
    return {label: f"hsl({hue},65%,50%)" for label, hue in zip(labels, hues, strict=True)}
