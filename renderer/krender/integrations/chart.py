"""What the integrations share: the common fields, the objects, and the status."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from krender import (
    Field,
    Model,
    helm_release,
    helm_release_condition_summary,
    helm_repository,
    simple,
)

Name = Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", max_length=53)]
Url = Annotated[str, Field(pattern=r"^(https?|oci)://")]
Replicas = Annotated[int, Field(ge=0)]
Size = Annotated[str, Field(pattern=r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE])?$")]
Cores = Annotated[str, Field(pattern=r"^([0-9]+m|[0-9]*\.?[0-9]+)$")]
Ownership = Literal["owned", "external"]


class ChartSpec(Model):
    """A subclass gives the first four their defaults."""

    name: Name
    namespace: str
    version: str
    repository_url: Url
    namespace_ownership: Ownership = "owned"
    values: dict[str, Any] = Field(default_factory=dict)


class Amounts(Model):
    cpu: Cores | None = None
    memory: Size | None = None


class Resources(Model):
    requests: Amounts | None = None
    limits: Amounts | None = None


class Switch(Model):
    enabled: bool


class SecretKey(Model):
    """A key of a Secret in the release's namespace."""

    name: str
    key: str


class Summary(Model):
    ready: bool
    failed: bool
    phase: Literal["Ready", "Installing", "Failed"]


class ChartStatus(Summary):
    version: str


def source(spec: ChartSpec) -> Any:
    """The Namespace and the repository. Each instance has its own, so none is shared."""
    if spec.namespace_ownership == "owned":
        simple.Namespace(id="home", name=spec.namespace)
    return helm_repository(
        id="repository", name=spec.name, namespace=spec.namespace, url=spec.repository_url
    )


def install(
    spec: ChartSpec,
    chart: str,
    values: Mapping[str, Any],
    *,
    fixed: Mapping[str, Any] | None = None,
    provides_crds: Sequence[str] = (),
    **options: Any,
) -> Any:
    """The release. The spec's `values` are merged over these, and the `fixed` over both."""
    return helm_release(
        id="release",
        name=spec.name,
        namespace=spec.namespace,
        repository=source(spec),
        chart=chart,
        version=spec.version,
        values=[values, spec.values, fixed],
        provides_crds=provides_crds,
        **options,
    )


def summary(*releases: Any) -> dict[str, Any]:
    """The fields of `Summary`."""
    found = helm_release_condition_summary(*releases)
    return {"ready": found.ready, "failed": found.failed, "phase": found.phase}


def version_of(release: Any) -> str:
    version: str = release.spec.chart.spec.version
    return version


def status(release: Any) -> ChartStatus:
    return ChartStatus(**summary(release), version=version_of(release))
