"""Run one step's commands, with its log, its scratch folder and its time limit."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import IO, Self

from filelock import FileLock, Timeout

from wheelbench.errors import MissingToolError, StepError
from wheelbench.process.conversation import Conversation
from wheelbench.process.excerpt import excerpt
from wheelbench.process.group import Group
from wheelbench.process.log import Log
from wheelbench.process.supervisor import Supervisor, end
from wheelbench.redaction import redact

# A list is a program and its arguments. A string is a project's own command, for the shell.
Command = Sequence[str | os.PathLike[str]] | str

_TAIL_BYTES = 16_384
_SEARCHED_BYTES = 2_000_000
# These would make a child use the harness's modules, or take itself for a part of its tests.
_NOT_INHERITED = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_")


class CommandError(StepError):
    """A command ended with another status than 0."""

    def __init__(self, what: str, returncode: int, output: str) -> None:
        super().__init__(f"{what} {_ending(returncode)}")
        self.returncode = returncode
        self.output = output


def inherited_variables() -> dict[str, str]:
    """Return the environment variables that children start from."""
    return {key: value for key, value in os.environ.items() if not key.startswith(_NOT_INHERITED)}


class Task:
    """One step of one job. Use it as a context manager. `echo` gets each line of its log."""

    def __init__(
        self,
        log: Path,
        timeout: float,
        supervisor: Supervisor | None = None,
        echo: Callable[[str], None] | None = None,
    ) -> None:
        self._echo = echo
        self.log = log
        self.activity = ""
        self.notes: list[str] = []
        self._timeout = timeout
        self._supervisor = supervisor or Supervisor()
        self._background: list[Group] = []
        self._command_start = self._output_start = 0
        self._expired = False

    def __enter__(self) -> Self:
        self._folders = contextlib.ExitStack()
        self._log = Log(self.log, self._new_folder("wheelbench-output-") / "output", self._echo)
        self.scratch = self._new_folder("wheelbench-")
        self._deadline = time.monotonic() + self._timeout
        return self

    def __exit__(self, *_: object) -> None:
        for group in self._background:
            group.kill()
        self._log.close()
        self._folders.close()

    @contextlib.contextmanager
    def elsewhere(self) -> Iterator[None]:
        """Use a new, empty scratch folder within the block. Both last until the task ends."""
        usual = self.scratch
        # A path of another length also shows a build that embeds only its length.
        self.scratch = self._new_folder("wheelbench-again-")
        try:
            yield
        finally:
            self.scratch = usual

    def defer(self, clean_up: Callable[[], object]) -> None:
        """Call a function when the task ends, before its scratch folders are removed."""
        self._folders.callback(clean_up)

    def write(self, line: str) -> None:
        """Add a line to the log."""
        self._log.write(line)

    def note(self, text: str) -> None:
        """Tell the user something about this step, in its outcome and its log."""
        if text not in self.notes:
            self.notes.append(text)
        self.write(f"note: {text}")

    @contextlib.contextmanager
    def holding(self, path: Path) -> Iterator[None]:
        """Hold a lock that other jobs and commands share. Ctrl-C and the limit end the wait."""
        lock = FileLock(path)
        while not lock.is_locked:
            self._check_time(f"waiting for {path}")
            with contextlib.suppress(Timeout):
                lock.acquire(timeout=0.2)
        try:
            yield
        finally:
            lock.release()

    def make_once(self, folder: Path, make: Callable[[Path], None]) -> Path:
        """Return a folder that jobs and commands share. `make` creates it, under another name."""
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with self.holding(folder.with_name(f"{folder.name}.lock")):
                if not folder.exists():
                    partial = folder.with_name(f"{folder.name}.part")
                    shutil.rmtree(partial, ignore_errors=True)
                    make(partial)
                    partial.rename(folder)
        return folder

    @property
    def position(self) -> int:
        """The offset in the log at which the next output starts."""
        return self._log.size

    def output(self, start: int = 0) -> str:
        """Return all of the log from an offset. Its file may be another run's by now."""
        return self._log.read(start)

    def tail(self, start: int = 0) -> str:
        """Return the end of the log, from no earlier than the offset `start`."""
        return self._log.read(start, _TAIL_BYTES)

    def excerpt(self) -> str:
        """Return what a report shows of the log: the cause of the latest command's failure."""
        return excerpt(self._log.read(self._command_start, _SEARCHED_BYTES))

    def run(
        self,
        what: str,
        command: Command,
        *,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> str:
        """Run a command with its output in the log, and return the end of that output."""
        self.activity = redact(what)
        output = stdout or self._log.sink
        with self._start(what, command, cwd, variables, subprocess.DEVNULL, output) as group:
            group.child.wait()
        # A server that `before-test` leaves running has to last until the step ends.
        if group.may_have_members():
            self._background.append(group)
        if group.child.returncode or self._expired:
            raise self._failure(what, group.child)
        return self.tail(self._output_start)

    def capture(
        self,
        what: str,
        command: Command,
        *,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> str:
        """Run a command, and return all of its standard output."""
        with tempfile.TemporaryFile(dir=self.scratch) as output:
            self.run(what, command, cwd=cwd, variables=variables, stdout=output)
            output.seek(0)
            return output.read().decode(errors="replace")

    def call(self, what: str, function: Callable[[], object]) -> None:
        """Call a function that starts no process. At Ctrl-C or the time limit, it is abandoned."""
        self.activity = what
        done: Future[object] = Future()

        def work() -> None:
            try:
                done.set_result(function())
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        while not wait([done], timeout=0.2).done:
            self._check_time(what)
        done.result()

    @contextlib.contextmanager
    def converse(
        self, what: str, command: Command, *, cwd: Path, variables: Mapping[str, str]
    ) -> Iterator[Conversation]:
        """Start a command that answers messages. It does not outlive the block."""
        pipe = subprocess.PIPE
        with self._start(what, command, cwd, variables, pipe, pipe) as group:
            talk = Conversation(group.child, lambda: self._failure(what, group.child))
            with contextlib.closing(talk):
                yield talk
        group.kill()

    def _new_folder(self, prefix: str) -> Path:
        folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
        return Path(self._folders.enter_context(folder)).resolve()

    @contextlib.contextmanager
    def _start(
        self,
        what: str,
        command: Command,
        cwd: Path | None,
        variables: Mapping[str, str] | None,
        stdin: int,
        stdout: IO[bytes] | int,
    ) -> Iterator[Group]:
        """Start a child, which is ended at the time limit or with the block."""

        def expire() -> None:
            self._expired = True
            end(group)

        arguments = command if isinstance(command, str) else [os.fspath(part) for part in command]
        self._command_start = self._log.size
        self.write(f"$ {arguments if isinstance(arguments, str) else shlex.join(arguments)}")
        self._output_start = self._log.size
        starting = self._supervisor.start(
            arguments,
            shell=isinstance(arguments, str),
            cwd=cwd or self.scratch,
            env=inherited_variables() if variables is None else variables,
            stdin=stdin,
            stdout=stdout,
            stderr=self._log.sink,
        )
        with contextlib.ExitStack() as running:
            try:
                group = running.enter_context(starting)
            except FileNotFoundError as error:
                raise MissingToolError(
                    f"{what} needs {error.filename}, which was not found."
                ) from error
            # A timer, because waiting with a timeout polls, which delays every short command.
            timer = threading.Timer(max(self._deadline - time.monotonic(), 0), expire)
            timer.start()
            running.callback(timer.join)
            running.callback(timer.cancel)
            yield group

    def _failure(self, what: str, child: subprocess.Popen[bytes]) -> StepError:
        """Wait for a child to end, and return the error that says why it did."""
        child.wait()
        self._supervisor.check()
        if self._expired:
            return self._overdue(what)
        return CommandError(what, child.returncode, self.tail(self._output_start))

    def _check_time(self, what: str) -> None:
        self._supervisor.check()
        if time.monotonic() > self._deadline:
            raise self._overdue(what)

    def _overdue(self, what: str) -> StepError:
        limit = f"the step's time limit of {self._timeout:g} s"
        return StepError(f"{what} passed {limit}. Raise it with --timeout.")


def _ending(returncode: int) -> str:
    if -returncode in signal.valid_signals():
        return f"was killed by signal {-returncode} ({signal.strsignal(-returncode)})"
    return f"exited with status {returncode}"
