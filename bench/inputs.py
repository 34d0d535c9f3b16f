"""Real benchmark input: pinned by hash, downloaded once, and kept in the user's cache folder."""

import fnmatch
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from workload import InputUnavailableError

# Sphinx, by the Sphinx team, under the BSD 2-clause licence.
SPHINX = "sphinx==8.2.3"
SPHINX_SHA256 = "398ad29dee7f63a75888314e9424d40f52ce5a6a87ae88e7071e80af296ec348"
GPT2 = "openai-community/gpt2"
GPT2_SHA256 = "8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6"
# By Hugging Face and by OpenAI, under the Apache 2.0 licence.
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
WHISPER = "openai/whisper-tiny"
# The hash of each one's model.safetensors.
WEIGHTS = {
    SMOLLM2: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    SMOLVLM: "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e",
    WHISPER: "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
}
# Of each model, enough for both sides of a comparison at two precisions.
_KEPT_MODELS = 4

TEXTS = {
    "prose": "*/doc/*.rst",
    "code": "*/sphinx/*.py",
    "translations": "*/sphinx/locale/*.po",
}


def gpt2_file() -> Path:
    """Return GPT-2's tokenizer.json."""
    return _pinned(GPT2_SHA256, _download_gpt2)


@functools.cache
def built(model: str, precision: str) -> Path:
    """Return a model as the installed packages build it, which is a part of what is measured."""
    import spoke_runtime
    import spoke_tokenizers

    packages = (Path(each.__file__).parent for each in (spoke_runtime, spoke_tokenizers))
    code = [_sha256(path) for package in packages for path in sorted(package.rglob("*.py"))]
    key = hashlib.sha256(ascii([WEIGHTS[model], precision, code]).encode()).hexdigest()
    label = Path(model).name.partition("-")[0].lower()
    folder = _cache() / f"{label}-{key[:16]}"
    if not folder.exists():
        models = sorted(_cache().glob(f"{label}-*"), key=os.path.getmtime)
        for unused in models[:-_KEPT_MODELS]:
            shutil.rmtree(unused, ignore_errors=True)
        spoke_runtime.build(_source(model), folder, precision)
    os.utime(folder)
    return folder


@functools.cache
def _source(model: str) -> Path:
    names = "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"
    if model == SMOLVLM:
        _from_hub(model, "preprocessor_config.json")
    *_, weights = (_from_hub(model, name) for name in names)
    _require_hash(weights, WEIGHTS[model])
    return weights.parent


@functools.cache
def text(kind: str) -> str:
    """Return one of `TEXTS`. Of the translations, only the translated lines count."""
    with tarfile.open(_pinned(SPHINX_SHA256, _download_sphinx)) as archive:
        files = {
            member.name: file.read().decode()
            for member in archive
            if fnmatch.fnmatchcase(member.name, TEXTS[kind])
            and (file := archive.extractfile(member))
        }
    whole = "".join(files[name] for name in sorted(files))
    if kind != "translations":
        return whole
    lines = (line.partition('"')[2][:-1] for line in whole.split("\n") if line.startswith("msgstr"))
    return "".join(f"{line}\n" for line in lines if line)


def documents(data: bytes) -> list[bytes]:
    """Cut a text at line ends into documents of about 4 KB."""
    pieces, start = [], 0
    while start < len(data):
        end = data.find(b"\n", start + 4096) + 1 or len(data)
        pieces.append(data[start:end])
        start = end
    return pieces


def _cache() -> Path:
    cache = os.environ.get("WHEELBENCH_CACHE_DIR")
    return Path(cache or platformdirs.user_cache_path("wheelbench", appauthor=False), "inputs")


def _pinned(sha256: str, download: Callable[[Path], Path]) -> Path:
    folder = _cache()
    path = folder / sha256
    if not (path.exists() and _sha256(path) == sha256):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            downloaded = download(Path(scratch))
            _require_hash(downloaded, sha256)
            downloaded.replace(path)
    return path


def _require_hash(path: Path, sha256: str) -> None:
    if (found := _sha256(path)) != sha256:
        raise ValueError(f"{path.name} has the SHA-256 {found}, not {sha256}")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download_sphinx(folder: Path) -> Path:
    # With the hash in a requirements file, pip checks the sdist before it runs any of it.
    listing = folder / "requirements.txt"
    listing.write_text(f"{SPHINX} --hash=sha256:{SPHINX_SHA256}\n", encoding="ascii")
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "sphinx"]
    command += ["--retries", "1", "--timeout", "20", "--dest", str(folder), "-r", str(listing)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if "DO NOT MATCH THE HASHES" in done.stderr:
        raise ValueError(done.stderr)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise InputUnavailableError(f"the text ({SPHINX}) cannot be downloaded: {cause}")
    return next(folder.glob("*.tar.gz"))


def _download_gpt2(folder: Path) -> Path:
    return Path(shutil.copy(_from_hub(GPT2, "tokenizer.json"), folder / "tokenizer.json"))


def _from_hub(model: str, name: str) -> Path:
    import huggingface_hub

    try:
        return Path(huggingface_hub.hf_hub_download(model, name))
    except Exception as error:  # Its errors come from several HTTP libraries, with no common base.
        cause = error.__cause__ or error
        raise InputUnavailableError(f"{model} cannot be downloaded: {cause}") from error
