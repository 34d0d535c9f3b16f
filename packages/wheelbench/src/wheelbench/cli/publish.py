"""The `publish` command."""

import contextlib
import functools
import sys
from argparse import Namespace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from wheelbench.api.project import Project
from wheelbench.cli.output import conclude
from wheelbench.cli.steps import options_from
from wheelbench.errors import UsageError
from wheelbench.report.progress import ProgressDisplay


class _Pages(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """A dashboard asks for hundreds of files."""


def publish(arguments: Namespace) -> int:
    """Build the dashboard. Browsers read its data only through a server, which `--serve` is."""
    with ProgressDisplay(sys.stderr) as progress:
        result = Project(arguments.project, options_from(arguments), progress).publish()
    code = conclude(result, arguments.format)
    if arguments.serve and result.report:
        _serve(result.report.parent, arguments.port)
    return code


def _serve(folder: Path, port: int) -> None:
    pages = functools.partial(_Pages, directory=folder)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), pages)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} cannot be used: {error}. Choose another --port.") from error
    with server, contextlib.suppress(KeyboardInterrupt):
        sys.stdout.flush()
        print(f"Serving http://127.0.0.1:{server.server_port}/ until Ctrl-C", file=sys.stderr)
        server.serve_forever()
