"""Kubernetes' URLs, IP addresses and CIDR ranges."""

from __future__ import annotations

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import parse_qs, quote, unquote, unquote_to_bytes

from krender.core.frozen import frozen
from krender.expr.functions.registry import declare, succeeds
from krender.expr.values import EvaluationError, Opaque

_URL = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?]*))?([^?]*)(?:\?(.*))?")
_AUTHORITY = re.compile(
    r"(?:[\w.:~!$&'()*+,;=%@-]*@)?"
    r"((\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*(?:%25\w+)?\]"
    r"|(?:[\w.~!$&'()*+,;=<>\"\x80-\U0010ffff-]|%[89A-Fa-f][0-9A-Fa-f])*)(?::(\d*))?)",
    re.ASCII,
)
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ESCAPED_PATH = re.compile(r"[\w.~!$&'()*+,;=:@/%\[\]-]*", re.ASCII)


@frozen
class Url(Opaque):
    kind = "url"
    scheme: str
    host: str
    hostname: str
    port: str
    path: str
    query: str
    fragment: str


def _split_url(text: str, fragment: str = "") -> Url:
    match = None if re.search(r"[\x00-\x1f\x7f]", text) else _URL.fullmatch(text)
    scheme, authority, path, query = match.groups("") if match else ("", "", "", "")
    if scheme and not path.startswith("/"):
        path = ""  # opaque, as in mailto:
    host = _AUTHORITY.fullmatch(authority)
    absolute = match and (scheme or text.startswith("/") or text == "*")
    if not absolute or not host or _BAD_ESCAPE.search(f"{authority} {path} {fragment}"):
        raise EvaluationError("a URL is neither absolute nor an absolute path")
    if not _ESCAPED_PATH.fullmatch(path):
        path = quote(unquote_to_bytes(path), safe="/$&+,:;=@")
    hostname = unquote(host[2].strip("[]"))
    return Url(scheme.lower(), unquote(host[1]), hostname, host[3] or "", path, query, fragment)


@declare("url(string) -> url")
def _url(text: str) -> Url:
    _split_url(text)  # Kubernetes first reads it as a request, which has no fragment
    before, _, fragment = text.partition("#")
    return _split_url(before, fragment)


@declare("<url>.getQuery() -> map(string, list(string))")
def _query(url: Url) -> dict[str, list[str]]:
    pairs = [x for x in url.query.split("&") if ";" not in x and not _BAD_ESCAPE.search(x)]
    return parse_qs("&".join(pairs), keep_blank_values=True)


declare("isURL(string) -> bool")(succeeds(_split_url))
declare("<url>.getScheme() -> string")(lambda url: url.scheme)
declare("<url>.getHost() -> string")(lambda url: url.host)
declare("<url>.getHostname() -> string")(lambda url: url.hostname)
declare("<url>.getPort() -> string")(lambda url: url.port)
declare("<url>.getEscapedPath() -> string")(lambda url: url.path)


@frozen
class Ip(Opaque):
    kind = "ip"
    address: IPv4Address | IPv6Address


@frozen
class Cidr(Opaque):
    kind = "cidr"
    address: IPv4Address | IPv6Address
    length: int


@declare("ip(string) -> ip")
def _ip(text: str) -> Ip:
    try:
        address = ip_address(text)
    except ValueError:
        raise EvaluationError("a string is not an IP address") from None
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise EvaluationError("an IP address has a zone, or is IPv4 mapped to IPv6")
    return Ip(address)


@declare("cidr(string) -> cidr")
def _cidr(text: str) -> Cidr:
    written, _, length = text.rpartition("/")
    address = _ip(written).address
    if not re.fullmatch(r"0|[1-9][0-9]{0,2}", length) or int(length) > address.max_prefixlen:
        raise EvaluationError("a CIDR range has no valid prefix length")
    return Cidr(address, int(length))


@declare("<cidr>.masked() -> cidr")
def _masked(cidr: Cidr) -> Cidr:
    host_bits = cidr.address.max_prefixlen - cidr.length
    return Cidr(type(cidr.address)(int(cidr.address) >> host_bits << host_bits), cidr.length)


@declare("<cidr>.containsCIDR(T) -> bool", each=("string", "cidr"))
def _contains(outer: Cidr, inner: Cidr | str) -> bool:
    inner = _cidr(inner) if isinstance(inner, str) else inner
    if inner.address.version != outer.address.version or inner.length < outer.length:
        return False
    return _masked(Cidr(inner.address, outer.length)) == _masked(outer)


@declare("<cidr>.containsIP(T) -> bool", each=("string", "ip"))
def _contains_ip(cidr: Cidr, ip: Ip | str) -> bool:
    address = (_ip(ip) if isinstance(ip, str) else ip).address
    return _contains(cidr, Cidr(address, address.max_prefixlen))


@declare("<ip>.isLinkLocalMulticast() -> bool")
def _is_link_local_multicast(ip: Ip) -> bool:
    first, second, third = ip.address.packed[:3]
    if ip.address.version == 4:
        return (first, second, third) == (224, 0, 0)
    return first == 0xFF and second & 0x0F == 2


@declare("<ip>.isGlobalUnicast() -> bool")
def _is_global_unicast(ip: Ip) -> bool:
    address = ip.address
    special = address.is_unspecified or address.is_loopback or address.is_link_local
    return not (special or address.is_multicast or str(address) == "255.255.255.255")


declare("isIP(string) -> bool")(succeeds(_ip))
declare("ip.isCanonical(string) -> bool")(lambda text: str(_ip(text).address) == text)
declare("string(ip) -> string")(lambda ip: str(ip.address))
declare("<ip>.family() -> int")(lambda ip: ip.address.version)
declare("<ip>.isUnspecified() -> bool")(lambda ip: ip.address.is_unspecified)
declare("<ip>.isLoopback() -> bool")(lambda ip: ip.address.is_loopback)
declare("<ip>.isLinkLocalUnicast() -> bool")(lambda ip: ip.address.is_link_local)
declare("isCIDR(string) -> bool")(succeeds(_cidr))
declare("string(cidr) -> string")(lambda cidr: f"{cidr.address}/{cidr.length}")
declare("<cidr>.ip() -> ip")(lambda cidr: Ip(cidr.address))
declare("<cidr>.prefixLength() -> int")(lambda cidr: cidr.length)
