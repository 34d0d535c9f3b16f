"""The commits of a project's git repository. Nothing here changes its work tree or its index."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from wheelbench.errors import UsageError
from wheelbench.process import Task, git, query
from wheelbench.results import Commit
from wheelbench.workspace.sources import is_generated

OWN_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "wheelbench"), ("EMAIL", "wheelbench@localhost"))
}
_BUILT = (".whl", ".tar.gz")


@dataclass(frozen=True)
class Repository:
    """A repository, by the top of its work tree."""

    top: Path

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """Return the repository that holds a folder, if it has a commit."""
        found = query(["git", "rev-parse", "--show-toplevel", "HEAD"], folder)
        return cls(Path(found.rsplit("\n", 2)[0]).resolve()) if found else None

    @classmethod
    def required(cls, folder: Path, purpose: str) -> Self:
        """Like `find`, but raise where there is none."""
        if repository := cls.find(folder):
            return repository
        raise UsageError(f"{purpose} needs a git commit, and {folder.resolve()} has none.")

    def resolve(self, revision: str) -> str | None:
        """Return the hash of the commit that a revision names."""
        command = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
        return (query(command, self.top) or "").strip() or None

    def commit(self, revision: str) -> Commit:
        """Describe a revision."""
        found = self.resolve(revision)
        if found is None:
            raise UsageError(
                f"{self.top} has no commit '{revision}'. "
                "Check its spelling; a shallow clone needs `git fetch --unshallow`."
            )
        line = git(self.top, "show", "--no-patch", "--no-show-signature", "--format=%ct %s", found)
        date, _, subject = line.partition(" ")
        return Commit(found, subject, int(date), int(git(self.top, "rev-list", "--count", found)))

    def present(self) -> Commit:
        """Describe HEAD, as dirty if the work tree has a change that is no tool's output."""
        arguments = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]
        lines = git(self.top, *arguments, variables={"GIT_OPTIONAL_LOCKS": "0"}).split("\0")
        dirty = any(line and not self._is_output(line) for line in lines)
        return replace(self.commit("HEAD"), dirty=dirty)

    def commits_in(self, span: str) -> list[Commit]:
        """Return the commits of a range such as `A..B` along its first parents, oldest first."""
        single = ["--max-count=1"] if self.resolve(span) else []
        options = ["--first-parent", "--reverse", *single, "--end-of-options"]
        hashes = query(["git", "rev-list", *options, span, "--"], self.top)
        if not hashes:
            cause = "is not a range of commits in" if hashes is None else "holds no commit of"
            raise UsageError(f"'{span}' {cause} {self.top}. Give one such as HEAD~10..HEAD.")
        return [self.commit(each) for each in hashes.split()]

    def messages(self, base: str, tip: str) -> dict[str, str]:
        """Return the message of each commit that leads to `tip`, and not to `base`."""
        command = ["git", "log", "-z", "--no-show-signature", "--format=%H %B", f"{base}..{tip}"]
        entries = filter(None, (query(command, self.top) or "").split("\0"))
        return dict(entry.split(" ", 1) for entry in entries)

    def check_out(self, task: Task, commit: Commit, folder: Path) -> None:
        """Make a clone at a commit. It borrows the objects, and has the tags for a version."""
        clone = ["git", "clone", "--quiet", "--shared", "--no-checkout"]
        task.run("cloning", [*clone, self.top, folder])
        # A shallow repository is copied rather than borrowed from, and only along its branches.
        if query(["git", "cat-file", "-e", commit.hash], folder) is None:
            task.run("fetching", ["git", "fetch", "--quiet", "origin", commit.hash], cwd=folder)
        task.run(
            "checking out", ["git", "checkout", "--quiet", "--detach", commit.hash], cwd=folder
        )
        if (folder / ".gitmodules").exists():
            self._check_out_submodules(task, folder)

    def _check_out_submodules(self, task: Task, folder: Path) -> None:
        """Take each from the work tree's own copy where there is one, which needs no network."""
        listing = ["git", "config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$"]
        options = []
        for entry in filter(None, (query(listing, folder) or "").split("\0")):
            key, _, path = entry.partition("\n")
            if (self.top / path / ".git").exists():
                git(folder, "config", f"{key.removesuffix('path')}url", self.top / path)
                options = ["-c", "protocol.file.allow=always"]
        update = ["git", *options, "submodule", "update", "--init", "--recursive"]
        task.run("checking out the submodules", update, cwd=folder)

    def _is_output(self, line: str) -> bool:
        path = Path(line[3:])
        generated = any(is_generated(self.top / parent) for parent in path.parents[:-1])
        return line.startswith("??") and (generated or path.name.endswith(_BUILT))
