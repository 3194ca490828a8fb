"""Services, and the Ingresses and StatefulSets that name them."""

from __future__ import annotations

from typing import Any, NamedTuple

from krender.checks import ports
from krender.checks.naming import check_label_name, check_labels
from krender.checks.providers import issued_for
from krender.checks.references import Reference, how_to_declare, needs, resolve
from krender.checks.selections import selected
from krender.checks.selectors import Selector, of_labels, selects
from krender.checks.subjects import Subject
from krender.checks.values import all_of, at, entries, is_name, is_text, listing, mapping
from krender.checks.workloads import check_workload
from krender.checks.world import Labelled, Provider, World
from krender.core.diagnostics import suggest
from krender.core.objects import Object, Steps


class Service(NamedTuple):
    ports: Any
    selector: Selector | None
    cluster_ip: Any
    is_alias: bool  # it is, or may be, an ExternalName

    def known_ports(self) -> frozenset[str] | None:
        """Their numbers and their names."""
        numbers, names = all_of(self.ports, "port"), all_of(self.ports)
        if self.is_alias or numbers is None or names is None:
            return None
        return frozenset(map(str, numbers + names))


def check_service(subject: Subject, obj: Object) -> Provider:
    spec = obj.get("spec")
    given, labels, type_ = at(spec, "ports"), at(spec, "selector"), at(spec, "type")
    is_alias = type_ == "ExternalName" or not isinstance(type_, str | None)
    ports.check_repeats(subject, given, ("spec", "ports"), "port")
    listed, targets = entries(given), []
    for n, port in listed:
        name, target = port.get("name"), port.get("targetPort")
        check_label_name(subject, name, ("spec", "ports", n, "name"), "a port")
        ports.check_number(subject, port.get("port"), ("spec", "ports", n, "port"))
        if name in (None, "") and listed[1:]:
            message = f"{subject} has several ports, so each needs a name"
            subject.error("MISSING_FIELD", ("spec", "ports", n, "name"), message, "give it `name`")
        steps = ("spec", "ports", n, "targetPort")
        if is_text(target) and ports.check_port_name(subject, target, steps):
            targets.append((steps, target))
    check_labels(subject, labels, ("spec", "selector"))
    if (selector := of_labels(labels)) is not None and not is_alias:
        subject.later(_check_targets, selector, targets)
    subject.world.label("Service", Labelled(subject, at(obj, "metadata", "labels")))
    several = at(spec, "clusterIPs")
    cluster_ip = several[0] if isinstance(several, list) and several else at(spec, "clusterIP")
    return Provider(subject, Service(given, selector, cluster_ip, is_alias))


def _check_targets(subject: Subject, selector: Selector, targets: list[tuple[Steps, str]]) -> None:
    if not (pods := selected(subject, selector, ("spec", "selector"))):
        return
    for steps, name in targets:
        if not any(x.facts.port_names is None or name in x.facts.port_names for x in pods):
            declared = [name for each in pods for name in each.facts.port_names]
            workloads = " and ".join(dict.fromkeys(str(each.subject) for each in pods[:3]))
            message = (
                f"{subject} sends to the port `{name}`, "
                f"and the named ports of {workloads} are: {listing(declared)}"
            )
            subject.error("UNKNOWN_PORT", steps, message, ports.port_fix(name, declared), name)


def check_ingress(subject: Subject, obj: Object) -> None:
    spec = obj.get("spec")
    _note_backend(subject, at(spec, "defaultBackend"), ("spec", "defaultBackend"))
    for n, rule in entries(at(spec, "rules")):
        for m, path in entries(at(rule, "http", "paths")):
            steps = ("spec", "rules", n, "http", "paths", m, "backend")
            _note_backend(subject, path.get("backend"), steps)
    for n, tls in entries(at(spec, "tls")):
        if (name := tls.get("secretName")) is not None and not issued_for(subject, obj, name):
            needs(subject, "Secret", name, ("spec", "tls", n, "secretName"))


def _note_backend(subject: Subject, backend: Any, steps: Steps) -> None:
    name, port = at(backend, "service", "name"), at(backend, "service", "port")
    named = at(port, "name")
    # With that port, the name is one of the AWS load balancer's actions.
    if is_name(name) and (named is None or (is_text(named) and named != "use-annotation")):
        subject.later(_check_backend, name, mapping(port), (*steps, "service"))


def _check_backend(subject: Subject, name: Any, port: dict[str, Any], steps: Steps) -> None:
    services = [x.facts for x in subject.world.find(subject, "Service", subject.namespace, name)]
    field, key = ("name", "name") if is_text(port.get("name")) else ("number", "port")
    wanted = port.get(field)
    if not services:
        asked = [((*steps, "port", field), str(wanted))] if isinstance(wanted, str | int) else []
        missing = Reference("Service", subject.namespace, name, (*steps, "name"), "", asked)
        resolve(subject, missing)
    if not services or not isinstance(wanted, str | int):
        return
    for each in services:
        if each is None or each.is_alias or wanted in (held := _all(each.ports, key, wanted)):
            return
    message = (
        f"{subject} sends to the port `{wanted}`, and the Service `{name}` has {listing(held)}"
    )
    fix = "give a `port` of the Service as `number`, or a port's name as `name`; not a `targetPort`"
    if field == "name" and held:
        fix = suggest(str(wanted), map(str, held))
    subject.error("UNKNOWN_PORT", (*steps, "port", field), message, fix, wanted)


def _all(ports: Any, key: str, instead: Any) -> list[Any]:
    return [instead] if (found := all_of(ports, key)) is None else found


def check_stateful_set(subject: Subject, obj: Object) -> None:
    check_workload(subject, obj)
    if is_name(name := at(obj, "spec", "serviceName")):
        subject.later(_check_headless, name, at(obj, "spec", "template", "metadata", "labels"))


def _check_headless(subject: Subject, name: Any, labels: Any) -> None:
    world, wanted = subject.world, ("Service", subject.namespace, name)
    found = [each.facts for each in world.find(subject, *wanted)]
    faults = [_fault_of_headless(each, labels) for each in found]
    if found and all(faults):
        why, fix = faults[0], "give it `clusterIP: None` and a selector for these pods"
    elif found or world.may_hold(*wanted) or world.declared.find(*wanted):
        return
    else:
        why, fix = "is not in this render", f"add it, or write {how_to_declare('Service', name)}"
    message = f"the pods of {subject} get no DNS names, since its Service `{name}` {why}"

    def met_by(other: World) -> bool:
        there = (x.facts for x in other.find(subject, *wanted))
        return other.may_hold(*wanted) and not any(_fault_of_headless(x, labels) for x in there)

    subject.warn("NO_HEADLESS_SERVICE", ("spec", "serviceName"), message, fix, name, met_by)


def _fault_of_headless(service: Service | None, labels: Any) -> str | None:
    if service is None:
        return None
    if isinstance(service.cluster_ip, str | None) and service.cluster_ip != "None":
        return "is not headless"
    if service.selector is not None and selects(service.selector, labels) is False:
        return "does not select them"
    return None
