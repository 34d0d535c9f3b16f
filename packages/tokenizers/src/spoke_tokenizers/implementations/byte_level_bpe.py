"""The ready-made ByteLevelBPETokenizer. Its methods take a trainer's settings."""

# mypy: disable-error-code="override"

from .._byte_alphabet import ALPHABET
from .._tokenizer import Tokenizer
from ..components import decoders, pre_tokenizers, processors
from ..components.models import BPE
from ..training.corpus import Files, Texts
from .base_tokenizer import (
    FromMerges,
    Merges,
    Tokens,
    Vocab,
    bpe_trainer,
    normalizer_of,
)

__all__ = ["ByteLevelBPETokenizer"]


class ByteLevelBPETokenizer(FromMerges):
    """GPT-2's."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        add_prefix_space: bool = False,
        lowercase: bool = False,
        dropout: float | None = None,
        unicode_normalizer: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        trim_offsets: bool = False,
    ) -> None:
        model = BPE(
            vocab,
            merges,
            dropout=dropout,
            continuing_subword_prefix=continuing_subword_prefix or "",
            end_of_word_suffix=end_of_word_suffix or "",
        )
        super().__init__(
            Tokenizer(model),
            {
                "model": "ByteLevelBPE",
                "add_prefix_space": add_prefix_space,
                "lowercase": lowercase,
                "dropout": dropout,
                "unicode_normalizer": unicode_normalizer,
                "continuing_subword_prefix": continuing_subword_prefix,
                "end_of_word_suffix": end_of_word_suffix,
                "trim_offsets": trim_offsets,
            },
        )
        self.normalizer = normalizer_of(unicode_normalizer, False, lowercase)
        self.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space)
        self.post_processor = processors.ByteLevel(trim_offsets=trim_offsets)
        self.decoder = decoders.ByteLevel()

    def train(
        self,
        files: Files,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        show_progress: bool = True,
        special_tokens: Tokens = (),
    ) -> None:
        trainer = bpe_trainer(
            vocab_size, min_frequency, show_progress, special_tokens, None, [*ALPHABET]
        )
        super().train(files, trainer)

    def train_from_iterator(
        self,
        iterator: Texts,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        show_progress: bool = True,
        special_tokens: Tokens = (),
        length: int | None = None,
    ) -> None:
        trainer = bpe_trainer(
            vocab_size, min_frequency, show_progress, special_tokens, None, [*ALPHABET]
        )
        super().train_from_iterator(iterator, trainer, length)
