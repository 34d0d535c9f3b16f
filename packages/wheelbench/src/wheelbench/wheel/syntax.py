"""Find syntax that is too new for a Python, whichever Python does the looking.

Parsing every file would take several times as long as all other checks together, and `ast` knows
only its own version's grammar. So each feature has a pattern. Where one matches a file's raw text,
which is seldom, the strings and comments are taken out and the pattern decides on what is left.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import ast

Version = tuple[int, ...]


class NewSyntax(NamedTuple):
    """A feature, the first Python that has it, and the line that uses it."""

    feature: str
    since: Version
    line: int


# Strings as Python read them before 3.12. An open one ends with its line, or with the file.
_NOT_CODE = re.compile(
    rb'''#[^\n]*+|"(?:""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|(?:[^"\\\n]++|\\\r?.)*+"?)'''
    rb"""|'(?:''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|(?:[^'\\\n]++|\\\r?.)*+'?)""",
    re.DOTALL,
)
_END = rb"[ \t]*+(?:#[^\n]*+)?\r?\n"
_INNER = rb"[^()\[\]{}]"
_NESTED = rb"[(\[{](?:%b++|[(\[{](?:%b++|[(\[{]%b*+[)\]}])*+[)\]}])*+[)\]}]" % ((_INNER,) * 3)
_ITEM = rb"(?:[^()\[\]{},\n]++|%b)" % _NESTED
_GENERIC = rb"(?:def|class|type) ++\w++ *+\["

# Each is matched where a line's indentation ends.
_STATEMENTS: list[tuple[Version, str, bytes]] = [
    ((3, 15), "a lazy import", rb"lazy +(?:import +\w|from +[\w.]+ +import\b)"),
    ((3, 14), "an `except` list without parentheses", rb"except\*? +[\w.]+(?:, *[\w.]+)+ *:"),
    ((3, 13), "a default for a type parameter", _GENERIC + rb"(?:[^()\[\]=]++|%b)*+=" % _NESTED),
    ((3, 12), "a list of type parameters", _GENERIC),
    ((3, 12), "a `type` statement", rb"type +\w+ *=(?!=)"),
    ((3, 11), "`except*`", rb"except *\*"),
    ((3, 10), "a `match` statement", rb"case\b(?<=  case|[ \t]\tcase) *+[^\s=.,:)\]]"),
    ((3, 9), "`with` items in parentheses", rb"with \((?:[^()\[\]{}a]++|%b|\Ba|a(?!s ))*+as " % _NESTED),
    ((3, 9), "an expression as a decorator", rb"@[\w.]++(?:\[|%b\.)" % _NESTED),
    ((3, 9), "unpacking in `for` without parentheses", rb"for [\w, ]+? in \*"),
    ((3, 8), "unpacking in `return` or `yield`", rb"(?:return|yield) (?:[\w.]++, )*+\*"),
    ((3, 6), "a variable annotation", rb"(?<=\n)(?!else|try|except|finally|lambda)\w+: +[\w.]+ +="),
]  # fmt: skip
# Each starts with one fixed character, for which the search is quick.
_EXPRESSIONS: list[tuple[Version, str, bytes]] = [
    ((3, 14), "a template string", rb"""t(?<=[ (\[,=]t)["'](?=[^"'\n{]*+\{|["'])"""),
    ((3, 11), "unpacking in a subscript", rb"\*(?:(?<=\w\[\*)|(?<=, \*)\w++\]|(?<=args: \*))"),
    ((3, 8), "`:=`", rb":="),
    ((3, 8), "a positional-only parameter", rb"/(?<=[ ,]/) *+[,)]"),
    ((3, 6), "an f-string", rb"""f(?<=[ (\[,=]f)["']"""),
]
# What these need of the code before the match, beyond what a first look can afford.
_BEFORE = {
    "a `match` statement": rb"\n[ \t]*match\b[^\n]*+(?<=:)\s++\Z|\n[ \t]*[)\]}]:\s++\Z",
    "unpacking in a subscript": rb"(?:\w\[(?:%b*+,\s*+)*+|args: )\Z" % _ITEM,
}
_KEYWORD_BEFORE_LIST = re.compile(rb"\b(?:in|return|yield|else|or|and|not|if)\[")
_LOOK_BACK = 500

# An f-string whose fields are not all plain, and then one that Python 3.11 can read.
_ODD_F_STRING = (
    rb"""f(?<=[ (\[,=r]f)(?:"(?:""(?:[^{"]++|"(?!"")|\{\{|\{[^{}\\]*+\})*+"""
    rb"""|(?:[^{"\n\\]++|\\"?|\{\{|\{[^{}"\\\n]*+\})*+)"""
    rb"""|'(?:''(?:[^{']++|'(?!'')|\{\{|\{[^{}\\]*+\})*+"""
    rb"""|(?:[^{'\n\\]++|\\'?|\{\{|\{[^{}'\\\n]*+\})*+))\{"""
)
_FIELD = rb"""\{(?::[^{}\[\]()]*+(?=[{}])|[^{}\\'":]++|:|'[^'\\]*+'|"[^"\\]*+"%b)*+\}"""
_OLD_F_STRING = rb"(?:[^{\\]++|\\N\{[^}]*+\}|\\\\?|\{\{|%b)*+" % (
    _FIELD % (b"|" + _FIELD % (b"|" + _FIELD % (b"|" + _FIELD % b"")))
)
_F_PREFIX = rb"(?i)(?:^|\W)(?:f|fr|rf)\Z"
_SELF_DOCUMENTING = rb"=(?<=[\w)\]]=)(?:![rsa])?\}"

