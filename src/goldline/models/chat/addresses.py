"""Parses an endpoint's URL, and tells whether it is a loopback address without any DNS look-up."""

import ipaddress
import re
from dataclasses import field
from urllib.parse import urlsplit

from goldline.errors import InputError
from goldline.frozen import frozen

_PATH = "/chat/completions"
_FORM = "Give the API's base address, such as http://127.0.0.1:8080/v1."


@frozen
class Address:
    """The address of a chat API. ``query`` is sent, but never shown or stored, since it may hold a key."""

    secure: bool
    host: str
    port: int
    path: str
    query: str = field(repr=False)

    @property
    def loopback(self) -> bool:
        return self.host == "localhost" or is_loopback(self.host)

    @property
    def target(self) -> str:
        return f"{self.path}{_PATH}{'?' if self.query else ''}{self.query}"

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == (443 if self.secure else 80) else f":{self.port}"
        return f"{'https' if self.secure else 'http'}://{host}{port}"

    def __str__(self) -> str:
        return f"{self.origin}{self.path}"


def is_loopback(host: str) -> bool:
    """Whether a host is a loopback IP address. A host name never counts, since it could lead anywhere."""
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return False
    return (getattr(number, "ipv4_mapped", None) or number).is_loopback


def checked_address(url: str, *, allow_remote: bool) -> Address:
    """Parse a URL, and refuse a remote one unless ``allow_remote``.

    No message repeats the URL, which may hold a secret.
    """
    try:
        parts = urlsplit(url)
        port = parts.port
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise InputError("The endpoint's host or port isn't valid.", _FORM) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"[^!-~]|\\", url):
        raise InputError("The endpoint isn't an http or https address.", _FORM)
    if "@" in parts.netloc:
        raise InputError(
            "The endpoint's address holds a user name or password.",
            "Take it out, and put the key in the environment variable GOLDLINE_API_KEY.",
        )
    secure = parts.scheme == "https"
    path = parts.path.rstrip("/")
    address = Address(
        secure,
        parts.hostname,
        (443 if secure else 80) if port is None else port,
        path.removesuffix(_PATH) if path else "/v1",
        parts.query,
    )
    if not address.loopback and not allow_remote:
        raise InputError(
            f"{address.host} isn't a loopback address, and test data sent to a hosted model can leak into "
            "that model's training.",
            "Add --allow-remote to send it all the same, or use a server at 127.0.0.1.",
        )
    return address
