"""The GitHub Actions workflow, and where it installs wheelbench from."""

import json
import re
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wheelbench.errors import UsageError
from wheelbench.process import query
from wheelbench.redaction import MASK, redact

_OLDEST_PYTHON = 12


def workflow_text(source: str, python_minor: int = _OLDEST_PYTHON) -> str:
    """Return the workflow. `source` is what pip installs."""
    # GitHub evaluates an expression even within a quoted string.
    if "${{" in source or source.startswith("-") or not (source.strip() and source.isprintable()):
        raise UsageError(f"{source!r} is not something that pip installs. Give --source a URL.")
    template = resources.files(__package__).joinpath("templates/wheels.yml").read_text("utf-8")
    version = f"3.{max(python_minor, _OLDEST_PYTHON)}"
    quoted = json.dumps(public_source(source), ensure_ascii=False)
    return template.replace("@PYTHON@", version).replace("@SOURCE@", quoted)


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
