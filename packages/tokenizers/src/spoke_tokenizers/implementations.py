"""Tokenizers of five common kinds, ready made."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from . import _recipes, decoders, normalizers, pre_tokenizers, processors
from ._added_token import AddedToken
from ._checks import Direction
from ._encoding import Encoding
from ._files import PathLike
from ._inputs import EncodeInput
from ._regex import SPACES, Regex
from ._tokenizer import Tokenizer
from .models import BPE, Unigram, WordPiece

__all__ = [
    "BaseTokenizer",
    "BertWordPieceTokenizer",
    "ByteLevelBPETokenizer",
    "CharBPETokenizer",
    "SentencePieceBPETokenizer",
    "SentencePieceUnigramTokenizer",
]

_Vocab = Mapping[str, int] | PathLike | None
_Merges = Iterable[tuple[str, str]] | PathLike | None
_Token = str | AddedToken


class BaseTokenizer(Tokenizer):
    """A `Tokenizer` with a few more conveniences. A change to it is one to `tokenizer` too."""

    # All else lies in the dict that the two share.
    __slots__ = ("_parameters",)

    def __init__(self, tokenizer: Tokenizer, parameters: Mapping[str, Any] | None = None) -> None:
        self.__dict__ = vars(tokenizer)
        self._parameters = dict(parameters or {})

    @property
    def _tokenizer(self) -> Tokenizer:
        """Programs reach for this, since the class of `tokenizers` only wraps a `Tokenizer`."""
        wrapped = Tokenizer.__new__(Tokenizer)
        wrapped.__dict__ = vars(self)
        return wrapped

    # In `tokenizers`, the next four name or order their arguments otherwise than `Tokenizer`'s.

    def encode_batch(
        self,
        inputs: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        return super().encode_batch(inputs, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self,
        inputs: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        return await super().async_encode_batch(inputs, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch  # type: ignore[assignment]

    def add_special_tokens(self, special_tokens: Iterable[_Token]) -> int:
        return super().add_special_tokens(special_tokens)

    def enable_padding(  # type: ignore[override]
        self,
        direction: Direction = "right",
        pad_to_multiple_of: int | None = None,
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
    ) -> None:
        super().enable_padding(
            direction, pad_id, pad_type_id, pad_token, length, pad_to_multiple_of
        )

    def normalize(self, sequence: str) -> str:
        return sequence if self.normalizer is None else self.normalizer.normalize_str(sequence)

    def save_model(self, directory: PathLike, prefix: str | None = None) -> list[str]:
        return self.model.save(directory, prefix)

    def __repr__(self) -> str:
        shown = {"vocabulary_size": self.get_vocab_size(), **getattr(self, "_parameters", {})}
        return f"Tokenizer({', '.join(f'{key}={value}' for key, value in shown.items())})"

    def _mark_special(self, *tokens: _Token) -> None:
        known = [token for token in map(str, tokens) if self.token_to_id(token) is not None]
        self.add_special_tokens(known)

    def _use_metaspace(self, replacement: str, add_prefix_space: bool) -> None:
        scheme: Any = "always" if add_prefix_space else "never"
        self.pre_tokenizer = pre_tokenizers.Metaspace(replacement, scheme)
        self.decoder = decoders.Metaspace(replacement, scheme)


class _FromMerges(BaseTokenizer):
    @classmethod
    def from_file(cls, vocab_filename: PathLike, merges_filename: PathLike, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a vocab.json and a merges.txt."""
        return cls(vocab_filename, merges_filename, **kwargs)  # type: ignore[arg-type]


