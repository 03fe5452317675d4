"""Tells this machine's own addresses from all others."""

import ipaddress
from functools import lru_cache


@lru_cache
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
