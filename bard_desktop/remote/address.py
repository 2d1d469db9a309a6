"""Parsing of server URLs, and the restriction to loopback hosts."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from bard_desktop.common.errors import BardError

DEFAULT_SERVER_URLS = {
    "Ollama": "http://127.0.0.1:11434",
    "LM Studio": "http://127.0.0.1:1234",
    "llama.cpp": "http://127.0.0.1:8080",
}
MAX_URL_LENGTH = 300
_HOST_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]*")
_PATH = re.compile(r"[A-Za-z0-9_./~-]*")
_ENDPOINT_SUFFIX = re.compile(r"(?:^/api(?:/chat|/tags|/generate)?|/chat/completions|/completions|/models)$")


@dataclass(frozen=True)
class ServerAddress:
    origin: str
    """The scheme, host and port."""
    api_path: str
    """The path that precedes "/models" and "/chat/completions"."""
    is_loopback: bool

    @property
    def url(self) -> str:
        return self.origin + self.api_path

    @property
    def disclosure(self) -> str:
        """The warning that the user must confirm unless `is_loopback`."""
        encryption = "" if self.origin.startswith("https:") else ", unencrypted,"
        return f"{self.origin} is not this computer: your whole poem will be sent there{encryption} with each request"


def parse_server_address(url: str) -> ServerAddress:
    """Return the address for `url`, without resolving or contacting it. Raises `BardError` if it is malformed.

    The scheme defaults to http and the path to /v1. The result is rebuilt from the validated parts, so that the HTTP
    client cannot parse a different host from it.
    """
    url = url.strip()
    if len(url) > MAX_URL_LENGTH:
        raise BardError(f"a server address can have at most {MAX_URL_LENGTH} characters, not {len(url)}")
    error = BardError(f"“{url}” is not a server address: give one such as {DEFAULT_SERVER_URLS['Ollama']}")
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise error from None
    if "@" in parts.netloc:
        raise BardError("a server address cannot contain a user name or password: set BARD_SERVER_KEY to the API key")
    if parts.scheme not in ("http", "https") or parts.query or port == 0 or not _PATH.fullmatch(parts.path):
        raise error
    try:
        numeric_host = ip_address(host)
    except ValueError:
        if not _HOST_NAME.fullmatch(host):
            raise error from None
        is_loopback = host == "localhost"
    else:
        # A server that listens on all interfaces prints the unspecified address, which clients cannot connect to.
        if numeric_host.is_unspecified:
            numeric_host = ip_address("127.0.0.1" if numeric_host.version == 4 else "::1")
        host = str(numeric_host) if numeric_host.version == 4 else f"[{numeric_host}]"
        is_loopback = numeric_host.is_loopback
    origin = f"{parts.scheme}://{host}{f':{port}' if port else ''}"
    return ServerAddress(origin, _ENDPOINT_SUFFIX.sub("", parts.path.rstrip("/")) or "/v1", is_loopback)
