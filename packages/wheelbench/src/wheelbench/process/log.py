"""A step's log, which never holds a secret."""

import contextlib
import threading
from pathlib import Path

from wheelbench.redaction import redact

_CHUNK = 1 << 20
_COPY_SECONDS = 1.0


class Log:
    """Children write to `sink`, a private file. Its text reaches the log redacted."""

    def __init__(self, path: Path, private: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another run may be writing a log of this name. It keeps its file, except on Windows.
        with contextlib.suppress(PermissionError):
            path.unlink(missing_ok=True)
        self._file = path.open("a+b", buffering=0)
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

    def flush(self, *, whole: bool = True) -> int:
        """Copy what is new, and return the log's size. Unless `whole`, end at a line's end."""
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
            return self._file.seek(0, 2)

    def tail(self, start: int, most: int) -> str:
        """Return the last `most` bytes, from no earlier than the offset `start`."""
        size = self.flush()
        with self._lock:
            self._file.seek(max(start, size - most))
            return self._file.read().decode(errors="replace")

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

    def _keep_copying(self) -> None:
        while not self._closed.wait(_COPY_SECONDS):
            self.flush(whole=False)
