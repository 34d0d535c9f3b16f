"""Give a backend that packs only commits a commit of the source as it is now."""

from pathlib import Path

from wheelbench.process import Task, inherited_variables, query
from wheelbench.workspace import Package
from wheelbench.workspace.repository import OWN_AUTHOR, Repository
from wheelbench.workspace.sources import has_byte_order_mark

# `meson dist` fails outside a repository, and within one leaves out every uncommitted change.
_PACKS_ONLY_COMMITS = ("mesonpy",)


def needs_snapshot(package: Package) -> bool:
    """Whether an sdist made in the package's own folder would fail, or lack its changes."""
    if package.backend not in _PACKS_ONLY_COMMITS:
        return False
    if has_byte_order_mark(package.folder / "pyproject.toml"):
        return True
    repository = Repository.find(package.folder)
    is_tracked = query(["git", "ls-files", "pyproject.toml"], package.folder)
    return not (repository and is_tracked) or repository.present().dirty


def take_snapshot(task: Task, package: Package, folder: Path, date: str) -> None:
    """Commit the package's files in a new repository, which has the tags that a version needs."""
    # Within a git hook, these name the user's own repository and index.
    variables = {k: v for k, v in inherited_variables().items() if not k.startswith("GIT_")}
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{date} +0000")

    def git(*arguments: str | Path) -> None:
        command = ["git", "-c", f"core.hooksPath={folder / '.git' / 'none'}", *arguments]
        task.run(
            "copying the source", command, cwd=folder, variables=variables | OWN_AUTHOR | dates
        )

    folder.mkdir()
    if repository := Repository.find(package.folder):
        git("clone", "--quiet", "--shared", "--no-checkout", repository.top, ".")
    else:
        git("init", "--quiet")
    package.copy_files(folder)
    git("add", "--all", "--force")
    git("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "The work tree")
