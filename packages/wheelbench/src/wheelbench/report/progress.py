"""Show the steps that are running: live on a terminal, and as plain lines elsewhere."""

import os
import threading
import time
from collections.abc import Callable
from typing import Self, TextIO

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from wheelbench.report.tables import title
from wheelbench.report.terminal import STYLES, open_console
from wheelbench.results import Outcome
from wheelbench.results.wording import printable

# CI services end a job that stays silent for minutes.
HEARTBEAT_SECONDS = 30.0


class ProgressDisplay:
    """A `Progress` that writes to a stream while it is entered."""

    def __init__(self, stream: TextIO) -> None:
        self._console = open_console(stream)
        self._running: dict[object, tuple[str, float, Callable[[], str]]] = {}
        self._lock = threading.Lock()
        self._spoke = False
        self._speaker: object = None
        self._done = threading.Event()
        self._spinner = Spinner("line")
        self._live: Live | None = None
        if stream.isatty() and not (self._console.is_dumb_terminal or os.environ.get("CI")):
            self._live = Live(
                console=self._console,
                get_renderable=self._render,
                transient=True,
                redirect_stdout=False,
            )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        else:
            threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._live:
            self._live.stop()
        if self._spoke:
            self._console.print()

    def started(self, step: Outcome, activity: Callable[[], str]) -> None:
        """Show that a step began."""
        self._running[_key(step)] = title(step), time.monotonic(), activity
        if not self._live:
            self._print("started", title(step))

    def finished(self, outcome: Outcome) -> None:
        """Show how a step ended."""
        with self._lock:
            self._running.pop(_key(outcome), None)
        self._print(outcome.status, f"{title(outcome)} ({outcome.seconds:.1f} s)")

    def output(self, step: Outcome, line: str) -> None:
        """Show a line of a step's log, under the step's name where another has come between."""
        with self._lock:
            if self._speaker != _key(step):
                self._print("output", title(step))
            self._speaker = _key(step)
            self._console.print(Text(f"  | {printable(line)}"), soft_wrap=True)

    def _print(self, state: str, text: str) -> None:
        self._spoke, self._speaker = True, None
        line = Text.assemble((f"{state:8}", STYLES.get(state, "")), printable(text))
        self._console.print(line, soft_wrap=True)

    def _lines(self) -> list[str]:
        return [
            f"{name} ({time.monotonic() - since:.0f} s) {activity()}"
            for name, since, activity in self._running.copy().values()
        ]

    def _render(self) -> Group:
        frame = str(self._spinner.render(time.monotonic()))
        lines = (f"{frame:8}{printable(line)}" for line in self._lines())
        return Group(*(Text(line, no_wrap=True, overflow="ellipsis") for line in lines))

    def _beat(self) -> None:
        while not self._done.wait(HEARTBEAT_SECONDS):
            with self._lock:  # No step that has ended is called running.
                for line in self._lines():
                    self._print("running", line)


def _key(outcome: Outcome) -> tuple[str, str, str]:
    """Identify a step by what it has from its start. A benchmark names its commit only later."""
    return outcome.step, outcome.package, outcome.target
