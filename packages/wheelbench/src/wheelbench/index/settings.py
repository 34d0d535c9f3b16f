"""Where the user has told uv or pip to look for packages."""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from wheelbench.errors import UsageError

_PYPI = "https://pypi.org/simple"
_TRUE = ("1", "true", "yes", "on")


@dataclass
class IndexSettings:
    """The places to look in. uv stops at the first index that has a project, and pip asks all."""

    default: str = ""
    extra: list[str] = field(default_factory=list)
    find_links: list[str] = field(default_factory=list)
    no_index: bool = False
    stops_at_first: bool = False
    trusted_hosts: list[str] = field(default_factory=list)
    certificates: str = ""

    @property
    def indexes(self) -> list[str]:
        """The URLs of the indexes, in the order in which they are asked."""
        return [] if self.no_index else list(dict.fromkeys([*self.extra, self.default or _PYPI]))


def read_settings() -> IndexSettings:
    """Join the settings. Variables come before files, and uv's before pip's."""
    uv_files, pip_files = map(_uv_file, _uv_paths()), map(_pip_file, _pip_paths())
    joined = IndexSettings()
    for each in _uv_variables(), _pip_variables(), *uv_files, *pip_files:
        joined.default = joined.default or each.default
        joined.stops_at_first |= each.stops_at_first and bool(each.extra) and not joined.extra
        joined.extra = joined.extra or each.extra
        joined.find_links = joined.find_links or each.find_links
        joined.no_index |= each.no_index
        joined.trusted_hosts += each.trusted_hosts
        joined.certificates = joined.certificates or each.certificates
    return joined


def _uv_variables() -> IndexSettings:
    def urls(*names: str) -> list[str]:
        words = (word for name in names for word in os.environ.get(name, "").split())
        named = (re.fullmatch(r"(?:([\w.-]+)=)?(.+)", word) for word in words)
        return [_with_login(each[2], each[1]) for each in named if each]

    return IndexSettings(
        default=next(iter(urls("UV_DEFAULT_INDEX", "UV_INDEX_URL")), ""),
        extra=urls("UV_INDEX", "UV_EXTRA_INDEX_URL"),
        find_links=list(filter(None, os.environ.get("UV_FIND_LINKS", "").split(","))),
        stops_at_first=True,
        trusted_hosts=os.environ.get("UV_INSECURE_HOST", "").split(),
    )


def _uv_paths() -> Iterator[Path]:
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield Path(named)
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in _TRUE:
        folders = [Path.cwd(), *Path.cwd().parents, *(each / "uv" for each in _config_folders())]
        for folder in folders:
            yield from filter(Path.is_file, (folder / "uv.toml", folder / "pyproject.toml"))


def _uv_file(path: Path) -> IndexSettings:
    try:
        table: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if path.name == "pyproject.toml":
            table = table.get("tool", {}).get("uv", {})
        table |= table.get("pip", {})

        def place(text: str) -> str:
            return text if "://" in text else str(path.parent / text)

        found = IndexSettings(no_index=bool(table.get("no-index")), stops_at_first=True)
        for index in table.get("index", []):
            url = _with_login(place(index["url"]), index.get("name"))
            if index.get("format") == "flat":
                found.find_links.append(url)
            elif index.get("default"):
                found.default = found.default or url
            elif not index.get("explicit"):
                found.extra.append(url)
        found.default = found.default or (place(table["index-url"]) if "index-url" in table else "")
        found.extra += map(place, table.get("extra-index-url", []))
        found.find_links += map(place, table.get("find-links", []))
        found.trusted_hosts += map(str, table.get("allow-insecure-host", []))
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"{path}: uv's settings cannot be read: {error}") from error
    return found


def _with_login(url: str, name: str | None) -> str:
    """Add the login that uv's variables hold for a named index."""
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", name or "").upper()
    login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
    if not (name and any(login)):
        return url
    user, password = (quote(each, safe="") for each in login)
    return url.replace("://", f"://{user}:{password}@", 1)


def _pip_variables() -> IndexSettings:
    names = (name for name in os.environ if name.startswith("PIP_"))
    return _pip_options({name[4:].lower().replace("_", "-"): os.environ[name] for name in names})


def _pip_paths() -> Iterator[Path]:
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return
    folders = [Path(sys.prefix), *(each / "pip" for each in _config_folders())]
    folders += [Path.home() / ".pip", Path("/etc")]
    paths = [folder / name for folder in folders for name in ("pip.conf", "pip.ini")]
    yield from filter(Path.is_file, [Path(named), *paths] if named else paths)


def _pip_file(path: Path) -> IndexSettings:
    parser = configparser.RawConfigParser()
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, ValueError) as error:
        # The parser's message quotes the line, which may hold a password.
        raise UsageError(f"{path}: pip's settings do not parse.") from error
    sections = filter(parser.has_section, ("global", "install", "download"))
    pairs = (pair for section in sections for pair in parser.items(section))
    return _pip_options({key.replace("_", "-"): value for key, value in pairs})


def _pip_options(options: dict[str, str]) -> IndexSettings:
    return IndexSettings(
        default=options.get("index-url", "").strip(),
        extra=options.get("extra-index-url", "").split(),
        find_links=options.get("find-links", "").split(),
        no_index=options.get("no-index", "").lower() in _TRUE,
        trusted_hosts=options.get("trusted-host", "").split(),
        certificates=options.get("cert", ""),
    )


def _config_folders() -> list[Path]:
    """Return the user's folders of settings, then the system's. uv uses ~/.config on macOS too."""
    own = platformdirs.PlatformDirs(appauthor=False, roaming=True)
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return list(dict.fromkeys([own.user_config_path, usual, own.site_config_path, Path("/etc")]))
