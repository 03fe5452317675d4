"""Which addresses a model may send requests to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older Pythons call part of the first global. The second is a cloud's internal service on a public number.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: str) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged as that."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        wrapped = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(wrapped)) if wrapped else ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def is_allowed(host: str, port: int, allowed: Iterable[str]) -> bool:
    """`allowed` holds hosts as a URL spells them, each with or without a port."""
    spelled = f"[{host}]" if ":" in host else host
    return not {host, spelled, f"{spelled}:{port}"}.isdisjoint(entry.lower() for entry in allowed)
