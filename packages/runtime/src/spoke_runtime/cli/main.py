"""The spoke-runtime command."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .._terminal import say, use_utf8
from .arguments import parse
from .commands import COMMANDS


def main(arguments: Sequence[str] | None = None) -> int:
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    use_utf8()
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        COMMANDS[options.command](options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 2
    except (ValueError, RuntimeError, ImportError) as error:
        say(f"error: {error}")
        return 2
    except MemoryError as error:
        # Python gives no message, and C++ only "std::bad_alloc".
        cause = "there is too little memory"
        say(f"error: {error if str(error).startswith(cause) else cause}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
