"""Components are shared and mutable, so an edit tells the tokenizers that hold the component."""

import os
import sys
import threading
import weakref
from typing import Any, Protocol, Self

# Edits take it, and so does compiling after one. Encoding does not.
EDITING = threading.RLock()
if sys.platform != "win32":
    # A child could otherwise inherit it held.
    os.register_at_fork(
        before=EDITING.acquire, after_in_parent=EDITING.release, after_in_child=EDITING.release
    )


class Watcher(Protocol):
    def note_edit(self) -> None: ...


class Watched:
    # It is no part of the state, which is in `__dict__`.
    __slots__ = ("__dict__", "__weakref__", "_watchers")
    _watchers: list[weakref.ref[Watcher]]

    def __new__(cls, /, *_: Any, **__: Any) -> Self:
        made = super().__new__(cls)
        object.__setattr__(made, "_watchers", [])
        return made

    def watch(self, watcher: Watcher) -> None:
        """Tell it of the next edit. The caller holds EDITING."""
        others = (each for each in self._watchers if each() not in (None, watcher))
        self._watchers[:] = [*others, weakref.ref(watcher)]

    def _tell_watchers(self) -> None:
        with EDITING:
            while self._watchers:
                if watcher := self._watchers.pop()():
                    watcher.note_edit()
