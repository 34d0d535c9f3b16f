"""Import a slow module on first use, from any thread."""

import contextlib
import importlib
import sys
import threading
from collections.abc import Iterator
from types import ModuleType

# Python locks each module by itself. Two threads that enter one package by different modules can
# wait for each other, and one of them then gets an error or a half-made module.
IMPORT_LOCK = threading.RLock()


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        with IMPORT_LOCK:
            return getattr(importlib.import_module(self.__name__), name)


@contextlib.contextmanager
def deferring(*names: str) -> Iterator[None]:
    """Give what the block imports stand-ins for these modules, which it must not use yet."""
    with IMPORT_LOCK:
        absent = [name for name in names if name not in sys.modules]
        sys.modules.update({name: _StandIn(name) for name in absent})
        try:
            yield
        finally:
            for name in absent:
                del sys.modules[name]
