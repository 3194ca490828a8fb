"""What an API server serves, and at which paths."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote

from krender.core.objects import Object, dig


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        parts = ["/apis" if self.group else "/api", self.api_version]
        if namespace and self.namespaced:
            parts += ["namespaces", _segment(namespace)]
        return "/".join([*parts, self.plural, *([] if name is None else [_segment(name)])])

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


NAMESPACES = Resource("", "v1", "Namespace", "namespaces", False)
CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", True)
PODS = Resource("", "v1", "Pod", "pods", True)
JOBS = Resource("batch", "v1", "Job", "jobs", True)
RGDS = Resource("kro.run", "v1alpha1", "ResourceGraphDefinition", "resourcegraphdefinitions", False)
CRDS = Resource(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", False
)
WELL_KNOWN = (NAMESPACES, CONFIG_MAPS, PODS, JOBS, RGDS, CRDS)


@dataclass(frozen=True)
class Discovery:
    """Each listable resource once, in its preferred version, and what could not be found out."""

    resources: tuple[Resource, ...]
    unknown: tuple[str, ...]  # API versions whose server does not answer

    def find(self, group: str, kind: str) -> Resource | None:
        return next((r for r in self.resources if (r.group, r.kind) == (group, kind)), None)


def parse_discovery(groups: list[Object]) -> Discovery:
    """From the items of aggregated discovery, which lists versions by preference."""
    found: dict[tuple[str, str], Resource] = {}
    unknown = []
    for entry in groups:
        group = dig(entry, "metadata", "name") or ""
        if not entry.get("versions"):
            unknown.append(group)
        for version in entry.get("versions") or ():
            if version.get("freshness") == "Stale":
                unknown.append(f"{group}/{version['version']}")
            for each in version.get("resources") or ():
                if "list" in (each.get("verbs") or ()):
                    plural, namespaced = each["resource"], each.get("scope") == "Namespaced"
                    kind = dig(each, "responseKind", "kind") or plural
                    resource = Resource(group, version["version"], kind, plural, namespaced)
                    found.setdefault((group, plural), resource)
    return Discovery(tuple(found.values()), tuple(unknown))


def crd_resource(crd: Object) -> Resource:
    """Where a CRD's objects are, without waiting for discovery to catch up."""
    spec = crd["spec"]
    version = max(spec["versions"], key=lambda v: (v["served"], v["storage"]))["name"]
    names, namespaced = spec["names"], spec["scope"] == "Namespaced"
    return Resource(spec["group"], version, names["kind"], names["plural"], namespaced)


def _segment(name: str) -> str:
    """An empty name would address the whole collection, and dots its parent."""
    escaped = quote(name, safe=":")
    return escaped if escaped.strip(".") else escaped.replace(".", "%2E") or "%20"
