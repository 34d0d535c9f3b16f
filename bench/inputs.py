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

TEXTS = {
    "prose": "*/doc/*.rst",
    "code": "*/sphinx/*.py",
    "translations": "*/sphinx/locale/*.po",
}


def gpt2_file() -> Path:
    """Return GPT-2's tokenizer.json."""
    return _pinned(GPT2_SHA256, _download_gpt2)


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


def _pinned(sha256: str, download: Callable[[Path], Path]) -> Path:
    cache = os.environ.get("WHEELBENCH_CACHE_DIR")
    folder = Path(cache or platformdirs.user_cache_path("wheelbench", appauthor=False), "inputs")
    path = folder / sha256
    if not (path.exists() and _sha256(path) == sha256):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            downloaded = download(Path(scratch))
            if (found := _sha256(downloaded)) != sha256:
                raise ValueError(f"{downloaded.name} has the SHA-256 {found}, not {sha256}")
            downloaded.replace(path)
    return path


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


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
    import huggingface_hub

    try:
        cached = huggingface_hub.hf_hub_download(GPT2, "tokenizer.json")
    except Exception as error:  # Its errors come from several HTTP libraries, with no common base.
        cause = error.__cause__ or error
        raise InputUnavailableError(f"{GPT2} cannot be downloaded: {cause}") from error
    return Path(shutil.copy(cached, folder / "tokenizer.json"))
