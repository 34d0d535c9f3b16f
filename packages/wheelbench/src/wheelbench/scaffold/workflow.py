"""The GitHub Actions workflows, and where they install wheelbench from."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import jinja2

from wheelbench.errors import UsageError
from wheelbench.platforms.table import DEFAULT_RUNNER, MEASURED, PLATFORMS
from wheelbench.process import query
from wheelbench.redaction import MASK, redact
from wheelbench.storage import file_words
from wheelbench.target import Target

KINDS = ("wheels", "gate", "comment", "history", "release")
_OLDEST_PYTHON, _USUAL_PYTHON = 11, 12
_USUAL_BRANCHES = ("main", "master")


@dataclass(frozen=True)
class Workflows:
    """Those of a project in `folder`, a POSIX path within the repository whose root is `top`."""

    top: Path
    folder: str = ""

    @classmethod
    def of(cls, project: Path) -> "Workflows":
        """GitHub reads workflows only at the root of a repository."""
        top = next((up for up in (project, *project.parents) if (up / ".git").exists()), project)
        # An unpacked sdist may lie in a folder that an enclosing repository ignores.
        if top == project or query(["git", "check-ignore", project], top):
            return cls(project)
        folder = project.relative_to(top).as_posix()
        if not _stays_text(folder):
            raise UsageError(f"A workflow cannot name the folder {folder!r}. Rename it.")
        return cls(top, folder)

    def path(self, kind: str) -> Path:
        """Return a workflow's file. Those of several projects in one repository differ."""
        ending = "" if kind == "wheels" else f"-{kind}"
        return self.top / ".github" / "workflows" / f"wheelbench{self._suffix}{ending}.yml"

    def text(
        self,
        kind: str,
        source: str,
        targets: Sequence[Sequence[Target]] = (),
        manifests: str = "manifests",
    ) -> str:
        """Return a workflow. `source` is what pip installs, and `targets` has each package's."""
        check_source(source)
        if not _stays_text(manifests):
            raise UsageError(f"A workflow cannot name the folder {manifests!r}. Rename it.")
        head = query(["git", "symbolic-ref", "--short", "refs/remotes/origin/HEAD"], self.top)
        default = re.findall(r"^origin/([\w./-]+)$", head or "", re.MULTILINE)
        return _TEMPLATES.get_template(f"{kind}.yml").render(
            source=public_source(source),
            python=f"3.{_python_minor(targets)}",
            gate_runner=_gate_runner(targets),
            folder=self.folder,
            suffix=self._suffix,
            manifests=manifests,
            branches=list(dict.fromkeys([*_USUAL_BRANCHES, *default])),
            title=lambda word: f"{word} of {self._suffix[1:]}" if self.folder else word,
            file=lambda other: self.path(other).name,
        )

    @property
    def _suffix(self) -> str:
        if not self.folder:
            return ""
        is_plain = re.fullmatch(r"[a-z0-9]+(/[a-z0-9]+)*", self.folder) and self.folder not in KINDS
        words = self.folder.split("/") if is_plain else file_words(self.folder, self.folder)
        return "-" + "_".join(filter(None, words))


def _python_minor(targets: Sequence[Sequence[Target]]) -> int:
    """The workflows measure with their own Python, so every package should have a wheel for it."""
    minors = [{each.minor for each in own if not each.free_threaded} for own in targets]
    shared = set.intersection(*minors) if minors else set()
    if usable := sorted(minor for minor in shared if minor >= _OLDEST_PYTHON):
        return next((minor for minor in usable if minor >= _USUAL_PYTHON), usable[-1])
    return max([_USUAL_PYTHON, *(min(own, default=0) for own in minors)])


def _gate_runner(targets: Sequence[Sequence[Target]]) -> str:
    """Return the runner of the first usual platform that every package has."""
    for platform in MEASURED:
        if all(any(each.platform == platform for each in own) for own in targets):
            return str(PLATFORMS[platform].runner)
    return DEFAULT_RUNNER


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("wheelbench.scaffold"),
    # GitHub's own expressions have Jinja's usual braces.
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: value.removesuffix("\n"),
)
_TEMPLATES.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)


def check_source(source: str) -> None:
    """Raise unless a workflow can hand this to pip."""
    if not _stays_text(source) or source.startswith("-"):
        raise UsageError(f"{source!r} is not something that pip installs. Give --source a URL.")


def _stays_text(value: str) -> bool:
    """GitHub evaluates an expression even within a quoted string."""
    return "${{" not in value and bool(value.strip()) and value.isprintable()


def public_source(source: str) -> str:
    """Return a source without its user and password, and with any other token masked."""
    return redact(source).replace(f"://{MASK}@", "://")


def own_source() -> str:
    """Return the URL that this copy of wheelbench was installed from."""
    recorded = metadata.distribution("wheelbench").read_text("direct_url.json")
    if recorded is None:
        raise UsageError(
            "This copy of wheelbench has no record of where it came from. "
            "Give the workflow a source with --source URL."
        )
    origin = json.loads(recorded)
    url: str = origin["url"]
    commit = origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:") and (commit or "dir_info" in origin):
        # A clone on this disk is out of a runner's reach, but what it was cloned from may not be.
        clone = Path(url2pathname(urlsplit(url).path))
        remote = (query(["git", "remote", "get-url", "origin"], clone) or "").strip()
        remote = re.sub(r"^(?:ssh://)?git@([^:/]+)[:/]", r"https://\1/", remote)
        if remote.startswith("https://") and (clone / ".git").exists():
            url = remote
            commit = commit or (query(["git", "rev-parse", "HEAD"], clone) or "").strip()
    return f"git+{url}@{commit}" if commit else url


def is_local(source: str) -> bool:
    """Whether a source lies on this machine, outside the project."""
    return source.startswith(("file:", "git+file:")) or Path(source).is_absolute()
