"""Finds sound that libsndfile passes over, since it trusts the length that a file's start gives."""

import io
import itertools
import re
import struct
from typing import IO

# Enough to pass the pictures in a tag.
_MOST_LOOKED_AT = 1 << 24
_MPEG_FRAME = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xfd][\x10-\xef]")
# An encoder adds a few frames of silence, and a length that is not stated is a close guess.
_MOST_SPARE_FRAMES = 8
_APE_TAG = re.compile(rb"APETAGEX.{4}(.{4})", re.DOTALL)
_CHUNK_OR_TAG = re.compile(rb"\0?(?!RIFF)[\w ]{3}")
_MOST_SPARE_BYTES = 4096
_OGG_PAGE = struct.Struct("<4sxB20xB")
_STARTS_STREAM = 2


def has_unread_sound(stream: IO[bytes], format: str) -> bool:
    """The stream stands where the decoder has left it, after the last frame and no further."""
    if format == "OGG":
        return _has_second_stream(stream)
    if format == "MP3":
        frames = _MPEG_FRAME.finditer(_without_ape_tag(stream.read(_MOST_LOOKED_AT)))
        return any(itertools.islice(frames, _MOST_SPARE_FRAMES, None))
    if format in ("WAV", "WAVEX"):
        rest = stream.read(_MOST_LOOKED_AT)
        return not _CHUNK_OR_TAG.match(rest) and len(rest.strip(b"\0")) > _MOST_SPARE_BYTES
    return False


def _without_ape_tag(rest: bytes) -> bytes:
    if tag := _APE_TAG.search(rest):
        return rest[: tag.start()] + rest[tag.end() + int.from_bytes(tag[1], "little") :]
    return rest


def _has_second_stream(stream: IO[bytes]) -> bool:
    """Streams that play together all start in the first pages."""
    stream.seek(0)
    has_sound = False
    while len(header := stream.read(_OGG_PAGE.size)) == _OGG_PAGE.size:
        mark, flags, segments = _OGG_PAGE.unpack(header)
        if mark != b"OggS":
            return b"OggS" in header + stream.read(_MOST_LOOKED_AT)
        if flags & _STARTS_STREAM and has_sound:
            return True
        has_sound = not flags & _STARTS_STREAM
        stream.seek(sum(stream.read(segments)), io.SEEK_CUR)
    return False
