"""The loop of `spoke-runtime chat`."""

import contextlib
import importlib
import os
import re
import sys
from pathlib import Path

from .._terminal import say, show
from .conversation import Conversation


def run(conversation: Conversation, takes_images: bool) -> None:
    is_typed = sys.stdin.isatty()
    if is_typed:
        # Importing it gives `input` line editing and a history. Windows has both without it.
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")
        say("Ctrl-C stops an answer, /clear starts afresh, and /exit leaves.")
        if takes_images:
            say("/image FILE shows the model an image with your next question.")
    while (question := _next_line("> " if is_typed else "")) != "/exit":
        if question == "/clear":
            conversation.clear()
        elif question:
            try:
                if question.startswith("/image "):
                    conversation.attach([_dropped(question.removeprefix("/image "))])
                else:
                    _take_turn(conversation, question)
            except KeyboardInterrupt:
                say("(stopped)")
            except (ValueError, MemoryError) as error:
                if not is_typed:
                    raise
                say(f"error: {error}")


def _dropped(typed: str) -> Path:
    """A terminal puts quotes around a file that is dropped on it, or escapes its spaces."""
    name = typed.strip(" '\"")
    spellings = (os.path.expanduser(each) for each in (name, re.sub(r"\\(.)", r"\1", name)))  # noqa: PTH111
    return Path(next(filter(os.path.exists, spellings), name))


def _next_line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return "/exit"
    except UnicodeDecodeError as error:
        raise ValueError(f"standard input: {error}") from error


def _take_turn(conversation: Conversation, question: str) -> None:
    if forgotten := conversation.ask(question):
        say(f"(the context is full; earliest turns forgotten: {forgotten})")
    show(conversation.answer())
    if conversation.is_cut_short():
        say("(the answer reached its length limit: see --max-new-tokens)")
