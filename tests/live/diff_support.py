"""RGDs on the test cluster, and their CRDs."""

from krender.core.objects import served_kind
from krender.core.plural import plural
from tests.cluster import reference


def version_of(kro):
    return tuple(map(int, kro.version.split(".")))


def crd_of(rgd):
    group, kind = served_kind(rgd)
    name = f"{plural(kind)}.{group}"
    return reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", name)


def remove(kro, rgds):
    for rgd in rgds:
        kro.delete(rgd)
    for rgd in rgds:
        kro.wait_gone(rgd)
    for rgd in rgds:
        kro.delete(crd_of(rgd))
