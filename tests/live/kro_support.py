"""Holds `expand` against the real kro."""

import json
import time
from contextlib import suppress

from krender.core.objects import dig, group_kind, identity, is_crd, is_rgd
from krender.expr.functions import call
from krender.expr.types import QUANTITY, TIMESTAMP
from krender.expr.values import Unknown
from krender.rgd.expand import expand_instance
from krender.rgd.fields import type_of_field
from krender.rgd.kinds import catalog_of, rgds_by_kind
from krender.rgd.observed import Observed, read_back
from krender.rgd.reader import read_graph
from tests.cel_support import same
from tests.cluster.api import TIMEOUT, ApiError, condition

_RGD_STAGES = ("GraphAccepted", "GraphRevisionsResolved", "KindReady", "ControllerReady")
_ADDED_BY_KRO = (
    *("kro.run/", "internal.kro.run/", "applyset.kubernetes.io/"),
    *("app.kubernetes.io/managed-by", "kubernetes.io/metadata.name"),
)


def assert_kro_agrees(kro, objects, *, crds=(), report=None, keep=False, timeout=TIMEOUT):
    """Apply rendered objects, and assert that each instance becomes what `expand` says.

    Workloads are reported ready; `report(kro, live_child)` may write other kinds' status. `crds`
    are objects: they are installed, and give types. The instances and RGDs are deleted afterwards
    unless `keep`. Returns each instance's Expansion, nested ones included, with no Unknown left.
    """
    __tracebackhide__ = True
    objects = list(objects)
    kro.install_crds([*crds, *filter(is_crd, objects)])
    rgds = rgds_by_kind(objects)
    instances = [each for each in objects if group_kind(each) in rgds]
    assert instances, "there is no instance to compare"
    try:
        _write(kro, [x for x in objects if group_kind(x) not in rgds and not is_rgd(x)])
        apply_rgds(kro, rgds.values())
        _write(kro, instances)
        return _Comparison(kro, [*crds, *objects], report).settle(timeout)
    finally:
        if not keep:
            remove(kro, instances, rgds.values())


def differences(kro, objects):
    """Where the cluster, as it is now, differs from what `expand` says of these objects."""
    return _Comparison(kro, objects, None).compare()


def apply_rgds(kro, rgds):
    """Each is applied once the kinds that it uses are served, which spares kro's back-off."""
    __tracebackhide__ = True
    pending = rgds_by_kind(rgds)
    while pending:
        batch = {k: x for k, x in pending.items() if pending.keys().isdisjoint(_kinds_used(x))}
        batch = batch or dict(pending)
        for rgd in _write(kro, batch.values()):
            refusal = rgd_refusal(kro, rgd, passing="schema not found")  # of a new kind
            assert refusal is None, f"kro refuses {rgd['metadata']['name']}: {refusal}"
        pending = {kind: rgd for kind, rgd in pending.items() if kind not in batch}


def rgd_refusal(kro, rgd, passing=None):
    """Wait for kro's verdict on an applied RGD: None if it is accepted, else the reason."""

    def failures(live):
        stages = (condition(live, name) for name in _RGD_STAGES)
        found = [each.get("message", "") for each in stages if each.get("status") == "False"]
        return [] if passing and any(passing in each for each in found) else found

    live = kro.wait(rgd, until=lambda x: failures(x) or condition(x, "Ready")["status"] == "True")
    return next(iter(failures(live)), None)


def _write(kro, objects):
    """Creates where it can: an apply is read as YAML, which has no surrogate pairs for emoji."""
    return [kro.apply(each) if kro.get(each) else kro.create(each) for each in objects]


def _kinds_used(rgd):
    bodies = [x.get("template") or x["externalRef"] for x in rgd["spec"].get("resources") or ()]
    return set(map(group_kind, bodies))


def remove(kro, instances, rgds):
    """Delete the instances, their children and the RGDs."""
    _remove_instances(kro, instances, rgds_by_kind(rgds))
    for rgd in rgds:
        kro.delete(rgd)


def _remove_instances(kro, instances, by_kind):
    """Without kro's help, which is slow, and on 0.9.3 can be stuck on an includeWhen."""
    for live in filter(None, map(kro.get, instances)):
        while kro.get(live):  # kro's apply of its finalizer may make the instance anew
            kro.delete(live)
            with suppress(ApiError):  # kro may have let it go already
                kro.patch(live, body={"metadata": {"finalizers": None}})
        owner = f"kro.run/instance-id={live['metadata']['uid']}"
        templates = [
            x.get("template") for x in by_kind[group_kind(live)]["spec"].get("resources", ())
        ]
        for kind in {(x["apiVersion"], x["kind"]) for x in templates if x}:
            for child in kro.list(*kind, labels=owner):
                if group_kind(child) in by_kind:
                    _remove_instances(kro, [child], by_kind)
                else:
                    kro.delete(child)


