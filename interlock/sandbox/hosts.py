"""Which hosts and addresses `allowed_hosts` grants."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

Address = IPv4Address | IPv6Address

_AUTHORITY = r"(?:\[([0-9a-fA-F:.]+)\]|([^\s:/@\[\]]+))(?::([0-9]{1,5}))?"
_NAME = r"(?:\*\.)?(?:[a-z0-9_-]+\.)*[a-z0-9_-]+"
_NAT64 = IPv6Network("64:ff9b::/96")


class Hosts:
    def __init__(self, grants: Iterable[str]) -> None:
        self._grants = {split_authority(grant.strip()) for grant in grants}

    def grants(self, host: str | Address, port: int) -> bool:
        names = [host]
        if isinstance(host, str):
            names += (f"*{host[dot.start() :]}" for dot in re.finditer(r"\.", host))
        return any((name, each) in self._grants for name in names for each in (port, None))

    def may_reach(self, address: Address, port: int) -> bool:
        """Whether a granted name may lead here."""
        return is_public(address) or self.grants(address, port)


def split_authority(text: str) -> tuple[str | Address, int | None]:
    """A host in the one form that is compared, and its port if it has one."""
    with suppress(ValueError):
        return ip_address(text), None
    if (parts := re.fullmatch(_AUTHORITY, text)) and 0 < int(parts[3] or 1) < 65536:
        host, port = parts[1] or parts[2], int(parts[3]) if parts[3] else None
        with suppress(ValueError):
            return ip_address(host), port
        if re.fullmatch(_NAME, name := host.lower().removesuffix(".")):
            return name, port
    raise ValueError(f"{text!r} is not a host: write example.com, *.example.com or an address, and perhaps :PORT")


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(carried)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)
