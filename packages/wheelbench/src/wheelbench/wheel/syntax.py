"""Find syntax that is too new for a Python, whichever Python does the looking.

Parsing every file would take several times as long as all other checks together, and `ast` knows
only its own version's grammar. So each feature has a pattern. Where one matches a file's raw text,
which is seldom, the strings and comments are taken out and the pattern decides on what is left.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import repeat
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
_INNER = rb"[^()\[\]{}]"
_NESTED = rb"[(\[{](?:%b++|[(\[{](?:%b++|[(\[{]%b*+[)\]}])*+[)\]}])*+[)\]}]" % ((_INNER,) * 3)
_ITEM = rb"(?:[^()\[\]{},\n]++|%b)" % _NESTED
_BEFORE_AS = rb"[^()\[\]{}a]++|%b|\Ba|a(?!s )" % _NESTED
_GENERICS = [word + rb" \w++\[" for word in (b"def", b"async def", b"class", b"type")]
_DEFAULT = rb"(?:[^()\[\]=]++|%b)*+=" % _NESTED

IMPORT_WORDS = (b"import ", b"from ")
_IMPORTS = [rb"import [^\n#;]*+", rb"from [\w.]++ ++import\b *+(?:\([^()]{0,2000}+|[\w, ]*+)"]

# Each is matched where a line's indentation ends.
_STATEMENTS: list[tuple[Version, str, bytes]] = [
    ((3, 15), "a lazy import", rb"lazy +(?:import +\w|from +[\w.]+ +import\b)"),
    ((3, 14), "an `except` list without parentheses", rb"except\*? +[\w.]+(?:, *[\w.]+)+ *:"),
    *(((3, 13), "a default for a type parameter", start + _DEFAULT) for start in _GENERICS),
    *(((3, 12), "a list of type parameters", start) for start in _GENERICS),
    ((3, 12), "a `type` statement", rb"type +\w+ *=(?!=)"),
    ((3, 11), "`except*`", rb"except *\*"),
    ((3, 10), "a `match` statement", rb"case\b(?<=\scase) *+[^\s=.,:)\]][^\n:(\[{]*+[:(\[{]"),
    ((3, 9), "`with` items in parentheses", rb"with \((?:%b)*+as " % _BEFORE_AS),
    ((3, 9), "an expression as a decorator", rb"@[\w.]++(?:\[|%b\.)" % _NESTED),
    ((3, 9), "unpacking in `for` without parentheses", rb"for [\w, ]+? in \*"),
    ((3, 8), "unpacking in `return`", rb"return (?:[\w.]++, )*+\*"),
    ((3, 8), "unpacking in `yield`", rb"yield (?:[\w.]++, )*+\*"),
    ((3, 6), "a variable annotation", rb"(?<=\n)(?!else|try|except|finally|lambda)\w+: +[\w.]+ +="),
]
# Each starts with one fixed and fairly rare character, for which the search is quick.
_EXPRESSIONS: list[tuple[Version, str, bytes]] = [
    (
        (3, 11),
        "unpacking in a subscript",
        rb"\*(?:(?<=\w\[\*)[\w(]|(?<=, \*)\w++\]|(?<=args: \*)\w)",
    ),
    ((3, 8), "`:=`", rb":="),
    ((3, 8), "a positional-only parameter", rb"/(?<=[ ,]/) *+[,)]"),
]
# What these need of the code before the match, beyond what a first look can afford.
_BEFORE = {
    "a `match` statement": rb"\n[ \t]*+(?:match\b[^\n]*|[)\]}]):\s++\Z",
    "unpacking in a subscript": rb"(?:\w\[(?:%b*+,\s*+)*+|args: )\Z" % _ITEM,
}
_KEYWORD_BEFORE_LIST = re.compile(rb"\b(?:in|return|yield|else|or|and|not|if)\[")
_LOOK_BACK = 500

# A template string, or an f-string whose fields are not all plain, with Q for its quote.
_ODD_STRING = (
    rb"Q(?<=[ (\[,=r][ft]Q)(?:(?<=[^r]tQ)[^Q\n{]*+[{Q]"
    rb"|(?<=fQ)(?:QQ(?:[^{Q]++|Q(?!QQ)|\{\{|\{[^{}\\]*+\})*+"
    rb"|(?:[^{Q\n\\]++|\\Q?|\{\{|\{[^{}Q\\\n]*+\})*+)\{)"
)
_ODD_STRINGS = [_ODD_STRING.replace(b"Q", quote) for quote in (b'"', b"'")]
_ANY_F_STRING = rb"""f(?<=[ (\[,=]f)["']"""
# The text of an f-string that Python 3.11 can read.
_FIELD = rb"""\{(?::[^{}\[\]()]*+(?=[{}])|[^{}\\'":]++|:|'[^'\\]*+'|"[^"\\]*+"%b)*+\}"""
_OLD_F_STRING = rb"(?:[^{\\]++|\\N\{[^}]*+\}|\\\\?|\{\{|%b)*+" % (
    _FIELD % (b"|" + _FIELD % (b"|" + _FIELD % (b"|" + _FIELD % b"")))
)
_PREFIX = rb"(?i)(?:^|\W)r?([ft])r?\Z"
_SELF_DOCUMENTING = rb"=(?<=[\w)\]]=)(?:![rsa])?\}"

_UNION = rb"\|(?:(?<=None \|)| ?(?:None|str|int|float|bool|bytes|list|dict|tuple)\b)"
_BUILTIN_GENERIC = rb"\[(?:(?<=\b(?:list|dict|type)\[)|(?<=\btuple\[)|(?<=\bset\[))"
_OF_ANNOTATIONS = (_UNION, _BUILTIN_GENERIC)
_POSTPONED = rb"\nfrom __future__ import[\s\w,(]{1,200}?annotations"
_BUILTINS = {"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple", "type"}

_compile = cache(re.compile)


def without_strings(text: bytes) -> bytes:
    """Put a space in the place of each string and comment."""
    return _NOT_CODE.sub(b" ", text)


@cache
def line_pattern(oldest: Version | None) -> re.Pattern[bytes]:
    """Match each line that starts an import, or a statement that this Python may lack.

    One pass over the lines serves both purposes, since it costs more than all else here.
    """
    branches = [*_IMPORTS, *(row[2] for row in _STATEMENTS if oldest and row[0] > oldest)]
    # Without groups, and with a fixed first character in each branch, most lines are soon left.
    return re.compile(rb"\n *+(?=[\ta-z@])\t*+(?:%b)" % b"|".join(branches))


def find_new_syntax(text: bytes, oldest: Version, *, has_hint: bool) -> NewSyntax | None:
    """Return the newest feature that the Python lacks. The text starts with a line break.

    `has_hint` says whether `line_pattern` matched more than imports.
    """
    hits = {each.pattern for each in _hints(oldest) if each.search(text)}
    if not hits.isdisjoint(_OF_ANNOTATIONS) and _compile(_POSTPONED).search(text):
        hits.difference_update(_OF_ANNOTATIONS)
    if not (hits or has_hint):
        return None
    found = [each for each in _features(text, oldest, hits, has_hint) if each.since > oldest]
    return max(found, key=lambda each: each.since, default=None)


@cache
def _hints(oldest: Version) -> list[re.Pattern[bytes]]:
    rows = [(since, pattern) for since, _, pattern in _EXPRESSIONS]
    rows += [((3, 14), pattern) for pattern in _ODD_STRINGS]
    rows += [((3, 8), _SELF_DOCUMENTING), ((3, 6), _ANY_F_STRING)]
    rows += [((3, 10), _UNION), ((3, 9), _BUILTIN_GENERIC)]
    return [_compile(pattern) for since, pattern in rows if since > oldest]


def _features(
    text: bytes, oldest: Version, hits: set[bytes], has_hint: bool
) -> Iterator[NewSyntax]:
    if not hits.isdisjoint([*_ODD_STRINGS, _SELF_DOCUMENTING, _ANY_F_STRING]):
        for found in _new_strings(text):
            yield found
            # From such a string on, the old rules tell code from strings wrongly.
            if found.since == (3, 12):
                return
    code = _NOT_CODE.sub(_placeholder, text)
    searches = [
        (*row[:2], _compile(row[2]).finditer(code)) for row in _EXPRESSIONS if row[2] in hits
    ]
    lines = line_pattern(oldest).finditer(code) if has_hint else ()
    if starts := [
        m.end() - len(line) for m in lines if not (line := m[0].lstrip()).startswith(IMPORT_WORDS)
    ]:
        for since, name, pattern in (row for row in _STATEMENTS if row[0] > oldest):
            matches = map(_compile(pattern).match, repeat(code), starts)
            searches.append((since, name, filter(None, matches)))
    for since, name, found_at in searches:
        for start in (match.start() for match in found_at):
            before = _KEYWORD_BEFORE_LIST.sub(b" [", code[max(start - _LOOK_BACK, 0) : start])
            if name not in _BEFORE or _compile(_BEFORE[name]).search(before):
                yield NewSyntax(name, since, code.count(b"\n", 0, start))
                break
    if any(_compile(pattern).search(code) for pattern in hits.intersection(_OF_ANNOTATIONS)):
        yield from _new_annotations(code)


def _placeholder(match: re.Match[bytes]) -> bytes:
    """Keep the lines, and keep the code valid."""
    token = match[0]
    return b"" if token.startswith(b"#") else b'"""' + b"\n" * token.count(b"\n") + b'"""'


def _new_strings(text: bytes) -> Iterator[NewSyntax]:
    seen = set()
    for match in _NOT_CODE.finditer(text):
        token, start = match[0], match.start()
        prefix = token[:1] != b"#" and _compile(_PREFIX).search(text[max(start - 3, 0) : start])
        if not prefix:
            continue
        if prefix[1] in b"tT":
            feature, since = "a template string", (3, 14)
        elif not _compile(_OLD_F_STRING).fullmatch(token):
            feature, since = (
                "an f-string field with its quote, a backslash or a line break",
                (3, 12),
            )
        elif _compile(_SELF_DOCUMENTING + rb"(?!\})").search(token):
            feature, since = "`=` in an f-string's field", (3, 8)
        else:
            feature, since = "an f-string", (3, 6)
        if since not in seen:
            seen.add(since)
            yield NewSyntax(feature, since, text.count(b"\n", 0, start))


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
