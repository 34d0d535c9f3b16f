"""Arguments in, exit code out. Only this layer prints errors."""

import atexit
import contextlib
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelbench.cli.arguments import make_parser
from wheelbench.errors import WheelbenchError

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `wheelbench` command."""
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Imports and a wheel's facts are many objects that all stay alive, so collecting finds little.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = make_parser().parse_args(argv)
    try:
        with _interrupted_by_signals():
            # A command's module is loaded only when it runs.
            module, function = arguments.handler.split(":")
            handler = getattr(importlib.import_module(f"wheelbench.cli.{module}"), function)
            code: int = handler(arguments)
            sys.stdout.flush()
            return code
    except WheelbenchError as error:
        return _fail(str(error), error.exit_code)
    except BrokenPipeError:
        # Python flushes the stream again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)


def _fail(message: str, code: int) -> int:
    from wheelbench.results.wording import printable

    print(f"wheelbench: {printable(message)}", file=sys.stderr)
    return code


@contextlib.contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Treat a cancelled CI job or a closed terminal like Ctrl-C, so that children end too."""
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    changed = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in changed:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in changed:
            signal.signal(number, signal.SIG_DFL)