class _Comparison:
    def __init__(self, kro, objects, report):
        self.kro, self.report = kro, report
        rgds, catalog = rgds_by_kind(objects), catalog_of(objects)
        self.instances = [each for each in objects if group_kind(each) in rgds]
        self.version = tuple(map(int, kro.version.split(".")))
        self.graphs = {
            kind: read_graph(rgd, catalog, kro_version=self.version) for kind, rgd in rgds.items()
        }
        used = {(x.api_version, x.kind) for g in self.graphs.values() for x in g.resources.values()}
        self.kinds = sorted(used)

    def compare(self):
        cluster = [obj for kind in self.kinds for obj in self.kro.list(*kind)]
        self.expansions = []
        return [x for each in self.instances for x in self.differences(each, cluster)]

    def settle(self, timeout):
        __tracebackhide__ = True
        deadline, last, since = time.monotonic() + timeout, None, 0
        while True:
            if not (found := self.compare()):
                return self.expansions
            if found != last:
                last, since = found, time.monotonic()
            give_up = time.monotonic() > min(deadline, since + timeout / 4)
            assert not give_up, "kro and expand differ:\n" + "\n".join(found[:40])
            time.sleep(0.2)

    def differences(self, instance, cluster):
        """Also reports the instance's workloads ready."""
        name, live = identity(instance), self.kro.get(instance)
        if live is None:
            return [f"{name} does not exist"]
        uid = live["metadata"]["uid"]
        owned = [x for x in cluster if dig(x, "metadata", "labels", "kro.run/instance-id") == uid]
        for child in owned:
            _report_ready(self.kro, child)
            if self.report:
                self.report(self.kro, child)
        graph = self.graphs[group_kind(instance)]
        observed = Observed([*cluster, live], complete=True)
        expansion = expand_instance(graph, instance, observed, kro_version=self.version)
        self.expansions.append(expansion)
        found = [
            *(f"expand says that it {x.verdict}: {x.why}" for x in expansion.problems),
            *self.child_differences(graph, expansion, owned),
            *_status_differences(graph, expansion, live),
            *self.offline_differences(graph, instance, expansion),
        ]
        nested = [x.object for x in expansion.children if group_kind(x.object) in self.graphs]
        deeper = [] if found else [x for each in nested for x in self.differences(each, cluster)]
        return [f"{name}: {each}" for each in found] + deeper

    def child_differences(self, graph, expansion, owned):
        made = {identity(each): each for each in owned}
        for child in expansion.children:
            name = child.identity
            if name and child.scope_assumed and name not in made:
                name = name._replace(namespace="")
            if (live := made.pop(name, None)) is None:
                yield f"{child.id}: kro has not made {name}"
                continue
            wanted, type_ = read_back(child.object), graph.resources[child.id].type
            if not name.namespace:
                metadata = {k: v for k, v in wanted["metadata"].items() if k != "namespace"}
                wanted = wanted | {"metadata": metadata}
            yield from _missing_fields(wanted, live, type_, child.id)
            yield from _extra_fields(child.object, _fields_of_kro(live), live, child.id)
        # A Service's labels are copied to its Endpoints, but kro applies only what it makes.
        yield from (f"kro also made {name}" for name, x in made.items() if _fields_of_kro(x))

    def offline_differences(self, graph, instance, informed):
        """What `expand` calls known with no cluster must be what the cluster then gives."""
        offline = expand_instance(graph, instance, kro_version=self.version)
        yield from (f"offline, expand says that it {x.verdict}: {x.why}" for x in offline.problems)
        made = {(each.id, each.index): each.object for each in informed.children}
        for child in offline.children:
            if child.included is True:
                other, type_ = made.get((child.id, child.index)), graph.resources[child.id].type
                yield from _missing_fields(child.object, other, type_, f"offline {child.id}", True)
        yield from _missing_fields(offline.status, informed.status, None, "offline status", True)


def _status_differences(graph, expansion, live):
    status = dict(live.get("status") or {})
    ready = status.pop("state", None) == "ACTIVE"
    conditions = status.pop("conditions", [])
    if graph.conditions:
        keys = ("type", "status", "reason", "message")
        status["conditions"] = [{k: x[k] for k in keys if k in x} for x in conditions]
    else:
        ready = ready and condition(live, "Ready").get("status") == "True"
    if not ready or expansion.ready is not True:
        yield f"not ready: expand says {expansion.ready}, and kro {live.get('status')}"
    elif status.keys() != expansion.status.keys():
        yield f"status: expand gives {expansion.status}, and kro {status}"
    else:
        yield from (
            f"status.{key}: expand gives {value!r}, and kro {status[key]!r}"
            for key, value in expansion.status.items()
            if not same(value, status[key])
        )


