"""A first look at each Python file as it streams past: its imports, and syntax that is too new."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

from wheelbench.wheel import limits
from wheelbench.wheel.directory import ZipEntry
from wheelbench.wheel.syntax import (
    IMPORT_WORDS,
    NewSyntax,
    Version,
    find_new_syntax,
    line_pattern,
    without_strings,
)

# What a package carries, and does not import.
_ASIDE_FOLDER = re.compile(
    r"/(?:_?tests?|testdata|test_\w+|\w+_tests?|unit_?tests|benchmarks?|docs?|examples?|demos"
    r"|samples|templates?)(?:/|$)"
)
_ASIDE_FILES = ("/conftest.py", "/setup.py", "/noxfile.py", "/tests.py", "_test.py", "_tests.py")
_STATEMENT = re.compile(
    rb"\n(?:from +([\w.]+) +import\b *(\([^()]*+|(?:[^\n;\\]++|\\\r?\n)*+)"
    rb"|import +((?:[^\n;\\]++|\\\r?\n)*+))"
)
_IMPORT_STARTS = (b"\nimport ", b"\nfrom ")
_STATEMENT_END = re.compile(rb"(?:[^\n(#\\]++|\\\r?\n|\((?:[^)#]++|#[^\n]*+)*+)*+")

# After `from`, the module and the names. After a plain `import`, nothing and the modules.
Statement = tuple[bytes, bytes]


class Source(NamedTuple):
    """`imports` run whenever the module does. `nested` are indented, and some may be prose."""

    entry: ZipEntry
    imports: tuple[Statement, ...]
    nested: bytes
    new_syntax: NewSyntax | None


class SourceReader:
    """Looks at one wheel's Python files, until what it keeps is over a limit."""

    def __init__(self, oldest_python: Version | None) -> None:
        self._oldest = oldest_python
        self._lines = line_pattern(oldest_python)
        self._kept = 0

    def wants(self, entry: ZipEntry) -> bool:
        """Whether the member is a module that users may import."""
        if not entry.name.endswith(".py") or entry.size > limits.DOCUMENT_BYTES:
            return False
        # The top folder is the project's own choice of name.
        folder, _, file = entry.name.rpartition("/")
        is_aside = (
            _is_aside(folder) or entry.name.endswith(_ASIDE_FILES) or file.startswith("test_")
        )
        return not is_aside and self._kept < limits.ALL_DOCUMENTS_BYTES

    def read(self, entry: ZipEntry, data: bytes) -> Source | None:
        """Return a file's facts, if it has any."""
        text = b"\n" + data.removeprefix(codecs.BOM_UTF8)
        lines = self._lines.findall(text)
        plain = [line for line in lines if line.startswith(_IMPORT_STARTS)]
        others = [line.lstrip() for line in lines if not line.startswith(_IMPORT_STARTS)]
        nested = [line for line in others if line.startswith(IMPORT_WORDS)]
        has_hint = len(nested) < len(others)
        imports: tuple[Statement, ...] = ()
        if plain:
            # Imports come early, so little has to be told apart from strings and comments.
            last = text.rfind(plain[-1])
            end = _STATEMENT_END.match(text, last + 1)
            imports = statements(without_strings(text[: end.end() if end else last]))
        new_syntax = self._oldest and find_new_syntax(text, self._oldest, has_hint=has_hint)
        if not (imports or nested or new_syntax or entry.name.endswith("/__init__.py")):
            return None
        source = Source(entry, imports, b"\n".join([b"", *nested]), new_syntax or None)
        self._kept += len(source.nested) + sum(len(a) + len(b) + 128 for a, b in imports)
        return source


def statements(code: bytes) -> tuple[Statement, ...]:
    """The import statements that start a line."""
    return tuple([(module, names or plain) for module, names, plain in _STATEMENT.findall(code)])


@lru_cache(maxsize=64)
def _is_aside(folder: str) -> bool:
    return _ASIDE_FOLDER.search(folder) is not None
