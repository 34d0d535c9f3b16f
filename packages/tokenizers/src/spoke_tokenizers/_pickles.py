"""A pickle names each class by its module, so those names are a stored format."""

import sys
from types import ModuleType

from .components import decoders, normalizers

_PUBLIC = "decoders models normalizers pre_tokenizers processors trainers".split()
# The private modules that version 1 of the pickles names, by the module that has their classes.
_VERSION_1 = {
    "": "_added_token _encoding _regex _strings".split(),
    "decoders": ["_decode_stream"],
    "models": "models._bpe models._unigram models._whole_words".split(),
}


def name_classes(package: ModuleType) -> None:
    """Let new pickles name public modules only, and old ones open."""
    for module in package, *(getattr(package, name) for name in _PUBLIC):
        for name in module.__all__:
            kind = getattr(module, name)
            if isinstance(kind, type) and kind.__module__.startswith(package.__name__):
                kind.__module__ = module.__name__
    for public, own in (package.normalizers, normalizers), (package.decoders, decoders):
        vars(public)["_SentencePiece"] = own.SentencePiece
        own.SentencePiece.__module__ = public.__name__
        own.SentencePiece.__qualname__ = "_SentencePiece"
    for public, names in _VERSION_1.items():
        for name in names:
            sys.modules[f"{package.__name__}.{name}"] = getattr(package, public, package)
