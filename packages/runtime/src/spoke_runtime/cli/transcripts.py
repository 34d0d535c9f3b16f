"""Writes a transcript as text, subtitles or JSON, a segment at a time."""

import html
import json
from collections.abc import Callable, Iterable, Iterator

from ..media.transcription import Segment


def _text(segments: Iterable[Segment]) -> Iterator[str]:
    return (f"{segment.text}\n" for segment in segments)


def _srt(segments: Iterable[Segment]) -> Iterator[str]:
    for number, segment in enumerate(segments, 1):
        # SRT has no escapes, and a player would take the arrow for a time.
        yield f"{number}\n{_times(segment, ',')}\n{segment.text.replace('-->', '->')}\n\n"


def _vtt(segments: Iterable[Segment]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for segment in segments:
        yield f"{_times(segment, '.')}\n{html.escape(segment.text, quote=False)}\n\n"


def _json(segments: Iterable[Segment]) -> Iterator[str]:
    listed = list(segments)
    document = {
        "schema": 1,
        "language": listed[0].language if listed else None,
        "text": " ".join(segment.text for segment in listed),
        "segments": [{"start": each.start, "end": each.end, "text": each.text} for each in listed],
    }
    yield json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _times(segment: Segment, point: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        minutes, seconds = divmod(seconds, 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{point}{milliseconds:03}"

    return f"{clock(segment.start)} --> {clock(segment.end)}"


FORMATS: dict[str, Callable[[Iterable[Segment]], Iterator[str]]] = {
    "text": _text,
    "srt": _srt,
    "vtt": _vtt,
    "json": _json,
}
