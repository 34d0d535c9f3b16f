"""The options and the output of `spoke-tokenizers show`."""

import argparse
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from .._tokenizer import Tokenizer
from ..tools import _terminal
from ..tools._annotation import Annotation, checked_annotations
from ..tools._view import view_of
from ..tools.visualizer import EncodingVisualizer


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beside", metavar="TOKENIZER", help="show this one next to the first")
    parser.add_argument("--beside-pattern", metavar="PATTERN", help="if that is a rank file")
    parser.add_argument(
        "--annotate",
        metavar="START:END:LABEL",
        action="append",
        default=[],
        help="label these characters; repeatable",
    )
    parser.add_argument("--html", metavar="FILE", help="write a page instead")
    parser.add_argument("--color", choices=("auto", "always", "never"), default="auto")


def show(
    options: argparse.Namespace,
    tokenizer: Tokenizer,
    text: str,
    load: Callable[[argparse.Namespace], Tokenizer],
) -> str:
    """Return what to print. `load` opens a tokenizer by the options that all commands share."""
    annotations = checked_annotations(map(_annotation, options.annotate), text)
    by_name = {options.tokenizer: tokenizer}
    if options.beside is not None:
        name = options.beside + " (beside)" * (options.beside in by_name)
        by_name[name] = _beside(options, load)
    elif options.beside_pattern is not None:
        raise ValueError("--beside-pattern needs --beside")
    if options.html is not None:
        _check_page(Path(options.html), options.tokenizer, options.beside, options.file)
        EncodingVisualizer(by_name).save(options.html, text, annotations)
        return ""
    views = [view_of(name, each, text, annotations) for name, each in by_name.items()]
    colored = _has_color() if options.color == "auto" else options.color == "always"
    return _terminal.render(views, shutil.get_terminal_size().columns, colored)


def _check_page(page: Path, *inputs: str | None) -> None:
    for path in map(Path, filter(None, inputs)):
        file = path / "tokenizer.json" if path.is_dir() else path
        if page.exists() and file.exists() and page.samefile(file):
            raise ValueError(f"--html would replace {page}, which is an input")


def _beside(
    options: argparse.Namespace, load: Callable[[argparse.Namespace], Tokenizer]
) -> Tokenizer:
    own = {"tokenizer": options.beside, "pattern": options.beside_pattern, "special": []}
    try:
        return load(argparse.Namespace(**own))
    except ValueError as error:
        raise ValueError(str(error).replace("--pattern", "--beside-pattern")) from error


def _annotation(given: str) -> Annotation:
    parts = re.fullmatch("([0-9]{1,20}):([0-9]{1,20}):(.+)", given, re.DOTALL)
    if parts is None:
        raise ValueError(f"--annotate takes START:END:LABEL, not {given!r:.60}")
    return Annotation(int(parts[1]), int(parts[2]), parts[3])


def _has_color() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return False
    # Windows' older console prints escapes as they are. The terminals that obey them set these.
    return sys.platform != "win32" or any(map(os.environ.get, ("WT_SESSION", "TERM_PROGRAM")))
