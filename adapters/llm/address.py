"""A server's address, as users type it."""

import re
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

import attrs

from ...domain.errors import SetupError

_USUAL_PORTS = {"http": 80, "https": 443}


def _split(url: str) -> SplitResult:
    # No message repeats the URL, which may hold a password or a key.
    try:
        parts = urlsplit(url := url.strip())
        if "://" not in url and not re.match(r"https?(:/|//|:\\)", url, re.IGNORECASE):
            # Only on this machine is it safe to guess that a key may travel unencrypted.
            local = _is_loopback(urlsplit(f"//{url}").hostname or "")
            parts = urlsplit(f"{'http' if local else 'https'}://{url}")
        valid = parts.scheme in _USUAL_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise SetupError(
            "the base URL must be http:// or https://, a host, and perhaps a port and a path, "
            "as in http://127.0.0.1:1234/v1."
        )
    if "@" in parts.netloc:
        raise SetupError("the base URL must not hold a password. Put the key in WARCOACH_API_KEY.")
    return parts


def origin_of(url: str) -> str:
    """The scheme, host and port.

    >>> origin_of("HTTPS://Example.com:443/v1")
    'https://example.com'
    """
    parts = _split(url)
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(f":{_USUAL_PORTS[parts.scheme]}")


@attrs.frozen
class Address:
    """*base* is safe to show. *query* is sent with every request, and never shown."""

    base: str
    query: str = attrs.field(repr=False)

    @classmethod
    def parse(cls, url: str, root: str, route: str) -> "Address":
        """Take a bare host, a base URL or the whole URL of *route*. *root* is the usual base."""
        parts = _split(url)
        path = parts.path.rstrip("/")
        if path.endswith(route):
            path = path.removesuffix(route).removesuffix("/chat")
        elif not root:  # An API at the top of its server, for which users still type these.
            path = path.removesuffix("/v1").removesuffix("/api")
        elif not path:
            path = root
        return cls(origin_of(url) + path, parts.query)

    def url(self, route: str) -> str:
        return f"{self.base}{route}?{self.query}" if self.query else self.base + route

    @property
    def shareable(self) -> str | None:
        """The URL for a settings file, or None if its query may hold a secret."""
        harmless = not self.query or re.fullmatch(r"api-version=[\w-]+", self.query)
        return self.url("") if harmless else None

    @property
    def host(self) -> str:
        return urlsplit(self.base).hostname or ""

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(self.host)


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
