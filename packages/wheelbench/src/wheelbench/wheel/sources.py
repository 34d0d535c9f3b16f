"""A first look at each Python file as it streams past: its imports, and syntax that is too new."""

import codecs
import re
from dataclasses import dataclass
from functools import cache

from wheelbench.wheel import limits
from wheelbench.wheel.directory import ZipEntry
from wheelbench.wheel.syntax import (
    NewSyntax,
    Version,
    find_new_syntax,
    statement_hint,
    without_strings,
)

# What a package carries, and does not import.
_ASIDE = re.compile(
    r"(?:^|/)(?:_?tests?|testdata|test_\w+|\w+_tests?|unit_?tests|benchmarks?|docs?|examples?|demos"
    r"|samples|templates?|conftest|setup|noxfile)(?:/|\.py$)"
)
_STATEMENT = re.compile(
    rb"\n(?:from +([\w.]+) +import\b *(\([^()]*+|(?:[^\n;\\]++|\\\r?\n)*+)"
    rb"|import +((?:[^\n;\\]++|\\\r?\n)*+))"
)

# After `from`, the module and the names. After a plain `import`, nothing and the modules.
Statement = tuple[bytes, bytes]


@dataclass(frozen=True, slots=True)
class Source:
    """`imports` run whenever the module does. `nested` are indented, and some may be prose."""

    entry: ZipEntry
    imports: tuple[Statement, ...]
    nested: bytes
    new_syntax: NewSyntax | None


class SourceReader:
    """Looks at one wheel's Python files, until what it keeps is over a limit."""

    def __init__(self, oldest_python: Version | None) -> None:
        self._oldest = oldest_python
        self._lines = _line_pattern(oldest_python)
        self._kept = 0

    def wants(self, entry: ZipEntry) -> bool:
        """Whether the member is a module that users may import."""
        if not entry.name.endswith(".py") or entry.size > limits.DOCUMENT_BYTES:
            return False
        # The top folder is the project's own choice of name.
        inner = entry.name.partition("/")[2]
        is_aside = "/tests/" in entry.name or _ASIDE.search(inner)
        return not is_aside and self._kept < limits.ALL_DOCUMENTS_BYTES

    def read(self, entry: ZipEntry, data: bytes) -> Source | None:
        """Return a file's facts, if it has any."""
        text = b"\n" + data.removeprefix(codecs.BOM_UTF8)
        last, nested, has_hint = 0, [], False
        for match in self._lines.finditer(text):
            if match.lastindex == 1:
                last = match.start()
            elif match.lastindex == 2:
                nested.append(match[2])
            else:
                has_hint = True
        imports: tuple[Statement, ...] = ()
        if whole := _STATEMENT.match(text, last) or (last and _STATEMENT.search(text, 0, last)):
            # A comment within parentheses may hold one, and so end the match too early.
            end = text.find(b"\n)", last) if b"#" in whole[0] else -1
            imports = statements(without_strings(text[: max(whole.end(), last, end)]))
        new_syntax = self._oldest and find_new_syntax(text, self._oldest, has_hint=has_hint)
        if not (imports or nested or new_syntax or entry.name.endswith("/__init__.py")):
            return None
        source = Source(entry, imports, b"\n".join([b"", *nested]), new_syntax or None)
        self._kept += len(source.nested) + sum(len(a) + len(b) + 128 for a, b in imports)
        return source


def statements(code: bytes) -> tuple[Statement, ...]:
    """The import statements that start a line."""
    return tuple([(module, names or plain) for module, names, plain in _STATEMENT.findall(code)])


@cache
def _line_pattern(oldest: Version | None) -> re.Pattern[bytes]:
    """One pass over the lines serves both purposes, since it costs more than all else here."""
    hint = statement_hint(oldest) if oldest else b""
    nested = rb"import [\w., ]++|from [\w.]++ import (?:\([^()]{0,2000}+|[\w, ]++)"
    return re.compile(
        rb"\n(?:(import |from [\w.]++ +import\b)|[ \t]*+(?:(%b)|%b))" % (nested, hint or b"(?!)")
    )
