"""Names that kro or the API server would refuse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import split_api_version

LONGEST_LABEL = 63
RESERVED_IDS = frozenset(
    """apiVersion as break const context continue dependencies dependency each else externalRef
    externalReference externalReferences externalRefs false for function graph if import in instance
    item items kind kro let loop metadata namespace null object package resource
    resourceGraphDefinition resourcegraphdefinition resources return root runtime schema self
    serviceAccountName spec status this true var variables vars version void while""".split()  # noqa: SIM905
)
_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_VERSION = re.compile(r"v[0-9]+(alpha[0-9]+|beta[0-9]+)?")
_KIND = re.compile(r"[A-Z][a-zA-Z0-9]{0,58}")  # its list kind must fit in 63
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?")


def name_problems(
    what: str, name: object, location: Location | None, *, dots: bool = True
) -> Iterator[Diagnostic]:
    """For a name that is a DNS label, or that kro puts in a label's value."""
    well_formed = isinstance(name, str) and len(name) <= LONGEST_LABEL and is_dns_name(name, dots)
    if well_formed:
        return
    others = "`-` and `.`" if dots else "`-`"
    fix = (
        f"use up to 63 lower-case letters, digits and {others}, with a letter or digit at each end"
    )
    yield Diagnostic("INVALID_NAME", f"{name!r} cannot be {what}", fix, location)


def is_dns_name(name: str, dots: bool) -> bool:
    """Of any length."""
    return _SUBDOMAIN.fullmatch(name) is not None and (dots or "." not in name)


def is_data_key(key: object) -> bool:
    """Of a Secret or a ConfigMap."""
    well_formed = isinstance(key, str) and re.fullmatch(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}", key)
    return bool(well_formed)


def is_label_value(value: object) -> bool:
    return isinstance(value, str) and _LABEL_VALUE.fullmatch(value) is not None


def check_rgd_names(api_version: str, kind: str, name: str, where: Location | None) -> None:
    group, version = split_api_version(api_version)
    found = list(name_problems("an API group", group, where))

    def problem(message: str, fix: str) -> None:
        found.append(Diagnostic("INVALID_NAME", message, fix, where))

    if not found and ("." not in group or f".{group}".endswith((".k8s.io", ".kubernetes.io"))):
        problem(
            f"a CRD cannot be in the group `{group}`", "use a domain of yours: `example.com/v1`"
        )
    if not _VERSION.fullmatch(version):
        problem(f"`{version}` is no version that kro takes", "write `v1`, `v1alpha1` or `v2beta3`")
    if not _KIND.fullmatch(kind):
        fix = "use up to 59 letters and digits, with a capital first"
        problem(f"`{kind}` cannot be a kind", fix)
    else:
        found.extend(name_problems("an RGD's name", name, where))
    if found:
        raise RenderError(*found)


@lru_cache(maxsize=1024)
def is_label_key(key: str) -> bool:
    prefix, slash, name = str(key).rpartition("/")
    in_domain = not slash or (len(prefix) <= 253 and is_dns_name(prefix, True))
    return in_domain and name != "" and is_label_value(name)


def as_id(text: str) -> str:
    """The nearest spelling that kro takes."""
    words = re.findall("[a-zA-Z0-9]+", re.sub("^[^a-zA-Z]+", "", text)) or ["app"]
    camel = "".join(each[0].upper() + each[1:] for each in words)
    return camel[0].lower() + camel[1:]
