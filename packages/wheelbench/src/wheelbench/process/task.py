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
from pathlib import Path
from typing import IO, Self

from filelock import FileLock, Timeout

from wheelbench.errors import MissingToolError, StepError
from wheelbench.process.supervisor import Supervisor, end, signal_group

# A list is a program and its arguments. A string is a project's own command, for the shell.
Command = Sequence[str | os.PathLike[str]] | str

_TAIL_BYTES = 16_384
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


def query(command: Sequence[str | os.PathLike[str]], cwd: Path | None = None) -> str | None:
    """Return the output of a quick command, or None if it is not installed or fails."""
    try:
        done = subprocess.run(
            command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode("utf-8", "surrogateescape")


class Task:
    """One step of one job. Use it as a context manager."""

    def __init__(self, log: Path, timeout: float, supervisor: Supervisor | None = None) -> None:
        self.log = log
        self.activity = ""
        self.notes: list[str] = []
        self._timeout = timeout
        self._supervisor = supervisor or Supervisor()
        self._background: list[int] = []

    def __enter__(self) -> Self:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_bytes(b"")
        self._file = self.log.open("ab", buffering=0)
        self._folders = contextlib.ExitStack()
        self.scratch = self._new_folder("wheelbench-")
        self._deadline = time.monotonic() + self._timeout
        return self

    def __exit__(self, *_: object) -> None:
        for leader in self._background:
            signal_group(leader, "SIGKILL")
        self._file.close()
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

    def write(self, line: str) -> None:
        """Add a line to the log."""
        self._file.write(f"{line}\n".encode(errors="replace"))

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
            self._supervisor.check()
            if time.monotonic() > self._deadline:
                raise self._overdue(f"waiting for {path}")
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

    def tail(self, start: int = 0) -> str:
        """Return the end of the log, from no earlier than the offset `start`."""
        with self.log.open("rb") as file:
            file.seek(max(start, self.log.stat().st_size - _TAIL_BYTES))
            return file.read().decode(errors="replace")

    def run(
        self,
        what: str,
        command: Command,
        *,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> str:
        """Run a command with its output in the log, and return the end of that output."""
        return self._execute(what, command, cwd, variables, self._file)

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
            self._execute(what, command, cwd, variables, output)
            output.seek(0)
            return output.read().decode(errors="replace")

    def _new_folder(self, prefix: str) -> Path:
        folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
        return Path(self._folders.enter_context(folder)).resolve()

    def _execute(
        self,
        what: str,
        command: Command,
        cwd: Path | None,
        variables: Mapping[str, str] | None,
        output: IO[bytes],
    ) -> str:
        self.activity = what
        arguments = command if isinstance(command, str) else [os.fspath(part) for part in command]
        self.write(f"$ {arguments if isinstance(arguments, str) else shlex.join(arguments)}")
        start = self.log.stat().st_size
        try:
            with self._supervisor.start(
                arguments,
                shell=isinstance(arguments, str),
                cwd=cwd or self.scratch,
                env=inherited_variables() if variables is None else variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=self._file,
            ) as child:
                in_time = self._wait(child)
        except FileNotFoundError as error:
            raise MissingToolError(
                f"{what} needs {error.filename}, which was not found."
            ) from error
        if not in_time:
            raise self._overdue(what)
        # A server that `before-test` leaves running has to last until the step ends.
        if signal_group(child.pid, None):
            self._background.append(child.pid)
        if child.returncode:
            raise CommandError(what, child.returncode, self.tail(start))
        return self.tail(start)

    def _overdue(self, what: str) -> StepError:
        limit = f"the step's time limit of {self._timeout:g} s"
        return StepError(f"{what} passed {limit}. Raise it with --timeout.")

    def _wait(self, child: subprocess.Popen[bytes]) -> bool:
        late = threading.Event()

        def expire() -> None:
            late.set()
            end(child)

        # A timer, because waiting with a timeout polls, which delays every short command.
        timer = threading.Timer(max(self._deadline - time.monotonic(), 0), expire)
        timer.start()
        try:
            child.wait()
        finally:
            timer.cancel()
            timer.join()
        return not late.is_set()


def _ending(returncode: int) -> str:
    if -returncode in signal.valid_signals():
        return f"was killed by signal {-returncode} ({signal.strsignal(-returncode)})"
    return f"exited with status {returncode}"
