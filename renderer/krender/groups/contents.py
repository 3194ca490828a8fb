"""What an Application offers to others and wants from them, as declared and as rendered."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from krender.authoring.apps import Application, Group
from krender.authoring.apps.needs import Object as Declared
from krender.core import keys
from krender.core.diagnostics import Location
from krender.core.needs import Ref
from krender.core.objects import (
    Object,
    crd_kind,
    group_kind,
    identity,
    is_crd,
    is_rgd,
    labels,
    served_kind,
)
from krender.core.options import Rendered
from krender.core.provided import provided_by
from krender.emit.order import kinds_used
from krender.groups.manifests import IN_CLUSTER

if TYPE_CHECKING:
    from krender.assembly.gathering import Assembly

HOME = "in-cluster"  # the cluster that Argo CD runs in
CLAIMS = ("Application", "Image", "SecretValues")  # the same for every cluster
# Without one of these no pod starts, so its Application never becomes healthy.
_AWAITED = ("Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount")
_NEVER_WAIT = ("Ingress", "RoleBinding", "ClusterRoleBinding", "ServiceAccount", "CronJob")


class Offer(NamedTuple):
    ref: Ref  # with no namespace, it is in any
    cluster: str
    owner: str | None  # an Application's name, or None for the render that holds the group
    location: Location | None
    keys: frozenset[str] | None = None
    # `implied` is a destination's Namespace, and `chart` a pattern of kinds that one installs.
    basis: Literal["rendered", "declared", "implied", "chart"] = "rendered"
    instance: Location | None = None  # whose child it is


class Want(NamedTuple):
    ref: Ref
    cluster: str
    owner: str | None
    location: Location | None
    consumer: str | None = None  # the object, unless it was declared by hand
    path: str | None = None
    keys: frozenset[str] = frozenset()
    required: bool = True  # or it may well exist already
    waits: bool = True  # the sync cannot end without it


class Contents(NamedTuple):
    offers: list[Offer]
    wants: list[Want]
    has_instances: bool = False  # of an RGD that is rendered with them
    state: Literal["read", "unread", "refused"] = "read"


def cluster_of(app: Application | None, group: Group) -> str:
    named = ((app.cluster if app else None) or group.cluster or HOME).rstrip("/")
    return HOME if named == IN_CLUSTER else named


def declared_contents(app: Application, group: Group, *, makes_namespace: bool) -> Contents:
    cluster, name = cluster_of(app, group), app.name

    def ref(each: Declared) -> Ref:
        return Ref(
            each.kind, (each.namespace or app.namespace) if each.namespaced else None, each.name
        )

    own = Ref("Application", group.argocd_namespace, name)
    offers = [Offer(own, HOME, name, app.location, None, "declared")]
    if app.namespace is not None:
        home = Offer(Ref("Namespace", None, app.namespace), cluster, name, app.location)
        offers.append(home._replace(basis="declared" if makes_namespace else "implied"))
    where = app.line_of("provides")
    offers += [Offer(ref(x), cluster, name, where, x.keys, "declared") for x in app.provides]
    where, path = app.line_of("needs"), "Application.needs"
    wants = [
        Want(ref(x), cluster, name, where, None, path, x.keys or frozenset()) for x in app.needs
    ]
    return Contents(offers, wants)


def rendered_contents(
    assembly: Assembly, rendered: Rendered, owner: str | None, cluster: str
) -> Contents:
    made, needed = rendered.inventory.provides, rendered.inventory.needs
    offers = [Offer(x.ref, cluster, owner, x.location, x.keys, instance=x.instance) for x in made]
    wants = [
        Want(
            x.ref, cluster, owner, x.location, x.consumer, x.path, x.keys, not x.external
        )._replace(waits=x.ref.kind in _AWAITED and x.consumer.partition(" ")[0] not in _NEVER_WAIT)
        for x in needed
    ]
    first_in = {x.ref.namespace: x for x in reversed(made) if x.ref.namespace}
    wants += [
        Want(Ref("Namespace", None, name), cluster, owner, x.location, str(x.ref), required=False)
        for name, x in first_in.items()
        if name != "default" and not name.startswith("kube-")
    ]
    places = {identity(each.object): each.location for each in assembly.outputs}
    objects = [(obj, places.get(identity(obj))) for obj in rendered.objects]
    offers += _kinds_offered(objects, owner, cluster)
    wants += _kinds_wanted(objects, assembly, owner, cluster)
    served = {served_kind(obj) for obj in rendered.objects if is_rgd(obj)}
    return Contents(offers, wants, any(group_kind(obj) in served for obj in rendered.objects))


def _kind(group: str, kind: str) -> Ref:
    return Ref("Kind", None, f"{kind}.{group}")


def _kinds_offered(
    objects: Iterable[tuple[Object, Location | None]], owner: str | None, cluster: str
) -> Iterator[Offer]:
    for obj, where in objects:
        if is_rgd(obj):
            yield Offer(_kind(*served_kind(obj)), cluster, owner, where)
        elif is_crd(obj):
            yield Offer(_kind(*crd_kind(obj)), cluster, owner, where)
        else:
            for entry in provided_by(obj):
                yield Offer(Ref("Kind", None, entry), cluster, owner, where, None, "chart")


def _kinds_wanted(
    objects: Iterable[tuple[Object, Location | None]],
    assembly: Assembly,
    owner: str | None,
    cluster: str,
) -> Iterator[Want]:
    """A kind that is surely an RGD's must be published. Any other may be installed already."""
    seen: set[tuple[str, str]] = set()
    for obj, where in objects:
        for kind in kinds_used(obj) if is_rgd(obj) else [group_kind(obj)]:
            if "." in kind[0] and kind not in seen:
                seen.add(kind)
                is_kros = kind[0] == "kro.run" and kind[1] not in (keys.RGD_KIND, "Graph")
                is_instance = kind in assembly.by_kind or is_kros or keys.RGD_NAME in labels(obj)
                consumer = str(identity(obj))
                yield Want(_kind(*kind), cluster, owner, where, consumer, required=is_instance)
