"""Which IP addresses belong to the public internet.

The tables follow IANA's special-purpose registries. `ipaddress.is_global` differs between Python releases.
"""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

_SPECIAL_V4 = tuple(
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent, at an address that looks public.
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
    )
)
_GLOBAL_V6 = IPv6Network("2000::/3")
_SPECIAL_V6 = tuple(IPv6Network(network) for network in ("2001::/23", "2001:db8::/32", "3fff::/20"))
_NAT64 = IPv6Network("64:ff9b::/96")
_ISATAP_MARKS = (0x00005EFE, 0x02005EFE)


def is_public(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return _is_public_v4(address) if isinstance(address, IPv4Address) else _is_public_v6(address)


def _is_public_v4(address: IPv4Address) -> bool:
    return not any(address in network for network in _SPECIAL_V4)


def _is_public_v6(address: IPv6Address) -> bool:
    if address.scope_id:
        return False
    last_four_bytes = IPv4Address(address.packed[12:])
    if address.ipv4_mapped or address in _NAT64:
        return _is_public_v4(last_four_bytes)
    if address.sixtofour and not _is_public_v4(address.sixtofour):
        return False
    if int.from_bytes(address.packed[8:12]) in _ISATAP_MARKS and not _is_public_v4(last_four_bytes):
        return False
    return address in _GLOBAL_V6 and not any(address in network for network in _SPECIAL_V6)
