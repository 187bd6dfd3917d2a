"""Which hosts a URL, a bare host or a list of e-mail addresses leads to."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

_LONGEST_CACHED = 300


class Host(NamedTuple):
    name: str  # as a browser would write it, without brackets or a final dot; empty if it cannot be read
    is_address: bool = False
    on_web: bool = False  # written with http or https, so it is surely a host and not some other name


UNREADABLE = Host("")


def hosts_in(url: str) -> tuple[Host, ...]:
    """The hosts that a URL may lead to: none if it is relative, and two if browsers and other clients disagree."""
    head = _head()(url)
    assert head is not None
    return _cached(head[0]) if head.end() < _LONGEST_CACHED else _hosts(head[0])


def host_of(url: str) -> str | None:
    """The name of a URL's host, or None unless it has exactly one that can be read."""
    found = hosts_in(url)
    return (found[0].name or None) if len(found) == 1 else None


@cache
def _head() -> Callable[[str], re.Match[str] | None]:
    """Matches the start of a URL, up to its path. That is the cache's key, so all pages of a site share a parse."""
    return re.compile(r"[^/?#]*+(?:(?<![^:\x00-\x20\\])/[/\\\t\r\n]*+[^/?#]*+)?").match


def _hosts(head: str) -> tuple[Host, ...]:
    text = re.sub(r"[\t\r\n]", "", head).strip("".join(map(chr, range(33))))
    if opening := re.match(r"(?i)(?:(https?):|ftp:|wss?:|(?:[a-z][a-z0-9+.:-]*:)?[/\\]{2})[/\\]*", text):
        text = text[opening.end() :]
    elif not text or re.match(r"[/\\]|\.\.?\Z|[1-9]\d{0,6}\Z", text):  # a path, or a number too small to mean a host
        return ()
    elif re.match(r"(?i)(?:data|javascript|about|blob|file):", text):
        return (UNREADABLE,)
    on_web = bool(opening and opening[1])
    # A browser ends the host at a backslash, and a resolver at a space. Other clients read on to the last "@".
    readings = re.split(r"[\\ ]", text, maxsplit=1)[0], text.rpartition("@")[2].partition("\\")[0]
    found = dict.fromkeys(_parse(reading.rpartition("@")[2], on_web) for reading in dict.fromkeys(readings))
    return tuple(found)


_cached = lru_cache(maxsize=1024)(_hosts)


def _parse(authority: str, on_web: bool) -> Host:
    from ada_url import URL, HostType

    if authority.startswith("[") or authority.count(":") > 1:
        authority = f"[{re.split(r'[]%]', authority.removeprefix('['), maxsplit=1)[0]}]"  # without its zone and port
    else:
        authority = authority.partition(":")[0]
    try:
        url = URL(f"http://{authority}/")  # only under such a scheme are 0x7f.1 and its kin read as addresses
    except ValueError:
        return UNREADABLE
    name = url.hostname.strip("[]").rstrip(".")
    return Host(name, url.host_type != HostType.DEFAULT, on_web) if re.fullmatch(r"[\w.:-]+", name) else UNREADABLE


def mail_hosts_in(addresses: str) -> list[Host]:
    """The domain of every e-mail address in the text. A handle such as @sam has none."""
    domains = re.findall(r"""(?<=[^\s,;<(])@([^\s,;<>()"'@?&]+)""", addresses)
    return [_parse(domain.strip("[]"), False) for domain in domains]
