"""Joins what a model's encoders make of images and sound with the text of a prompt."""

import dataclasses
import functools
import re
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _folder
from .._errors import naming
from ..decoding.inputs import Embeddings, Input, Insert
from ..decoding.loaded import LoadedModel
from ..text.literal_text import Prompt
from .encoder import Encoder
from .files import File
from .gemma import GemmaTower
from .idefics import IdeficsTower
from .phi_audio import PhiAudioTower
from .phi_images import PhiImageTower
from .qwen import QwenTower
from .spectrum import RATE
from .tower import Arrays, Tower, shaped
from .whisper import FEATURES, WhisperTower

# By the kind of media, and by onnxruntime-genai's name for the model's type.
_TOWERS: dict[tuple[str, str], Any] = {
    ("images", "gemma3"): GemmaTower,
    ("images", "idefics3"): IdeficsTower,
    ("images", "smolvlm"): IdeficsTower,
    ("images", "phi4mm"): PhiImageTower,
    ("images", "qwen2_5_vl"): QwenTower,
    ("images", "qwen3_vl"): QwenTower,
    ("audio", "phi4mm"): PhiAudioTower,
    ("audio", "whisper"): WhisperTower,
}
_PART_TYPES = {"images": "image", "audio": "audio"}


@dataclass(frozen=True)
class Attachments:
    """By kind of media: the text that replaces each file's marker, and the embeddings in those."""

    texts: Mapping[str, list[str]] = field(default_factory=dict)
    embeddings: Mapping[str, list[Embeddings]] = field(default_factory=dict)

    def __add__(self, other: "Attachments") -> "Attachments":
        def joined(first: Mapping[str, list[Any]], second: Mapping[str, list[Any]]) -> Any:
            return {
                kind: first.get(kind, []) + second.get(kind, []) for kind in {**first, **second}
            }

        return Attachments(
            joined(self.texts, other.texts), joined(self.embeddings, other.embeddings)
        )