def _missing_fields(wanted, live, type_, path, unknown_allowed=False):
    """The API server adds defaults, drops empty values and respells quantities."""
    if isinstance(wanted, Unknown):
        if not unknown_allowed:
            yield f"{path} is still {wanted}"
    elif isinstance(wanted, dict) and isinstance(live or {}, dict):
        for key, item in wanted.items():
            if key != "app.kubernetes.io/managed-by":
                inner = (live or {}).get(key), type_of_field(type_, key), f"{path}.{key}"
                yield from _missing_fields(item, *inner, unknown_allowed)
    elif isinstance(wanted, list) and isinstance(live, list) and len(wanted) == len(live):
        for at, (item, other) in enumerate(zip(wanted, live, strict=True)):
            inner = other, type_of_field(type_, at), f"{path}[{at}]"
            yield from _missing_fields(item, *inner, unknown_allowed)
    elif wanted if live is None else not same(_meaning(wanted, type_), _meaning(live, type_)):
        yield f"{path}: expand gives {wanted!r}, and kro {live!r}"


def _meaning(value, type_):
    if type_ is QUANTITY:
        return call("quantity", [str(value)]).amount
    return call("timestamp", [value]).nanos if type_ == TIMESTAMP else value


def _fields_of_kro(live):
    entries = live["metadata"].get("managedFields") or ()
    return next((x["fieldsV1"] for x in entries if x["manager"] == "kro.run/applyset"), {})


def _extra_fields(wanted, owned, live, path):
    """The fields that kro has set and `expand` has not. kro owns a null too, which is absent."""
    for key, below in owned.items():
        name = key[2:]
        if key.startswith("k:") and isinstance(wanted, list):
            item, other = (_item_with(json.loads(name), items) for items in (wanted, live))
            yield from _extra_fields(item, below, other, f"{path}[{name}]")
        elif key.startswith("f:") and not name.startswith(_ADDED_BY_KRO):
            item, other = dig(wanted, name), dig(live, name)
            if item is not None or name in ("labels", "annotations"):
                yield from _extra_fields(item, below, other, f"{path}.{name}")
            elif other not in (None, {}):
                yield f"{path}.{name} is set by kro only, to {other!r}"


def _item_with(keys, items):
    return next((x for x in items or () if all(x.get(k, v) == v for k, v in keys.items())), {})


def _report_ready(kro, obj):
    kind, generation = group_kind(obj), obj["metadata"].get("generation")
    name, status = (
        (obj["metadata"]["name"], dig(obj, "metadata", "namespace")),
        obj.get("status") or {},
    )
    stale = status.get("observedGeneration") != generation
    if kind == ("apps", "Deployment") and stale:
        kro.report_deployment_ready(*name)
    elif kind == ("batch", "Job") and not status.get("conditions"):
        kro.report_job_finished(*name)
    elif kind == ("apps", "StatefulSet") and stale:
        counts = ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas")
        ready = dict.fromkeys((*counts, "currentReplicas"), obj["spec"]["replicas"])
        revisions = {"currentRevision": "a", "updateRevision": "a"}
        kro.set_status(obj, status=ready | revisions | {"observedGeneration": generation})
    elif kind == ("apps", "DaemonSet") and stale:
        counts = [f"{each}NumberScheduled" for each in ("current", "desired", "updated")]
        ready = dict.fromkeys((*counts, "numberReady", "numberAvailable"), 1)
        kro.set_status(obj, status=ready | {"observedGeneration": generation})
    elif kind == ("", "PersistentVolumeClaim") and status.get("phase") != "Bound":
        kro.set_status(obj, status={"phase": "Bound"})
    elif kind == ("", "Pod") and status.get("phase") != "Running":
        conditions = [{"type": "Ready", "status": "True"}]
        kro.set_status(obj, status={"phase": "Running", "conditions": conditions})
    elif _wants_address(obj) and not dig(status, "loadBalancer", "ingress"):
        kro.set_status(obj, status={"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}})


def _wants_address(obj):
    if group_kind(obj) == ("", "Service"):
        return obj["spec"].get("type") == "LoadBalancer"
    return group_kind(obj) == ("networking.k8s.io", "Ingress")
