"""List a project's files on the user's indexes, and download one."""

import contextlib
import hashlib
import re
import ssl
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import httpx2
from unearth import Link
from unearth.auth import MultiDomainBasicAuth
from unearth.collector import IndexPage, parse_html_page, parse_json_response
from unearth.fetchers import PyPIClient

from wheelbench.errors import UsageError
from wheelbench.index.settings import IndexSettings
from wheelbench.storage import replacing

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html; q=0.1"
_WAIT_SECONDS = 60
_LARGEST_PAGE = 128 << 20
# unearth takes this attribute for absent unless it has a value.
_BARE_YANKED = re.compile(rb"\bdata-yanked(?=[\s>])(?!\s*=)")


@dataclass(frozen=True)
class Listed:
    """One file on an index. What the index does not say of it is empty."""

    name: str
    url: str = field(repr=False)
    sha256: str = ""
    is_yanked: bool = False
    uploaded: datetime | None = None


class IndexClient:
    """A connection to the indexes. Close it after use."""

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        with _asking(settings.certificates):
            self._http = PyPIClient(
                trusted_hosts=settings.trusted_hosts,
                verify=_trusting(settings.certificates),
                timeout=_WAIT_SECONDS,
                follow_redirects=True,
                auth=MultiDomainBasicAuth(False, [*settings.indexes, *settings.find_links]),
            )

    def __str__(self) -> str:
        return ", ".join([*self._settings.indexes, *self._settings.find_links]) or "no index"

    def close(self) -> None:
        """End the connections."""
        self._http.close()

    def files_of(self, package: str) -> list[Listed]:
        """Return what is listed for a project. A flat folder lists other projects' files too."""
        found: list[Listed] = []
        for index in self._settings.indexes:
            found += self._page(f"{index.rstrip('/')}/{package}/")
            if found and self._settings.stops_at_first:
                break
        found += (each for place in self._settings.find_links for each in self._page(place))
        return list({each.name: each for each in reversed(found)}.values())

    def download(self, file: Listed, path: Path) -> None:
        """Write a file to `path`, if it has the hash that the index gives."""
        digest = hashlib.sha256()
        with _asking(file.url), replacing(path) as scratch:
            # An index that compresses in transit would have a wheel inflated twice.
            stream = self._http.stream("GET", file.url, headers={"Accept-Encoding": "identity"})
            with stream as response, scratch.open("wb") as output:
                _require_success(response, file.url)
                for chunk in response.iter_bytes():
                    digest.update(chunk)
                    output.write(chunk)
            if file.sha256 not in ("", digest.hexdigest()):
                raise UsageError(f"{file.url} does not have the SHA-256 that the index gives.")

    def _page(self, place: str) -> list[Listed]:
        with _asking(place):
            link = Link(place) if "://" in place else Link.from_path(Path(place).absolute())
            links = _local_links(link.file_path) if link.is_file else self._remote_links(link)
            # A page from elsewhere has no say over this machine's files.
            return [_listed(each) for each in links if link.is_file or not each.is_file]

    def _remote_links(self, link: Link) -> list[Link]:
        with self._http.stream("GET", link.url, headers={"Accept": _ACCEPT}) as response:
            if response.status_code == httpx2.codes.NOT_FOUND:
                return []
            _require_success(response, link.url)
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _LARGEST_PAGE:
                    raise UsageError(f"{link.url} is over {_LARGEST_PAGE:,} bytes.")
        is_json = "json" in response.headers.get("Content-Type", "")
        return _parse(Link(str(response.url)), bytes(content), is_json)


def _local_links(path: Path) -> list[Link]:
    page = path / "index.html" if path.is_dir() else path
    if page.is_file() and page.suffix in (".html", ".htm"):
        return _parse(Link.from_path(page), page.read_bytes(), is_json=False)
    return [Link.from_path(each) for each in sorted(path.glob("*"))]


def _parse(link: Link, content: bytes, is_json: bool) -> list[Link]:
    if is_json:
        return list(parse_json_response(IndexPage(link, content, None, "")))
    content = _BARE_YANKED.sub(b'data-yanked=""', content)
    return list(parse_html_page(IndexPage(link, content, None, "")))


def _listed(link: Link) -> Listed:
    [sha256] = (link.hash_option or {}).get("sha256", [""])
    url = link.url_without_fragment
    return Listed(link.filename, url, sha256.lower(), link.is_yanked, link.upload_time)


def _trusting(certificates: str) -> ssl.SSLContext | bool:
    if not certificates:
        return True
    context = ssl.create_default_context()
    context.load_verify_locations(certificates)
    return context


def _require_success(response: httpx2.Response, url: str) -> None:
    if not response.is_success:
        raise UsageError(f"{url} answers {response.status_code} {response.reason_phrase}.")


@contextlib.contextmanager
def _asking(place: str) -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        remedy = "Check the index in uv's or pip's settings, or name a folder of wheels."
        raise UsageError(f"{place} cannot be reached: {error}. {remedy}") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{place} is no page of a package index: {error}") from error
