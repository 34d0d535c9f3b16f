"""A history on a git branch of its own."""

import fnmatch
import random
import tarfile
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelbench.errors import UsageError
from wheelbench.history.references import FOLDER
from wheelbench.history.run import LIST_FILE, BenchRun, files_for, parse_json
from wheelbench.process import git, query
from wheelbench.storage import replacing
from wheelbench.workspace.repository import OWN_AUTHOR, Repository

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Branch:
    """An orphan branch, which is written without a work tree or the repository's index."""

    repository: Repository
    name: str

    def __post_init__(self) -> None:
        if query(["git", "check-ref-format", self._local]) is None:
            raise UsageError(f"'{self.name}' is not a name for a branch.")
        for tip in self._tips():
            if self._show(tip, LIST_FILE) is None:
                raise UsageError(
                    f"The branch {self.name} holds no results. Give --branch a name of its own."
                )
        checked_out = git(self.repository.top, "worktree", "list", "--porcelain").splitlines()
        if f"branch {self._local}" in checked_out:
            raise UsageError(
                f"The branch {self.name} is checked out. Give its folder to --results."
            )

    def __str__(self) -> str:
        return f"the branch {self.name}"

    def files(self) -> Mapping[str, bytes]:
        """Return the files of the branch, and of origin's as it was last fetched."""
        return self._read("*.json")

    def reference(self, name: str, scratch: Path) -> list[Path]:
        """Return copies of a reference's wheels."""
        wheels = {
            Path(path).name: data for path, data in self._read(f"{FOLDER}/{name}/*.whl").items()
        }
        for file, data in wheels.items():
            with replacing(scratch / file) as part:
                part.write_bytes(data)
        return [scratch / file for file in wheels]

    def append(self, runs: list[BenchRun], wheels: Mapping[str, Path]) -> None:
        """Add a commit. If another writer moves the branch first, start again from there."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            local = self.repository.resolve(self._local)
            commit = self._commit(runs, wheels)
            try:
                git(self.repository.top, "update-ref", self._local, commit, local or "")
                return
            except UsageError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(random.uniform(0, 0.2))

    @property
    def _local(self) -> str:
        return f"refs/heads/{self.name}"

    def _tips(self) -> list[str]:
        """Return the commits of origin's branch and of the local one, where they exist."""
        names = f"refs/remotes/origin/{self.name}", self._local
        return list(filter(None, map(self.repository.resolve, names)))

    def _read(self, pattern: str) -> dict[str, bytes]:
        files, top = {}, self.repository.top
        for tip in self._tips():
            listed = git(top, "ls-tree", "-r", "-z", "--name-only", tip).split("\0")
            if not fnmatch.filter(listed, pattern):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                archive = Path(scratch, "results.tar")
                git(top, "archive", "--output", archive, tip, "--", pattern)
                with tarfile.open(archive) as members:
                    for member in filter(tarfile.TarInfo.isfile, members):
                        if file := members.extractfile(member):
                            files[member.name] = file.read()
        return files

    def _show(self, commit: str, name: str) -> str | None:
        return query(["git", "cat-file", "blob", f"{commit}:{name}"], self.repository.top)

    def _commit(self, runs: list[BenchRun], wheels: Mapping[str, Path]) -> str:
        """Return a commit with the runs. It joins origin's results, so a push needs no merge."""
        top, tips = self.repository.top, self._tips()
        parents = git(top, "merge-base", "--independent", *reversed(tips)).split() if tips else []
        listed: dict[str, Any] = {}
        rows: list[str] = []
        for parent in reversed(parents):
            listing = (self._show(parent, LIST_FILE) or "{}").encode(errors="replace")
            listed |= parse_json(listing, Path(f"{self.name}:{LIST_FILE}"))
            rows += filter(None, git(top, "ls-tree", "-r", "-z", parent).split("\0"))
        for name, text in files_for(runs, listed).items():
            blob = git(top, "hash-object", "-w", "--stdin", "--no-filters", feed=text)
            rows.append(f"100644 blob {blob}\t{name}")
        for name, wheel in wheels.items():
            blob = git(top, "hash-object", "-w", "--no-filters", "--", wheel.resolve())
            rows.append(f"100644 blob {blob}\t{name}")
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            feed = "".join(f"{row}\0" for row in rows)
            git(top, "update-index", "-z", "--index-info", feed=feed, variables=index)
            tree = git(top, "write-tree", variables=index)
        if len(parents) == 1 and tree == git(top, "rev-parse", f"{parents[0]}^{{tree}}"):
            return parents[0]
        message = f"Record {', '.join(dict.fromkeys(str(run.commit) for run in runs))}"
        options = [word for parent in parents for word in ("-p", parent)]
        return git(
            top, "commit-tree", "--no-gpg-sign", *options, tree, feed=message, variables=OWN_AUTHOR
        )
