"""Build small wheels and sdists for tests. A Draft is a sound wheel until a test changes it."""

import base64
import csv
import hashlib
import io
import itertools
import stat
import tarfile
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

SOURCE = b"".join(b"def times_%d(x):\n    return x * %d\n" % (n, n) for n in range(20))


def digest(data: bytes, algorithm: str = "sha256") -> str:
    """Spell a hash as RECORD does."""
    encoded = base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest())
    return f"{algorithm}={encoded.decode().rstrip('=')}"


class _Pipe(io.BytesIO):
    """zipfile writes data descriptors to a file in which it cannot seek."""

    def seek(self, *_: int) -> int:
        raise OSError("not seekable")


class Draft:
    """The parts of a wheel.

    `files` holds every member but RECORD, which is computed when the wheel is written.
    `rows` replaces the RECORD rows of a path, and `record` replaces the whole of RECORD.
    """

    def __init__(
        self,
        name: str = "demo",
        version: str = "1.0",
        tag: str = "py3-none-any",
        files: Mapping[str, bytes | str] | None = None,
        metadata: Sequence[str] = (),
    ) -> None:
        module = name.replace("-", "_")
        self.file_name = f"{module}-{version}-{tag}.whl"
        self.dist_info = f"{module}-{version}.dist-info"
        fields = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}"]
        fields += ["License-Expression: MIT", *metadata]
        tags = itertools.product(*(part.split(".") for part in tag.split("-")))
        wheel = ["Wheel-Version: 1.0", "Generator: forge"]
        wheel.append(f"Root-Is-Purelib: {'true' if tag.endswith('-any') else 'false'}")
        wheel += [f"Tag: {'-'.join(parts)}" for parts in tags]
        self.files: dict[str, bytes | str] = {
            f"{module}/__init__.py": f'__version__ = "{version}"\n',
            f"{module}/core.py": SOURCE,
            **(files or {}),
            f"{self.dist_info}/METADATA": "\n".join(fields) + "\n",
            f"{self.dist_info}/WHEEL": "\n".join(wheel) + "\n",
        }
        self.modes: dict[str, int] = {}
        self.rows: dict[str, list[Sequence[object]]] = {}
        self.record: bytes | None = None
        self.has_record = True
        self.repeated: list[str] = []
        self.algorithm = "sha256"
        self.compression = zipfile.ZIP_DEFLATED
        self.zip64 = False
        self.streamed = False

    def edit(self, name: str, old: str, new: str) -> "Draft":
        """Replace text in METADATA or WHEEL."""
        text = self.files[f"{self.dist_info}/{name}"]
        assert isinstance(text, str)
        assert old in text
        self.files[f"{self.dist_info}/{name}"] = text.replace(old, new, 1)
        return self

    def record_bytes(self) -> bytes:
        """The RECORD that the wheel gets."""
        if self.record is not None:
            return self.record
        rows: dict[str, list[Sequence[object]]] = {
            path: [(path, digest(data, self.algorithm), len(data))]
            for path, data in self._contents().items()
            if not path.endswith("/")
        }
        rows[f"{self.dist_info}/RECORD"] = [(f"{self.dist_info}/RECORD", "", "")]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(itertools.chain.from_iterable((rows | self.rows).values()))
        return text.getvalue().encode()

    def to_bytes(self) -> bytes:
        """The archive."""
        contents = self._contents()
        if self.has_record:
            contents[f"{self.dist_info}/RECORD"] = self.record_bytes()
        buffer = _Pipe() if self.streamed else io.BytesIO()
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w") as archive:
            for path in [*contents, *self.repeated]:
                info = zipfile.ZipInfo()
                # The constructor would tidy the odd names that tests ask for.
                info.filename = path
                usual = stat.S_IFDIR | 0o755 if path.endswith("/") else stat.S_IFREG | 0o644
                info.create_system = 3
                info.external_attr = self.modes.get(path, usual) << 16
                info.compress_type = self.compression
                with archive.open(info, "w", force_zip64=self.zip64) as member:
                    member.write(contents[path])
        return buffer.getvalue()

    def write(self, folder: Path) -> Path:
        """Write the wheel into a folder, and return its path."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / self.file_name
        path.write_bytes(self.to_bytes())
        return path

    def write_sdist(self, folder: Path, changes: Mapping[str, object] | None = None) -> Path:
        """Write the wheel's sdist. A change is a file's content, None for no file, or a TarInfo."""
        stem = self.dist_info.removesuffix(".dist-info")
        own = {f"src/{p}": data for p, data in self._contents().items() if ".dist-info/" not in p}
        own |= {"PKG-INFO": self.files[f"{self.dist_info}/METADATA"], "pyproject.toml": ""}
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(folder / f"{stem}.tar.gz", "w:gz") as archive:
            for path, content in {**own, **(changes or {})}.items():
                if isinstance(content, tarfile.TarInfo):
                    archive.addfile(content)
                elif content is not None:
                    data = content.encode() if isinstance(content, str) else content
                    member = tarfile.TarInfo(f"{stem}/{path}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
        return folder / f"{stem}.tar.gz"

    def _contents(self) -> dict[str, bytes]:
        return {
            path: data.encode() if isinstance(data, str) else data
            for path, data in self.files.items()
        }
