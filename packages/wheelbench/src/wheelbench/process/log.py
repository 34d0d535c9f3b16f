"""A step's log, which never holds a secret."""

import contextlib
import re
import threading
from collections.abc import Callable
from pathlib import Path

from wheelbench.redaction import redact

_CHUNK = 1 << 20
_COPY_SECONDS, _ECHO_SECONDS = 1.0, 0.05
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


class Log:
    """Children write to `sink`, a private file. Its text reaches the log, and `echo`, redacted."""

    def __init__(
        self, path: Path, private: Path, echo: Callable[[str], None] | None = None
    ) -> None:
        self._echo = echo
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another run may be writing a log of this name. It keeps its file, except on Windows.
        with contextlib.suppress(PermissionError):
            path.unlink(missing_ok=True)
        self._file = path.open("wb", buffering=0)
        self._private = private
        self.sink = private.open("ab", buffering=0)
        self._source = private.open("rb", buffering=0)
        self._unfinished = b""
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._copier = threading.Thread(target=self._keep_copying, daemon=True)
        self._copier.start()

    def write(self, line: str) -> None:
        """Add a line."""
        self.sink.write(f"{line}\n".encode(errors="replace"))
        self.flush()

    def flush(self, *, whole: bool = True) -> None:
        """Copy what is new. Unless `whole`, keep back a line that is not finished."""
        with self._lock:
            while chunk := self._source.read(_CHUNK):
                text = self._unfinished + chunk
                end = text.rfind(b"\n") + 1
                if len(text) - end > _CHUNK:
                    end = text.rfind(b" ", len(text) - _CHUNK) + 1 or len(text)
                self._append(text[:end])
                self._unfinished = text[end:]
            if whole:
                self._append(self._unfinished)
                self._unfinished = b""

    @property
    def size(self) -> int:
        """The offset at which the next output starts."""
        return self._private.stat().st_size

    def read(self, start: int = 0, most: int | None = None) -> str:
        """Return the redacted text from an offset, with no colours, or `most` bytes of its end."""
        first = max(start, self.size - most) if most else start
        with self._private.open("rb") as file:
            file.seek(first)
            text = file.read().decode(errors="replace")
        if first > start:  # The first word is cut, and may be the end of a URL.
            text = re.sub(r"\A\S*", "", text)
        return redact(_COLOUR.sub("", text)).replace("\r\n", "\n")

    def close(self) -> None:
        """Copy the rest, and close the files."""
        self._closed.set()
        self._copier.join()
        self.flush()
        for file in self.sink, self._source, self._file:
            file.close()

    def _append(self, data: bytes) -> None:
        text = redact(data.decode(errors="surrogateescape"))
        self._file.write(text.encode(errors="surrogateescape"))
        if self._echo:
            for line in _COLOUR.sub("", text).splitlines():
                self._echo(line)

    def _keep_copying(self) -> None:
        while not self._closed.wait(_ECHO_SECONDS if self._echo else _COPY_SECONDS):
            self.flush(whole=False)
