"""Puts this package in the place of `tokenizers`, for the modules of transformers alone."""

import builtins
import functools
import importlib
import json
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any, SupportsIndex

from ._tokenizer import Tokenizer as OwnTokenizer
from .components import models
from .components.editing import EDITING
from .formats.tokenizer_json import STEPS

_BACKEND = "transformers.tokenization_utils_tokenizers"
# The code that comes with a model is imported below the second.
_PACKAGES = "transformers", "transformers_modules"
_KINDS = {**STEPS, "model": models.KINDS}


class Tokenizer(OwnTokenizer):
    """As in `tokenizers`, it drops unknown ids. It takes that library's components too."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _KINDS and _is_theirs(type(value).__module__):
            value = _KINDS[name].read(json.loads(value.__getstate__()))
        super().__setattr__(name, value)

    def __setstate__(self, state: bytes) -> None:
        # A process that is spawned, not forked, has not called it.
        use_in_transformers()
        super().__setstate__(state)

    def _prepare(self) -> None:
        """transformers often loads a file only for its settings, so the tables wait for a call."""

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> str:
        return self.state.current().native.decode_known(ids, bool(skip_special_tokens), False)

    def get_added_tokens_decoder(self) -> dict[int, Any]:
        kind, tokens = _stand_in("tokenizers").AddedToken, self.state.parts.added.tokens
        return {number: kind(**tokens[number].__getstate__()) for number in sorted(tokens)}


class _Backend:
    """The attribute `_tokenizer`, which converts a tokenizer that the program has made itself."""

    def __get__(self, holder: object, _: type) -> Any:
        return None if holder is None else vars(holder).get("_tokenizer")

    def __set__(self, holder: object, given: Any) -> None:
        if isinstance(given, OwnTokenizer) and not isinstance(given, Tokenizer):
            state, given = given.state, Tokenizer.__new__(Tokenizer)
            given.state = state
        elif _is_theirs(type(given).__module__):
            given = Tokenizer.from_str(given.to_str())
        vars(holder)["_tokenizer"] = given


def use_in_transformers() -> None:
    """From here on, the tokenizers that transformers 5 makes run on this package.

    Other code that imports `tokenizers` still gets that library.
    """
    try:
        backend = importlib.import_module(_BACKEND)
    except ModuleNotFoundError as error:
        raise ImportError("this needs transformers 5: pip install 'transformers>=5'") from error
    with EDITING:
        if backend.TokenizerFast is Tokenizer:
            return
        # It only makes post-processors, and tokenizers that were loaded earlier take none of ours.
        processors = backend.processors
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in _PACKAGES:
                _rebind(module, name)
        vars(backend)["processors"] = processors
        # It only tells one encoding from a list, and those tokenizers still make theirs.
        base = vars(sys.modules["transformers.tokenization_utils_base"])
        base["EncodingFast"] = base["EncodingFast"], sys.modules["tokenizers"].Encoding
        backend.TokenizersBackend._tokenizer = _Backend()
        builtins.__import__ = functools.partial(_import, builtins.__import__)


def _is_theirs(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] == "tokenizers"


@functools.cache
def _stand_in(name: str) -> Any:
    ours = importlib.import_module(f"spoke_{name}")
    if name != "tokenizers":
        return ours
    # Programs pass transformers' own name for AddedToken, which has to stay one class.
    module = ModuleType(ours.__name__)
    vars(module).update(vars(ours), Tokenizer=Tokenizer, AddedToken=sys.modules[name].AddedToken)
    return module


def _ours(value: Any) -> Any:
    if type(value) is ModuleType and _is_theirs(value.__name__):
        return _stand_in(value.__name__)
    if type(value) is type and _is_theirs(value.__module__):
        return getattr(_stand_in(value.__module__), value.__name__)
    return value


def _rebind(holder: Any, module: str) -> None:
    """Replace what a module, and its own classes and tables, have already imported."""
    for name, value in list(vars(holder).items()):
        if (ours := _ours(value)) is not value:
            setattr(holder, name, ours)
        elif type(value) is dict and name.isupper():
            value.update({key: _ours(each) for key, each in value.items()})
        elif (
            issubclass(type(value), type)
            and value.__module__ == module
            and isinstance(holder, ModuleType)
        ):
            _rebind(value, module)


def _import(
    original: Any,
    name: str,
    globals: dict[str, Any] | None = None,
    locals: object = None,
    fromlist: tuple[str, ...] | None = (),
    level: int = 0,
) -> Any:
    """transformers imports most of its modules late, and `tokenizers` inside functions too."""
    is_asked = level == 0 and _is_theirs(name)
    if is_asked and str((globals or {}).get("__name__")).partition(".")[0] in _PACKAGES:
        module = _stand_in(name)
        return module if fromlist else _stand_in("tokenizers")
    return original(name, globals, locals, fromlist, level)
