"""A `transformers` tokenizer that runs tuple merges. It needs `spoke-knockout[transformers]`."""

import copy
import itertools
from pathlib import Path
from typing import Any

from spoke_tokenizers import AddedToken, Tokenizer

from ._files import PathLike, write_lines

try:
    import transformers
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'spoke-knockout[transformers]'") from error

__all__ = ["KnockoutTokenizer"]

# transformers hands a file named tokenizer.json to `tokenizers`, which refuses tuple merges.
_FILE_NAME = "knockout.json"
# Beside the config of many models, AutoTokenizer ignores a saved class that has no `auto_map`.
# It runs this module only with `trust_remote_code=True`, and then needs no earlier import.
_MODULE_NAME = "tokenization_knockout"
_FLAGS = "single_word", "lstrip", "rstrip", "normalized", "special"


class KnockoutTokenizer(transformers.PreTrainedTokenizer):  # type: ignore[misc]
    """Wraps a tokenizer, or the file of one. `len` is one more than the highest id.

    transformers numbers new tokens from the vocabulary's size, so each id that knockout has left
    unused shows as a placeholder, which no text encodes to.
    """

    vocab_files_names = {"vocab_file": _FILE_NAME}  # noqa: RUF012
    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, vocab_file: PathLike | Tokenizer, **settings: Any) -> None:
        if vocab_file is None:
            raise ValueError(f"{_FILE_NAME} is missing: `save_pretrained` writes it")
        if isinstance(vocab_file, Tokenizer):
            self._native = copy.deepcopy(vocab_file)
        else:
            self._native = Tokenizer.from_file(vocab_file)
        self._native.no_truncation()
        self._native.no_padding()
        self._added_tokens_decoder = {
            number: _for_transformers(token)
            for number, token in self._native.get_added_tokens_decoder().items()
        }
        special = [token for token in self._added_tokens_decoder.values() if token.special]
        # transformers skips only the special tokens that it has been given by name.
        if not settings.keys() & {"extra_special_tokens", "additional_special_tokens"}:
            settings["extra_special_tokens"] = special
        settings["auto_map"] = {"AutoTokenizer": [f"{_MODULE_NAME}.KnockoutTokenizer", None]}
        # Where this class is not imported, AutoTokenizer would silently take a tokenizer.json that
        # the model came with. It looks for this file instead, which is absent, and fails.
        settings["fast_tokenizer_files"] = ["tokenizer.0.json"]
        super().__init__(**settings)

    @classmethod
    def register_for_auto_class(cls, auto_class: object = "AutoTokenizer") -> None:
        """Do nothing: transformers would copy this file, which needs its package, on each save."""

    @property
    def vocab_size(self) -> int:
        return max(self._native.get_vocab(with_added_tokens=False).values(), default=-1) + 1

    def get_vocab(self) -> dict[str, int]:
        ids = self._native.get_vocab()
        unused = set(range(max(ids.values(), default=0))).difference(ids.values())
        return {**ids, **{self._convert_id_to_token(number): number for number in sorted(unused)}}

    def tokenize(self, text: str, **settings: Any) -> list[str]:
        splits = settings.get("split_special_tokens", self.split_special_tokens)
        self._native.encode_special_tokens = bool(splits)
        ids = self._native.encode(text, add_special_tokens=False).ids
        return list(self.convert_ids_to_tokens(ids))

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        decoder = self._native.decoder
        return " ".join(tokens) if decoder is None else decoder.decode(tokens)

    def build_inputs_with_special_tokens(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return [number for number, _, _ in self._laid_out(token_ids_0, token_ids_1)]

    def create_token_type_ids_from_sequences(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return [kind for _, kind, _ in self._laid_out(token_ids_0, token_ids_1)]

    def get_special_tokens_mask(
        self,
        token_ids_0: list[int],
        token_ids_1: list[int] | None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        if already_has_special_tokens:
            return list(super().get_special_tokens_mask(token_ids_0, token_ids_1, True))
        return [is_special for _, _, is_special in self._laid_out(token_ids_0, token_ids_1)]

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return self._native.num_special_tokens_to_add(pair)

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        path = Path(save_directory, "-".join(filter(None, [filename_prefix, _FILE_NAME])))
        self._native.save(path)
        module = Path(save_directory, f"{_MODULE_NAME}.py")
        write_lines(module, [f"from {__name__} import KnockoutTokenizer"])
        return str(path), str(module)

    def _add_tokens(self, new_tokens: list[Any], special_tokens: bool = False) -> int:
        count: int = super()._add_tokens(new_tokens, special_tokens)
        self._native.add_tokens(
            AddedToken(token.content, **_flags(token))
            for _, token in sorted(self._added_tokens_decoder.items())
        )
        self._update_total_vocab_size()
        return count

    def _convert_token_to_id(self, token: str) -> int | None:
        number = self._native.token_to_id(token)
        if number is None and self.unk_token is not None:
            return self._native.token_to_id(str(self.unk_token))
        return number

    def _convert_id_to_token(self, index: int) -> str:
        return self._native.id_to_token(index) or f"<|knocked-out-{index}|>"

    def _laid_out(self, first: list[int], second: list[int] | None) -> list[tuple[int, int, int]]:
        """Return each id with its type and whether it was added, as the post-processor has it."""
        probe = self._native.encode("a", None if second is None else "a")
        rows = zip(probe.ids, probe.type_ids, probe.sequence_ids, strict=True)
        laid_out = []
        for sequence, members in itertools.groupby(rows, key=lambda row: row[2]):
            if sequence is None:
                laid_out += [(number, kind, 1) for number, kind, _ in members]
            else:
                _, kind, _ = next(members)
                laid_out += [(number, kind, 0) for number in (first, second or [])[sequence]]
        return laid_out


class _NoModel(transformers.PreTrainedConfig):  # type: ignore[misc]
    """AutoTokenizer finds a class by its saved name, but registers one only with a model's kind."""


transformers.AutoTokenizer.register(_NoModel, KnockoutTokenizer)


def _flags(token: object) -> dict[str, bool]:
    return {name: getattr(token, name) for name in _FLAGS}


def _for_transformers(token: AddedToken) -> Any:
    return transformers.AddedToken(token.content, **_flags(token))
