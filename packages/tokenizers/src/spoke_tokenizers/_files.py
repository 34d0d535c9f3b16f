"""Reads text files as people save them, and writes files whole or not at all."""

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


def parse_json(content: bytes | str, parse_float: Callable[[str], float] | None = None) -> Any:
    try:
        text = content.decode() if isinstance(content, bytes) else content
        return json.loads(text.removeprefix("\N{BYTE ORDER MARK}"), parse_float=parse_float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from error


def read_lines(path: PathLike) -> list[str]:
    """Only a line feed ends a line: the other line ends can be tokens."""
    text = Path(path).read_bytes().decode("utf-8-sig")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def write_file(path: PathLike, content: bytes) -> None:
    """A process that has mapped the old file keeps it."""
    target = Path(path).resolve()
    scratch = target.parent / f".{target.name[:40]}.{os.urandom(4).hex()}"
    try:
        scratch.write_bytes(content)
        scratch.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
