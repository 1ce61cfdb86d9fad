"""Which URLs may be reached, as far as that can be told without DNS."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from yarl import URL

from control_plane.outbound.addresses import is_public
from control_plane.outbound.errors import Refused

LONGEST_URL = 8192

_AMBIGUOUS = re.compile(r"[\x00-\x20\x7f\\\ud800-\udfff]")
_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
# Resolvers read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_LOCAL_DOMAINS = ("localhost", "local", "internal")
_ENTRY = re.compile(r"(\[[0-9a-fA-F:.]+\]|[^\s:/@?#\[\]]+)(?::([0-9]{1,5}))?")
_KEPT_AS_WRITTEN = "%/?:@!$&'()*+,;=[]"
HINT = "SIDECAR_ALLOWED_HOSTS lists the exceptions"


@dataclass(frozen=True)
class Target:
    """`url` is rebuilt from the parts that were checked, so no later parser can read another host in it."""

    url: URL
    label: str
    excepted: bool


class Policy:
    def __init__(self, allowed_hosts: str) -> None:
        entries = (entry.strip() for entry in allowed_hosts.split(","))
        self._exceptions = frozenset(_exception(entry) for entry in entries if entry)

    def target(self, url: str, vendor_hosts: tuple[str, ...] | None, schemes: tuple[str, str]) -> Target:
        """`schemes` is the secure scheme, then the plain one that only an exception may use."""
        parsed, host, port = _parse(url, schemes)
        label = parsed.host_port_subcomponent or host
        if (host, port) in self._exceptions or (host, None) in self._exceptions:
            return Target(parsed, label, excepted=True)
        if parsed.scheme != schemes[0]:
            raise Refused(f"{label} must be reached over {schemes[0]} ({HINT})")
        if _is_address(host) and not is_public(host):
            raise Refused(f"{label} is not a public address ({HINT})")
        if _within(host, _LOCAL_DOMAINS):
            raise Refused(f"{label} is not a public host ({HINT})")
        if vendor_hosts is not None and not _within(host, vendor_hosts):
            raise Refused(f"{label} is not one of the provider's hosts ({HINT})")
        return Target(parsed, label, excepted=False)


def _parse(url: str, schemes: tuple[str, str]) -> tuple[URL, str, int]:
    if len(url) > LONGEST_URL:
        raise Refused(f"the URL is longer than {LONGEST_URL} characters")
    if _AMBIGUOUS.search(url):
        raise Refused("the URL holds a space, a backslash or a control character")
    try:
        parts = urlsplit(url)
        host, port = _canonical(parts.hostname or ""), parts.port
    except ValueError:
        raise Refused("the URL has no valid host and port") from None
    if parts.scheme not in schemes:
        raise Refused(f"{host} must be reached over {schemes[0]}")
    if "@" in parts.netloc:
        raise Refused(f"the URL for {host} holds a user name or password")
    if port == 0:
        raise Refused(f"the URL for {host} has no valid port")
    authority = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    # A signed URL must arrive with the very escapes it was signed with.
    rest = quote(parts.path + (f"?{parts.query}" if parts.query else ""), safe=_KEPT_AS_WRITTEN)
    usual_port = 443 if parts.scheme == schemes[0] else 80
    return URL(f"{parts.scheme}://{authority}{rest}", encoded=True), host, port or usual_port


def _canonical(host: str) -> str:
    """One spelling for each host. Raises ValueError for what is neither a plain address nor a name."""
    if ":" in host and "%" not in host:
        return str(ip_address(host))
    if not host.isascii():
        host = URL.build(scheme="https", host=host).raw_host or ""
    host = host.lower().removesuffix(".")
    if len(host) > 253 or not _NAME.fullmatch(host):
        raise ValueError("not a host name")
    return str(ip_address(host)) if _is_address(host) else host


def _is_address(host: str) -> bool:
    return ":" in host or _NUMBER.fullmatch(host.rpartition(".")[2]) is not None


def _within(host: str, domains: tuple[str, ...]) -> bool:
    return any(f".{host}".endswith(f".{domain.lower()}") for domain in domains)


def _exception(entry: str) -> tuple[str, int | None]:
    problem = ValueError(f"SIDECAR_ALLOWED_HOSTS: {entry!r} is not a host or host:port")
    found = _ENTRY.fullmatch(entry)
    if found is None or not 0 < int(found[2] or 1) < 65536:
        raise problem
    try:
        return _canonical(found[1].strip("[]")), int(found[2]) if found[2] else None
    except ValueError:
        raise problem from None
