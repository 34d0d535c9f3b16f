"""Put counts and untrusted text into messages."""

from collections.abc import Iterable

from wheelbench.redaction import redact


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, as in `1 wheel` and `2 wheels`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def verdict_word(verdict: str, metric: str = "", accepted: str = "") -> str:
    """Return what a reader sees for a comparison's verdict."""
    words = {"slower": "larger", "faster": "smaller"} if metric == "bytes" else {}
    return "accepted" if accepted else {"head-only": "new", **words}.get(verdict, verdict)


def one_line(text: str) -> str:
    """Like `printable`, but spell out line breaks and tabs too."""
    return printable(text, keep="")


def printable(text: str, keep: str = "\n\t") -> str:
    """Mask secrets, and spell out control characters, which could steer a terminal."""
    text = redact(text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def some(names: Iterable[str], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    ordered = sorted(names)
    rest = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest
