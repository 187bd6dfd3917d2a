"""Which hosts are not on the public internet. Nothing is looked up in DNS."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from interlock_core import Host

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv6Address

METADATA = "cloud metadata service"

_METADATA_ADDRESSES = {
    "169.254.169.254": "private, link-local",  # most clouds
    "169.254.170.2": "private, link-local",  # Amazon ECS
    "169.254.170.23": "private, link-local",  # Amazon EKS
    "169.254.0.23": "private, link-local",  # Tencent
    "169.254.42.42": "private, link-local",  # Scaleway
    "fd00:ec2::254": "private",
    "fd00:ec2::23": "private",
    "fd20:ce::254": "private",  # Google
    "100.100.100.200": "private",  # Alibaba
    "192.0.0.192": "private",  # Oracle
    "168.63.129.16": "private",  # Azure
}
_METADATA_NAMES = r"metadata(?:\.google\.internal|\.goog|\.tencentyun\.com)?|instance-data(?:\.[\w.-]+\.internal)?"
_LOOPBACK_NAMES = r"(?:.*\.)?(?:localhost[46]?(?:\.localdomain[46]?)?|ip6-(?:localhost|loopback)|localtest\.me|lvh\.me)"
_PRIVATE_NAMES = r".*\.(?:internal|local|localdomain|lan|intranet|home\.arpa|svc)"
# Public DNS services that answer with the address spelt in the name.
_SPELT_ADDRESS = r"(?:.*[.-])??(?:(\d{1,3}(?:[.-]\d{1,3}){3})|([\da-f]{8}))\.(?:nip|sslip|xip)\.io"


@lru_cache(maxsize=1024)
def why_private(host: Host) -> str | None:
    """What the host is, as in "a private address", or None if it is public."""
    name = host.name[-255:]
    if host.is_address:
        return _kind_of_address(name)
    if spelt := re.fullmatch(_SPELT_ADDRESS, name):
        return _kind_of_address(spelt[1].replace("-", ".") if spelt[1] else int(spelt[2], 16))
    if re.fullmatch(_METADATA_NAMES, name) and ("." in name or host.on_web):
        return f"the private name of a {METADATA}"
    if re.fullmatch(_LOOPBACK_NAMES, name):
        return "a private, loopback name"
    if re.fullmatch(_PRIVATE_NAMES, name) or (host.on_web and "." not in name):
        return "a private name"
    return None


def _kind_of_address(written: str | int) -> str | None:
    from ipaddress import ip_address

    try:
        address = _unwrapped(ip_address(written))
    except ValueError:
        return None
    if kind := _METADATA_ADDRESSES.get(str(address)):
        return f"the {kind} address of a {METADATA}"
    if address.is_link_local:
        return "a private, link-local address"
    if address.is_loopback or address.is_unspecified:
        return "a private, loopback address"
    if address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False):
        return "a private, reserved address"
    return None if address.is_global else "a private address"


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for: mapped, 6to4, compatible, translated or NAT64."""
    from ipaddress import IPv4Address

    if isinstance(address, IPv4Address):
        return address
    prefix, last = divmod(int(address), 1 << 32)
    if last > 1 and prefix in (0, 0xFFFF, 0xFFFF_0000, 0x64_FF9B << 64):
        return IPv4Address(last)
    return address.sixtofour or address
