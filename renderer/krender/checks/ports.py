"""The ports of containers and Services, and the names that refer to them."""

from __future__ import annotations

import re
from typing import Any

from krender.checks.subjects import Subject
from krender.checks.values import (
    Symbol,
    all_of,
    at,
    correction,
    entries,
    is_name,
    is_text,
    listing,
    repeats,
)
from krender.core.objects import Steps

_CALLERS = (
    *(("readinessProbe",), ("livenessProbe",), ("startupProbe",)),
    *(("lifecycle", "postStart"), ("lifecycle", "preStop")),
)
_PORT_NAME = r"(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*"


def check_container(subject: Subject, container: dict[str, Any], steps: Steps, of: str) -> None:
    ports = container.get("ports")
    for n, port in entries(ports):
        check_port_name(subject, port.get("name"), (*steps, "ports", n, "name"), of)
        check_number(subject, port.get("containerPort"), (*steps, "ports", n, "containerPort"), of)
    check_repeats(subject, ports, (*steps, "ports"), "containerPort", of)
    for probe in _CALLERS:
        for action in ("httpGet", "tcpSocket") if probe[0] in container else ():
            name, place = at(container, *probe, action, "port"), (*steps, *probe, action, "port")
            if not is_text(name) or not check_port_name(subject, name, place, of):
                continue
            if (declared := all_of(ports)) is not None and name not in declared:
                message = (
                    f"the {probe[-1]} of {of}{subject} names the port `{name}`, "
                    f"and the container's named ports are: {listing(declared)}"
                )
                subject.error("UNKNOWN_PORT", place, message, port_fix(name, declared), name)


def port_fix(name: str, declared: list[Any]) -> str:
    return correction(name, declared, "use the port's number")


def check_number(subject: Subject, number: Any, steps: Steps, of: str = "") -> None:
    if type(number) is int and not 0 < number < 65536:
        message = f"{number} cannot be a port of {of}{subject}"
        subject.error("INVALID_VALUE", steps, message, "use a number from 1 to 65535", number)


def check_port_name(subject: Subject, name: Any, steps: Steps, of: str = "") -> bool:
    if not is_text(name) or re.fullmatch(_PORT_NAME, name):
        return True
    fix = "use up to 15 lower-case letters, digits and single `-`, with at least one letter"
    if name.isdecimal() and steps[-1] != "name":
        fix = f"write the number {name} without quotes"
    subject.error("INVALID_NAME", steps, f"`{name}` cannot name a port of {of}{subject}", fix, name)
    return False


def check_repeats(subject: Subject, ports: Any, steps: Steps, field: str, of: str = "") -> None:
    if not isinstance(ports, list) or len(ports) < 2:
        return
    for name, places in repeats(((*steps, n, "name"), x.get("name")) for n, x in entries(ports)):
        message = f"{of}{subject} has {len(places)} ports named `{name}`"
        subject.error("DUPLICATE_PORT", places[1], message, "give each port its own name", name)
    seen = set()
    for n, port in entries(ports):
        number, protocol = port.get(field), port.get("protocol")
        protocol = "TCP" if protocol in (None, "") else protocol
        if type(number) in (int, Symbol) and is_name(protocol):
            if (number, protocol) in seen:
                message = f"{of}{subject} has the port {number}/{protocol} twice"
                fix = "remove one, or give it another number or protocol"
                subject.error("DUPLICATE_PORT", (*steps, n, field), message, fix, number)
            seen.add((number, protocol))
