"""Mask the passwords and tokens in URLs. Every output of the harness passes through here."""

import os
import re
from typing import Any
from urllib.parse import quote

MASK = "***"

# JSON may escape the slashes, and a URL within another one is percent-encoded.
_AFTER_SCHEME = r"://|:\\/\\/|%3[Aa]%2[Ff]%2[Ff]"
# A proxy's address may lack a scheme.
_URL = re.compile(rf"({_AFTER_SCHEME}|_proxy=(?!\w+://))(\S+)", re.IGNORECASE)
# People leave `/`, `#` and `@` unescaped in a password. A port or a revision is no password.
_USER = re.compile(r"[^/:\[]*:(?!\d+/|\\)[^@]*@(?:[^/]*@)?|[^/]*(?:@|%40)")
_PARAMETER = re.compile(r"([?&#])([\w.%-]+=)?([^&#\"'<>`]*[^&#\"'<>`.,:;)\]\\])")
_PUBLIC_PARAMETERS = re.compile(r"#|[#&](egg|subdirectory|md5|sha\d+)=")
_TOKEN_IN_PATH = re.compile(
    # conda's and packagecloud's places for one, the prefixes of known services, and random text.
    r"(?:(?<=/t/)|(?<=/priv/)|(?<=/token/))[\w-]{8,}(?=/)"
    r"|(?<=/)(?:pypi-Ag|gh[opsru]_|github_pat_|glpat-|hf_)[\w-]{16,}"
    r"|(?<=/)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])(?=[A-Za-z]*\d)[A-Za-z\d]{16,}(?=/)"
)
_SECRET_VARIABLE = re.compile(r"(TOKEN|PASSWORD|PASSWD|SECRET|KEY)$", re.IGNORECASE)
_SHORTEST_SECRET = 6


def redact(text: str) -> str:
    """Return the text with each URL's user, password, query values and tokens masked."""
    secrets = _secrets_in_environment() if _URL.search(text) else []
    return _URL.sub(lambda url: url[1] + _redact_url(url[2], secrets), text)


def redact_all(value: Any) -> Any:
    """Redact a string, or each string within lists, tuples and dictionaries."""
    if type(value) is str:
        return redact(value)
    if type(value) is dict:
        return {redact_all(key): redact_all(item) for key, item in value.items()}
    return type(value)(map(redact_all, value)) if type(value) in (list, tuple) else value


def _secrets_in_environment() -> list[str]:
    """Return the values of the variables that are named like a secret, plain and encoded."""
    values = (value for name, value in os.environ.copy().items() if _SECRET_VARIABLE.search(name))
    plain = [value for value in values if len(value) >= _SHORTEST_SECRET]
    return [*plain, *(quote(value, safe="", errors="surrogateescape") for value in plain)]


def _redact_url(rest: str, secrets: list[str]) -> str:
    """`rest` follows a scheme up to the next space, so it may hold more URLs."""
    for secret in secrets:
        rest = rest.replace(secret, MASK)
    parts = re.split(f"({_AFTER_SCHEME})", rest)
    parts[::2] = map(_redact_address, parts[::2])
    return "".join(parts)


def _redact_address(address: str) -> str:
    if address.startswith("/"):  # a file: URL
        return address
    if (user := _USER.match(address)) and user[0] != "git@":
        address = f"{MASK}@{address[user.end() :]}"
    host, slash, path = re.split(r"([/?#]|$)", address, maxsplit=1)
    return host + _PARAMETER.sub(_redact_parameter, _TOKEN_IN_PATH.sub(MASK, slash + path))


def _redact_parameter(found: re.Match[str]) -> str:
    name = found[1] + (found[2] or "")
    return found[0] if _PUBLIC_PARAMETERS.fullmatch(name) else name + MASK
