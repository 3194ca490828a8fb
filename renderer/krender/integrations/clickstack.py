"""OpenTelemetry collectors that send a cluster's logs, metrics and events to ClickStack."""

from typing import Any

from krender import Field, Model, composition, helm_release
from krender.integrations import chart


class ApiKeySecret(Model):
    name: str
    key: str = "HYPERDX_API_KEY"


class Spec(chart.ChartSpec):
    name: chart.Name = "clickstack-telemetry"
    namespace: str = "clickstack-telemetry"
    version: str = "0.146.1"
    repository_url: chart.Url = "https://open-telemetry.github.io/opentelemetry-helm-charts"
    endpoint: str = Field(pattern=r"^https?://")
    api_key_secret: ApiKeySecret
    verify_kubelet: bool = False  # most kubelets sign their own certificates
    daemonset_values: dict[str, Any] = Field(default_factory=dict)
    deployment_values: dict[str, Any] = Field(default_factory=dict)


def _collector(spec: Spec, presets: list[str], receivers: dict[str, Any]) -> dict[str, Any]:
    key = {"name": spec.api_key_secret.name, "key": spec.api_key_secret.key}
    exporter = {"endpoint": spec.endpoint, "headers": {"authorization": "${env:HYPERDX_API_KEY}"}}
    pipelines = {signal: {"exporters": ["otlphttp"]} for signal in ("logs", "metrics", "traces")}
    return {
        "image": {"repository": "otel/opentelemetry-collector-contrib"},
        "presets": {each: {"enabled": True} for each in ["kubernetesAttributes", *presets]},
        "extraEnvs": [{"name": "HYPERDX_API_KEY", "valueFrom": {"secretKeyRef": key}}],
        "config": {
            "receivers": receivers,
            "exporters": {"otlphttp": exporter},
            "service": {"pipelines": pipelines},
        },
    }


@composition(
    api_version="kro.run/v1alpha1", kind="ClickStackK8sTelemetry", name="clickstack-k8s-telemetry"
)
def bootstrap(spec: Spec) -> chart.Summary:
    kubelet = {"kubeletstats": {"insecure_skip_verify": not spec.verify_kubelet}}
    of_nodes = _collector(spec, ["logsCollection", "hostMetrics", "kubeletMetrics"], kubelet)
    of_cluster = _collector(spec, ["kubernetesEvents", "clusterMetrics"], {})
    repository = chart.source(spec)
    releases = [
        helm_release(
            id=mode,
            name=f"{spec.name}-{mode}",
            namespace=spec.namespace,
            repository=repository,
            chart="opentelemetry-collector",
            version=spec.version,
            values=[values, spec.values, own, {"mode": mode}],
        )
        for mode, values, own in (
            ("daemonset", of_nodes, spec.daemonset_values),
            ("deployment", of_cluster, spec.deployment_values),
        )
    ]
    return chart.Summary(**chart.summary(*releases))
