"""All that a tokenizer is made of, whichever format it was read from."""

from dataclasses import dataclass, field

from ..encoding.lengths import Padding, Truncation
from .added_vocabulary import AddedVocabulary
from .base import Component
from .decoders import Decoder
from .models import Model
from .normalizers import Normalizer
from .pre_tokenizers import PreTokenizer
from .processors import PostProcessor


@dataclass(frozen=True)
class Parts:
    model: Model
    normalizer: Normalizer | None = None
    pre_tokenizer: PreTokenizer | None = None
    post_processor: PostProcessor | None = None
    decoder: Decoder | None = None
    added: AddedVocabulary = field(default_factory=AddedVocabulary)
    # Special tokens in a text are taken as ordinary text.
    encode_special_tokens: bool = False
    # A lone surrogate is encoded as U+FFFD, as in tiktoken. Otherwise it is an error.
    replaces_surrogates: bool = False
    truncation: Truncation | None = None
    padding: Padding | None = None

    def components(self) -> list[Component]:
        return [each for each in vars(self).values() if isinstance(each, Component)]
