"""The quick way through plain headers agrees with the email parser that installers use."""

import random
from email.parser import HeaderParser

from wheelbench.wheel.metadata import parse_headers


def test_fields_are_those_of_the_email_parser():
    pieces = ["Name: a", "Tag:b ", "From: c", "From d", ":", " e", "\t", "é", "\r", "\x0c", "\x85"]
    pieces += ["\n", "\r\n", "\nKey: f", "\r\nKey: g", "\n h", "\r\n\ti"] * 2
    shuffle = random.Random(0)
    for _ in range(3000):
        text = "First: 1" + "".join(shuffle.choices(pieces, k=shuffle.randrange(6)))
        expected = tuple(
            (key, value.strip()) for key, value in HeaderParser().parsestr(text).items()
        )
        assert parse_headers(text.encode()).fields == expected, repr(text)
