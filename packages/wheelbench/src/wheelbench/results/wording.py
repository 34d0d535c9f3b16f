"""Put counts and untrusted text into messages."""


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, as in `1 wheel` and `2 wheels`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def verdict_word(verdict: str) -> str:
    """Return what a reader sees for a comparison's verdict."""
    return "new" if verdict == "head-only" else verdict


def one_line(text: str) -> str:
    """Spell out control characters: a name must neither steer a terminal nor break its encoding."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def printable(text: str) -> str:
    """Like `one_line`, but keep line breaks and tabs."""
    return "".join(c if c in "\n\t" else one_line(c) for c in text)