_UNION = rb"\|(?:(?<=None \|)| ?(?:None|str|int|float|bool|bytes|list|dict|tuple)\b)"
_BUILTIN_GENERIC = rb"\[(?:(?<=\b(?:list|dict|type)\[)|(?<=\btuple\[)|(?<=\bset\[))"
_BUILTINS = {"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple", "type"}

_compile = cache(re.compile)


def without_strings(text: bytes) -> bytes:
    """Put a space in the place of each string and comment."""
    return _NOT_CODE.sub(b" ", text)


def statement_hint(oldest: Version) -> bytes:
    """A pattern for the statements that this Python may lack, to follow a line's indentation."""
    return b"|".join(pattern for since, _, pattern in _STATEMENTS if since > oldest)


def find_new_syntax(text: bytes, oldest: Version, *, has_hint: bool) -> NewSyntax | None:
    """Return the newest feature that the Python lacks. The text starts with a line break.

    `has_hint` says whether `statement_hint` matched, which the caller learns in its own pass.
    """
    hints = _hints(oldest, postponed=b"__future__ import" in text[:8192] and _postpones(text))
    if not has_hint and not any(hint.search(text) for hint in hints):
        return None
    found = [each for each in _features(text, oldest) if each.since > oldest]
    return max(found, key=lambda each: each.since, default=None)


def _postpones(text: bytes) -> bool:
    return _compile(rb"\nfrom __future__ import[\s\w,(]{1,200}?annotations").search(text) is not None


@cache
def _hints(oldest: Version, *, postponed: bool) -> list[re.Pattern[bytes]]:
    rows = [(since, pattern) for since, _, pattern in _EXPRESSIONS]
    rows += [((3, 12), _ODD_F_STRING), ((3, 8), _SELF_DOCUMENTING)]
    rows += [] if postponed else [((3, 10), _UNION), ((3, 9), _BUILTIN_GENERIC)]
    return [_compile(pattern) for since, pattern in rows if since > oldest]


def _features(text: bytes, oldest: Version) -> Iterator[NewSyntax]:
    if oldest < (3, 12) and (found := _new_f_string(text, oldest)):
        yield found
        # From such a string on, the old rules tell code from strings wrongly.
        if found.since == (3, 12):
            return
    code = _NOT_CODE.sub(_placeholder, text)
    rows = [(since, name, rb"\n[ \t]*+()" + pattern) for since, name, pattern in _STATEMENTS]
    rows += [(since, name, pattern + rb"()") for since, name, pattern in _EXPRESSIONS]
    for since, name, pattern in rows:
        # Python 2 reads `except A, B:` too, and in a file for it that is no news.
        for match in _compile(pattern).finditer(code) if since > oldest else ():
            start = match.start(1) if pattern.startswith(rb"\n") else match.start()
            before = _KEYWORD_BEFORE_LIST.sub(b" [", code[max(start - _LOOK_BACK, 0) : start])
            if name not in _BEFORE or _compile(_BEFORE[name]).search(before):
                yield NewSyntax(name, since, code.count(b"\n", 0, start))
                break
    hinted = (_compile(pattern).search(code) for pattern in (_UNION, _BUILTIN_GENERIC))
    if oldest < (3, 10) and not _postpones(text) and (next(hinted) or oldest < (3, 9) and next(hinted)):
        yield from _new_annotations(code)


def _placeholder(match: re.Match[bytes]) -> bytes:
    """Keep the lines, and keep the code valid."""
    token = match[0]
    return b"" if token.startswith(b"#") else b'"""' + b"\n" * token.count(b"\n") + b'"""'


def _new_f_string(text: bytes, oldest: Version) -> NewSyntax | None:
    found = None
    for match in _NOT_CODE.finditer(text):
        token, start = match[0], match.start()
        if b"{" in token and token[:1] != b"#" and _compile(_F_PREFIX).search(text[max(start - 3, 0) : start]):
            if not _compile(_OLD_F_STRING).fullmatch(token):
                feature = "an f-string field with its own quotes, a backslash or a line break"
                return NewSyntax(feature, (3, 12), text.count(b"\n", 0, start))
            if oldest < (3, 8) and not found and _compile(_SELF_DOCUMENTING + rb"(?!\})").search(token):
                found = NewSyntax("`=` in an f-string's field", (3, 8), text.count(b"\n", 0, start))
    return found


def _new_annotations(code: bytes) -> Iterator[NewSyntax]:
    """Yield the annotations that parse in an old Python, and fail when it imports the module."""
    import ast

    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for annotation in _evaluated_annotations(tree.body):
        for node in ast.walk(annotation):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
                yield NewSyntax("`|` in an annotation", (3, 10), node.lineno - 1)
            elif isinstance(node, ast.Subscript) and getattr(node.value, "id", "") in _BUILTINS:
                yield NewSyntax("a subscripted built-in type", (3, 9), node.lineno - 1)


def _evaluated_annotations(body: "list[ast.stmt]") -> "Iterator[ast.expr]":
    import ast

    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _evaluated_annotations(node.body)
        elif isinstance(node, ast.AnnAssign):
            yield node.annotation
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            parameters = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
            yield from filter(None, [*(each.annotation for each in parameters), node.returns])