class BertWordPieceTokenizer(BaseTokenizer, _recipes.BertWordPieceRecipe):
    """BERT's."""

    def __init__(
        self,
        vocab: _Vocab = None,
        unk_token: _Token = "[UNK]",
        sep_token: _Token = "[SEP]",
        cls_token: _Token = "[CLS]",
        pad_token: _Token = "[PAD]",
        mask_token: _Token = "[MASK]",
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
        wordpieces_prefix: str = "##",
    ) -> None:
        model = WordPiece(vocab, unk_token=str(unk_token))
        super().__init__(Tokenizer(model), {"model": "BertWordPiece", "lowercase": lowercase})
        self._mark_special(unk_token, sep_token, cls_token, pad_token, mask_token)
        flags = clean_text, handle_chinese_chars, strip_accents, lowercase
        self.normalizer = normalizers.BertNormalizer(*flags)
        self.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self.decoder = decoders.WordPiece(wordpieces_prefix)
        if vocab is not None:
            ends = self._with_id(sep_token, "sep_token"), self._with_id(cls_token, "cls_token")
            self.post_processor = processors.BertProcessing(*ends)

    @classmethod
    def from_file(cls, vocab: PathLike, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a vocab.txt."""
        return cls(vocab, **kwargs)

    def _with_id(self, token: _Token, name: str) -> tuple[str, int]:
        if (number := self.token_to_id(str(token))) is None:
            raise TypeError(f"{name} not found in the vocabulary")
        return str(token), number


class ByteLevelBPETokenizer(_FromMerges, _recipes.ByteLevelBpeRecipe):
    """GPT-2's."""

    def __init__(
        self,
        vocab: _Vocab = None,
        merges: _Merges = None,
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
        super().__init__(Tokenizer(model), {"model": "ByteLevelBPE", "lowercase": lowercase})
        self.normalizer = _normalizer(unicode_normalizer, False, lowercase)
        self.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space)
        self.post_processor = processors.ByteLevel(trim_offsets=trim_offsets)
        self.decoder = decoders.ByteLevel()


class CharBPETokenizer(_FromMerges, _recipes.CharBpeRecipe):
    """The original BPE of Sennrich, Haddow and Birch, in which a suffix ends each word."""

    def __init__(
        self,
        vocab: _Vocab = None,
        merges: _Merges = None,
        unk_token: _Token = "<unk>",
        suffix: str = "</w>",
        dropout: float | None = None,
        lowercase: bool = False,
        unicode_normalizer: str | None = None,
        bert_normalizer: bool = True,
        split_on_whitespace_only: bool = False,
    ) -> None:
        unknown = str(unk_token)
        model = BPE(vocab, merges, dropout=dropout, unk_token=unknown, end_of_word_suffix=suffix)
        super().__init__(Tokenizer(model), {"model": "BPE", "suffix": suffix})
        self._mark_special(unknown)
        self.normalizer = _normalizer(unicode_normalizer, bert_normalizer, lowercase)
        self.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        if split_on_whitespace_only:
            self.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        self.decoder = decoders.BPEDecoder(suffix)


class SentencePieceBPETokenizer(_FromMerges, _recipes.SentencePieceBpeRecipe):
    """BPE on words that start with a visible space."""

    def __init__(
        self,
        vocab: _Vocab = None,
        merges: _Merges = None,
        unk_token: _Token = "<unk>",
        replacement: str = "▁",
        add_prefix_space: bool = True,
        dropout: float | None = None,
        fuse_unk: bool | None = False,
    ) -> None:
        model = BPE(vocab, merges, dropout=dropout, unk_token=str(unk_token), fuse_unk=fuse_unk)
        super().__init__(Tokenizer(model), {"model": "SentencePieceBPE"})
        self._mark_special(unk_token)
        self.normalizer = normalizers.NFKC()
        self._use_metaspace(replacement, add_prefix_space)


class SentencePieceUnigramTokenizer(BaseTokenizer, _recipes.UnigramRecipe):
    """Unigram on words that start with a visible space."""

    def __init__(
        self,
        vocab: Iterable[tuple[str, float]] | None = None,
        replacement: str = "▁",
        add_prefix_space: bool = True,
    ) -> None:
        super().__init__(Tokenizer(Unigram(vocab)), {"model": "SentencePieceUnigram"})
        squeeze = normalizers.Replace(Regex(SPACES), " ")
        self.normalizer = normalizers.Sequence([normalizers.Nmt(), normalizers.NFKC(), squeeze])
        self._use_metaspace(replacement, add_prefix_space)

    @classmethod
    def from_spm(cls, filename: PathLike) -> Self:
        """Take a Unigram model's pieces and rules. `from_sentencepiece` follows it exactly."""
        source = Tokenizer.from_sentencepiece(filename)
        model = source.model
        if not isinstance(model, Unigram):
            raise ValueError(f"{filename} is not a Unigram model")
        rules = getattr(source.normalizer, "precompiled_charsmap", b"")
        tokenizer = cls()
        tokenizer.model = Unigram(model._json()["vocab"], model._unk_id, model._byte_fallback)
        tokenizer.normalizer = normalizers.Sequence(
            [
                *[normalizers.Precompiled(rules)] * bool(rules),
                normalizers.Replace(Regex(SPACES), " "),
            ]
        )
        return tokenizer


def _normalizer(form: str | None, bert: bool, lowercase: bool) -> normalizers.Normalizer | None:
    steps = [normalizers.unicode_normalizer_from_str(form)] if form else []
    steps += [normalizers.BertNormalizer(lowercase=False)] if bert else []
    steps += [normalizers.Lowercase()] if lowercase else []
    return normalizers.Sequence(steps) if len(steps) > 1 else next(iter(steps), None)
