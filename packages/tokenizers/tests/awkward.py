"""Seeded texts made of what tokenizers get wrong."""

import random

FRAGMENTS = [
    *" \n\r\t'/.,!-_#aAbsStz019",
    *[
        "  ",
        "\r\n",
        "\n\n",
        " \n ",
        "'s",
        "'T",
        "'re",
        "'LL",
        "'ſ",
        "the",
        " the",
        " a",
        "ing",
        "CamelCase",
    ],
    *"éÉßİǅʰſ½٣²Ⅷ的车轮ー。，“’…▁Ġ",
    *"\x00\x04\x0b\x1c\x7f\x85\xa0\xad\u2028\u3000\u200b\u200d\ufeff\ufffd\ue000",
    *"\u0301\u0323\u0345\u093f\u094d\u0915\u0600\ufe0f\u0e33\u0f73\u1100\u1161\u11a8한ﬁ㍿ｶﾞ´Å",
    *["🙂", "👨‍👩‍👧", "🇩🇪", "©", "𝟘", "𠀀", "e\u0301", "1234567", "do not", "n't"],
]


def texts(count, longest=24, extra=(), seed=0):
    """Each text draws on a few fragments, so that their combinations repeat."""
    generator, made = random.Random(seed), []
    for _ in range(count):
        few = generator.sample([*FRAGMENTS, *extra], generator.choice([3, 6, 40]))
        made.append("".join(generator.choices([*few, " "], k=generator.randrange(longest))))
    return made
