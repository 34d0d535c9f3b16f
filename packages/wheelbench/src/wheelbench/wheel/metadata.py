"""The header format that METADATA and WHEEL share."""

import re
from dataclasses import dataclass

from wheelbench.wheel import limits

_BLANK_LINE = re.compile(r"(?:^|\n)\r?\n")
_LINE = r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*+"
_FIELD = re.compile(rf"(?m)^([A-Za-z-]++):({_LINE}(?:\r?\n[ \t]{_LINE})*+)(?:\r?\n|\Z)")


@dataclass(frozen=True)
class Headers:
    """The fields in their order, the text after them, and what breaks the format."""

    fields: tuple[tuple[str, str], ...]
    body: str = ""
    problems: tuple[str, ...] = ()

    def get_all(self, name: str) -> tuple[str, ...]:
        """Every value of a field, whatever the case of its name."""
        wanted = name.lower()
        return tuple(value for key, value in self.fields if key.lower() == wanted)

    def get(self, name: str) -> str | None:
        """The first value of a field."""
        return next(iter(self.get_all(name)), None)


def parse_headers(data: bytes) -> Headers:
    """Parse as installers do, with the email parser's compat32 policy."""
    problems = []
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        problems.append(f"byte {error.start} is not UTF-8")
        text = data.decode(errors="replace")
    if text.startswith("\ufeff"):
        problems.append("a byte order mark hides the first field from installers")
        text = text[1:]
    # The parser takes a long description line by line, so it gets the fields only.
    head, *body = _BLANK_LINE.split(text, maxsplit=1)
    if max(head.count("\n"), head.count("\r")) > limits.HEADER_LINES:
        return Headers((), problems=(f"the fields are over {limits.HEADER_LINES:,} lines long",))
    if not _FIELD.sub("", ended := head.removesuffix("\r")):
        # Nearly all are so, and loading the parser takes longer than checking a small wheel.
        plain = tuple((key, value.strip()) for key, value in _FIELD.findall(ended))
        return Headers(plain, "".join(body), tuple(problems))
    from email.parser import HeaderParser

    message = HeaderParser().parsestr(head + "\n")
    rest = str(message.get_payload()).strip()
    if rest and message.defects:
        problems.append(f"the line {rest.splitlines()[0][:80]!r} is no field, and ends the fields")
    fields = tuple((key, str(value).strip()) for key, value in message.items())
    return Headers(fields, rest + "".join(body), tuple(problems))
