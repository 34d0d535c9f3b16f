"""Has a tokenizer put a model's first and last token around a text."""

from spoke_tokenizers import Tokenizer
from spoke_tokenizers.processors import TemplateProcessing


def frame(tokenizer: Tokenizer, first: int | None, last: int | None) -> None:
    ends = {name: id for name, id in (("first", first), ("last", last)) if id is not None}
    if ends:
        pieces = [name for name in ("first", "$A", "last") if name in (*ends, "$A")]
        special = [
            {"id": name, "ids": [id], "tokens": [tokenizer.id_to_token(id) or name]}
            for name, id in ends.items()
        ]
        tokenizer.post_processor = TemplateProcessing(single=pieces, special_tokens=special)