class Senses:
    """An encoder is only opened when it is needed."""

    def __init__(self, model: LoadedModel) -> None:
        self.model = model
        with naming(model.folder / _folder.CARD, KeyError, TypeError):
            towers = {kind: _tower(kind, **each) for kind, each in model.card.media.items()}
        hearing = towers.get("audio")
        self.whisper = hearing if isinstance(hearing, WhisperTower) else None
        self._towers: dict[str, Tower] = {} if self.whisper else towers
        self.encoder = functools.cache(functools.partial(_open_encoder, model))

    def prepare(self, items: Mapping[str, Sequence[Any]]) -> tuple[dict[str, list[str]], Arrays]:
        """Return the text for each picture's or recording's marker, and the arrays of them all."""
        texts, parts = {}, []
        for kind in filter(items.get, items):
            if kind not in self.model.card.media:
                lack = f"takes no {kind}"
                why = (note for note in self.model.card.notes if lack in note)
                raise ValueError(" ".join([f"the model in {self.model.folder} {lack}.", *why]))
            if self.whisper:
                parts += [self._window(self.whisper, each) for each in items[kind]]
                continue
            tower = self._towers[kind]
            if (token := self.model.vocabulary.tokenizer.id_to_token(tower.token)) is None:
                raise ValueError(
                    f"the tokenizer lacks the id {tower.token}, which stands for {kind}"
                )
            prepared = [tower.prepare(self.encoder(kind), each, token) for each in items[kind]]
            texts[kind] = [each.text for each in prepared]
            parts += [each.arrays for each in prepared]
        names = dict.fromkeys(name for part in parts for name in part)
        return texts, {
            name: np.concatenate([part[name] for part in parts if name in part]) for name in names
        }

    def expand(self, prompts: Sequence[str], texts: Mapping[str, list[str]]) -> list[str]:
        """Replace the markers of the prompts with these texts, in order."""
        expanded = [each if isinstance(each, Prompt) else Prompt(each) for each in prompts]
        for kind, tower in self._towers.items():
            expanded = _replaced(expanded, tower.marker, texts.get(kind, []), kind)
        return [each if each.literal_places else str(each) for each in expanded]

    def inputs(self, prompts: list[list[int]], arrays: Arrays) -> list[Input]:
        """Run the encoders on a processor's arrays, and give each prompt its share."""
        known = [FEATURES] if self.whisper else []
        known += [name for tower in self._towers.values() for name in tower.inputs]
        if unknown := [name for name in arrays if name not in known]:
            listed = ", ".join(["input_ids", *known])
            raise ValueError(f"the model has no input {unknown[0]!r}. It has: {listed}")
        if not (whisper := self.whisper):
            return self._placed(prompts, self._embed(arrays))
        windows = shaped(arrays, FEATURES, whisper.mels, whisper.frames)
        if len(windows) != len(prompts):
            raise ValueError(f"there are {len(prompts)} prompts for {len(windows)} recordings")
        return [
            Input(ids, source=whisper.encode(self.encoder("audio"), window.T))
            for ids, window in zip(prompts, windows, strict=True)
        ]

    def perceive(self, images: Sequence[File], audios: Sequence[File]) -> Attachments:
        """Read files, and run the encoders on them."""
        if self.whisper:
            raise ValueError(f"{self.model.folder} only writes down speech: use transcribe")
        if not all(isinstance(each, list | tuple) for each in (images, audios)):
            raise TypeError("images and audios must be lists of files")
        given = {"images": images, "audio": audios}
        texts, arrays = self.prepare(
            {kind: read_files(kind, files) for kind, files in given.items()}
        )
        # The encoders take far longer than this check.
        count = sum(
            len(self.model.vocabulary.encode(text)) for each in texts.values() for text in each
        )
        if count > (context := self.model.context_length):
            raise ValueError(
                f"the files take {count} tokens, and the model's context holds {context}"
            )
        return Attachments(texts, self._embed(arrays))

    def mentioning(self, message: Mapping[str, Any], attached: Attachments) -> Mapping[str, Any]:
        """Return a message with the files before its text. One that has parts stays as it is."""
        kinds = [kind for kind, texts in attached.texts.items() for _ in texts]
        if not kinds or not isinstance(text := message.get("content"), str):
            return message
        if tags := "".join(self._towers[kind].tag for kind in kinds):
            return {**message, "content": tags + text}
        parts = [{"type": _PART_TYPES[kind]} for kind in kinds]
        return {**message, "content": [*parts, {"type": "text", "text": text}]}

    def read(self, prompt: str, attached: Attachments, add_special_tokens: bool = False) -> Input:
        if attached.texts:
            [prompt] = self.expand([prompt], attached.texts)
        if not (ids := self.model.vocabulary.encode(prompt, add_special_tokens)):
            raise ValueError("the prompt has no tokens")
        return self._placed([ids], attached.embeddings)[0]

    def _window(self, whisper: WhisperTower, recording: Any) -> Arrays:
        samples = recording.whole(RATE, whisper.samples / RATE, "use transcribe")
        return {FEATURES: whisper.features(whisper.power(self.encoder("audio"), samples)).T[None]}

    def _embed(self, arrays: Arrays) -> dict[str, list[Embeddings]]:
        return {
            kind: tower.embed(self.encoder(kind), arrays)
            for kind, tower in self._towers.items()
            if arrays.keys() & tower.inputs
        }

    def _placed(
        self, prompts: list[list[int]], embeddings: Mapping[str, list[Embeddings]]
    ) -> list[Input]:
        inserts: list[list[Insert]] = [[] for _ in prompts]
        for kind, runs in embeddings.items():
            token, waiting = self._towers[kind].token, runs[::-1]
            misfit = f"the tokens that stand for {kind} in the prompt do not match the {kind} given"
            for ids, found in zip(prompts, inserts, strict=True):
                at = 0
                while at < len(ids):
                    if ids[at] != token:
                        at += 1
                    elif waiting and ids[at : at + len(waiting[-1])] == [token] * len(waiting[-1]):
                        found.append(Insert(at, waiting.pop()))
                        at = found[-1].end
                    else:
                        raise ValueError(misfit)
            if waiting:
                raise ValueError(misfit)
        return [
            Input(ids, tuple(sorted(found, key=lambda insert: insert.position)))
            for ids, found in zip(prompts, inserts, strict=True)
        ]


def read_files(kind: str, files: Sequence[File]) -> list[Any]:
    """Return pictures or recordings. Only then are their extras imported."""
    if not files:
        return []
    if kind == "images":
        from .image_files import read_picture

        return [read_picture(file) for file in files]
    from .audio_files import Recording

    return [Recording(file) for file in files]


def _open_encoder(model: LoadedModel, kind: str) -> Encoder:
    return Encoder(model.folder / _folder.ENCODERS[kind], model.threads)


def _tower(kind: str, /, type: str, **settings: Any) -> Any:
    tower = _TOWERS[kind, type](**settings)
    for each in dataclasses.fields(tower):
        if not isinstance(settings[each.name], typing.get_origin(each.type) or each.type):  # type: ignore[arg-type]
            raise ValueError(f"{each.name} of the {kind} is damaged")
    return tower


def _replaced(prompts: list[Prompt], marker: str, texts: list[str], kind: str) -> list[Prompt]:
    spelled = [list(re.finditer(marker, prompt)) for prompt in prompts]
    marks = [
        [each for each in found if each.start() not in prompt.literal_places]
        for prompt, found in zip(prompts, spelled, strict=True)
    ]
    # A marker in a message is text, unless the template wrote none and there is a file for each.
    if not any(marks) and sum(map(len, spelled)) == len(texts):
        marks = spelled
    if (count := sum(map(len, marks))) != len(texts):
        raise ValueError(f"the prompt has {count} places for {kind}, and {len(texts)} were given")
    waiting, results = iter(texts), []
    for prompt, found in zip(prompts, marks, strict=True):
        result, copied = Prompt(""), 0
        for mark in found:
            result, copied = result + prompt.part(copied, mark.start()) + next(waiting), mark.end()
        results.append(result + prompt.part(copied, len(prompt)))
    return results
