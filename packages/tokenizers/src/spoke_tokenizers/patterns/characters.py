"""Reads the parts of a pattern that stand for one character: escapes, and classes in brackets."""

import re

from .classes import Chars, in_any_case, named

_CONTROLS = dict(zip("tnvfrae", "\t\n\v\f\r\a\x1b", strict=True))
# Each class's property, and the flag that confines it to ASCII.
_SHORTHANDS = {"w": ("word", "W"), "d": ("digit", "D"), "s": ("space", "S"), "h": ("xdigit", "")}
_ASCII = Chars((0, 128))
_POSIX = "alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit|word"


class CharacterReader:
    """A position in a pattern, and the flags that hold there."""

    def __init__(self, pattern: str) -> None:
        self.pattern, self.position, self.flags = pattern, 0, frozenset[str]()

    def take(self, expression: str) -> re.Match[str] | None:
        found = re.compile(expression, re.DOTALL).match(self.pattern, self.position)
        self.position = found.end() if found else self.position
        return found

    def need(self, expression: str, otherwise: str) -> re.Match[str]:
        if not (found := self.take(expression)):
            raise ValueError(otherwise)
        return found

    def word_characters(self) -> Chars:
        """Outside of brackets, Oniguruma counts the fractions and superscripts of Latin-1."""
        return self._confined(named("word") | Chars.of("²³¹¼½¾"), "W")

    def escape(self, in_brackets: bool) -> Chars | str:
        """Read what follows a backslash."""
        if found := self.take(r"([pP])(?:\{(\^?)([^}]*)\}|([CLMNPSZ]))"):
            name = found[3] or found[4] or ""
            chars = named(name)
            if name.lower() == "word" and not in_brackets:
                chars = self.word_characters()
            return ~chars if (found[1] == "P") != bool(found[2]) else chars
        if found := self.take("[wdshWDSH]"):
            name, flag = _SHORTHANDS[found[0].lower()]
            chars = self._confined(named(name), flag)
            if name == "word" and not in_brackets:
                chars = self.word_characters()
            return ~chars if found[0].isupper() else chars
        return self._code() or self._plain_escape(in_brackets)

    def bracket(self) -> tuple[Chars, bool]:
        """Read what follows a `[`. Also return whether it is negated."""
        is_negated = bool(self.take(r"\^"))
        chars = self._members()
        if "i" in self.flags:
            chars = in_any_case(chars)
        return ~chars if is_negated else chars, is_negated

    def _members(self) -> Chars:
        common, members = ~Chars(), [Chars.of("]")] if self.take(r"\](?=.*\])") else []
        while not self.take(r"\]"):
            if self.take("&&"):
                common, members = common & Chars.union(members), []
                continue
            member = self._member()
            if isinstance(member, str) and self.take(r"-(?!\]|&&|\[)"):
                last = self._member()
                if not isinstance(last, str) or last < member:
                    raise ValueError(f"the range from {member!r} is empty")
                member = Chars((ord(member), ord(last) + 1))
            members.append(Chars.of(member) if isinstance(member, str) else member)
        return common & Chars.union(members)

    def _member(self) -> Chars | str:
        if found := self.take(rf"\[:(\^?)({_POSIX}):\]"):
            name = "posixpunct" if found[2] == "punct" else found[2]
            flag = next((flag for known, flag in _SHORTHANDS.values() if known == name), "")
            chars = self._confined(named(name), flag)
            return ~chars if found[1] else chars
        if found := self.take(r"\[(\^?)"):
            return ~self._members() if found[1] else self._members()
        character = self.need(".", "a [ is not closed")[0]
        return self.escape(in_brackets=True) if character == "\\" else character

    def _confined(self, chars: Chars, flag: str) -> Chars:
        return chars & _ASCII if self.flags & {flag, "P"} else chars

    def _code(self) -> str | None:
        # Oniguruma reads the pattern as UTF-8, so these escapes are the bytes of one character.
        if found := self.take(r"x([C-Fc-f][0-9A-Fa-f](?:\\x[89ABab][0-9A-Fa-f]){1,3})"):
            return bytes.fromhex(found[1].replace("\\x", "")).decode()
        digits = "[0-9A-Fa-f]"
        codes = rf"x\{{({digits}{{1,8}})\}}|x({digits}{{1,2}})|u({digits}{{4}})|U({digits}{{8}})"
        if found := self.take(codes):
            return chr(int(found[found.lastindex or 0], 16))
        if found := self.take(r"o\{([0-7]{1,7})\}|([0-7]{1,3})"):
            return chr(int(found[1] or found[2], 8))
        if found := self.take("(?:c|C-)([ -~])"):
            return chr(ord(found[1].upper()) ^ 0x40)
        return None

    def _plain_escape(self, in_brackets: bool) -> str:
        character = self.need(".", "it ends in a backslash")[0]
        return "\b" if character == "b" and in_brackets else _CONTROLS.get(character, character)
