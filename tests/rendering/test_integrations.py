"""The ready compositions. The paths here are those that each pinned chart reads."""

import re
import subprocess
import sys

import pytest

from krender import integrations, testing
from krender.core.objects import dig
from tests.helm_cases import FALSE, FULL, LEAST, TRUE, integrations_source, summary_of
from tests.support import refusals, render_folder, render_text, write

# By release, what the specs of `FULL` must come to.
VALUES = {
    "cert_manager": {
        "crds.enabled": False,
        "replicaCount": 3,
        "global": {"logLevel": 5, "leaderElection": {"namespace": "elections"}},
        "resources.requests.cpu": "11m",
        "extraArgs": ["--one"],
        "webhook.resources.limits.cpu": "121m",
        "webhook.extraArgs": ["--two"],
        "webhook.replicaCount": 4,
        "cainjector.resources.requests.cpu": "13m",
        "cainjector.extraArgs": ["--three"],
        "cainjector.replicaCount": 5,
        "prometheus": {"enabled": True, "servicemonitor": {"enabled": True}},
    },
    "clickhouse": {
        "metrics.enabled": False,
        "crdHook.enabled": False,
        "operator.resources.requests.cpu": "11m",
    },
    "clickstack": {
        "mode": "daemonset",
        "config.exporters.otlphttp.endpoint": "https://elsewhere:4318",
        "config.exporters.otlphttp.headers.authorization": "${env:HYPERDX_API_KEY}",
        "config.receivers.kubeletstats.insecure_skip_verify": False,
        "extraEnvs": [
            {
                "name": "HYPERDX_API_KEY",
                "valueFrom": {"secretKeyRef": {"name": "hyperdx", "key": "ingest"}},
            }
        ],
        "podLabels": {"both": "yes", "node": "yes"},
    },
    "cnpg": {
        "crds.create": False,
        "replicaCount": 3,
        "monitoring.podMonitorEnabled": True,
        "resources.requests.cpu": "11m",
    },
    "external_dns": {
        "provider.name": "cloudflare",
        "domainFilters": ["example.com"],
        "policy": "sync",
        "extraArgs": {"dry-run": True},
        "txtOwnerId": "blue",
        "interval": "7m",
        "logLevel": "debug",
    },
    "inngest": {
        "namespace": {"create": False, "name": "inngest"},
        "inngest": {k: v for k, v in FULL["inngest"]["inngest"].items() if not k.endswith("Key")},
        "postgresql.enabled": True,
        "postgresql.persistence": {"enabled": True, "size": "21Gi", "storageClass": "fast"},
        "postgresql.resources.requests.cpu": "12m",
        "redis.enabled": False,
        "ingress.className": "traefik",
        "ingress.annotations": {"a": "b"},
        "ingress.tls": [{"secretName": "tls", "hosts": ["inngest.example.com"]}],
        "keda": FULL["inngest"]["keda"] | {"scaleTargetRef": {"name": ""}},
        "replicaCount": 3,
        "resources.requests.cpu": "11m",
    },
    "nats": {
        "fullnameOverride": "nats",
        "config.cluster": {"enabled": True, "replicas": 5},
        "config.jetstream.fileStore.pvc": {"size": "21Gi", "storageClassName": "fast"},
        "statefulSet.merge.spec.persistentVolumeClaimRetentionPolicy.whenDeleted": "Delete",
    },
    "rook": {
        "logLevel": "DEBUG",
        "resources.requests.cpu": "11m",
        "obcProvisionerNamePrefix": "blue",
    },
    "valkey": {"controllerManager.manager.resources.requests.cpu": "11m"},
}
_DNS = "http://external-dns.external-dns.svc:7979"
# Beside the summary, once ready.
STATUS = {
    "cert_manager": {
        "version": "1.19.3",
        **dict.fromkeys(("controllerReady", "webhookReady", "cainjectorReady"), True),
        "crds": {"installed": False, "version": "1.19.3"},
    },
    "clickhouse": {"version": "0.27.1"},
    "clickstack": {},
    "cnpg": {"version": "0.23.0"},
    "external_dns": {
        "version": "1.21.1",
        "dnsProvider": "cloudflare",
        "domainFilters": ["example.com"],
        "policy": "sync",
        "dryRun": True,
        "endpoints": {"metrics": f"{_DNS}/metrics", "healthz": f"{_DNS}/healthz"},
    },
    "inngest": {"version": "0.3.1"},
    "nats": {
        "serverVersion": "2.14.0",
        "controllerVersion": "0.34.0",
        "endpoint": "nats://nats.nats-system.svc:4222",
    },
    "rook": {"version": "v1.20.2"},
    "valkey": {"version": "v0.0.61-chart"},
}
RELEASES = {"nats": ["release", "controller"], "clickstack": ["daemonset", "deployment"]}


def reported(preview, id, status):
    return preview.observe(id, metadata={"generation": 3}, status=status(3))


@pytest.mark.parametrize("name", FULL)
def test_values_and_status(name):
    preview = testing.expand(getattr(integrations, name).bootstrap, FULL[name])
    first, *_ = ids = RELEASES.get(name, ["release"])
    values = preview[first]["spec"]["values"]
    assert {path: dig(values, *path.split(".")) for path in VALUES[name]} == VALUES[name]
    for id in ids:
        preview = reported(preview, id, TRUE)
    assert preview.status == summary_of("Ready") | STATUS[name]
    for id in ids:  # each one counts; the policy has tests of its own
        assert reported(preview, id, FALSE).status.items() >= summary_of("Failed").items()


def test_all_render_together_from_the_least_spec(tmp_path):
    files = {"app.py": integrations_source(LEAST), "krender.toml": 'external = ["Secret keys"]'}
    objects = render_folder(write(tmp_path, files), strict=True, mode="direct").objects
    releases = [each for each in objects if each["kind"] == "HelmRelease"]
    (inngest,) = (each for each in releases if each["metadata"]["name"] == "inngest")
    assert len(releases) == 11
    assert [(x["valuesKey"], x["targetPath"]) for x in inngest["spec"]["valuesFrom"]] == [
        ("event", "inngest.eventKey"),
        ("signing", "inngest.signingKey"),
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [(["--a"], ["--a", "--dry-run"]), ({"a": 1, "dry-run": False}, {"a": 1, "dry-run": True})],
)
def test_free_values_cannot_undo_a_dry_run(given, expected):
    spec = {"provider": "aws", "dryRun": True, "values": {"extraArgs": given}}
    release = testing.expand(integrations.external_dns.bootstrap, spec)["release"]
    assert release["spec"]["values"]["extraArgs"] == expected


def test_a_second_nats_leaves_the_controller_out(tmp_path):
    second = 'instance(integrations.nats.bootstrap, "two", namespace="home", spec={%s})'
    source = integrations_source({"nats": {}}) + second
    assert {x.code for x in refusals(tmp_path, source % '"name": "b"')} == {"DUPLICATE_OBJECT"}
    assert render_text(tmp_path, source % '"name": "b", "controller": {"enabled": False}')
    alone = testing.expand(integrations.nats.bootstrap, {"controller": {"enabled": False}})
    assert reported(alone, "release", TRUE).status["phase"] == "Ready"
    assert [each["metadata"]["name"] for each in alone.namespaces] == ["nats-system"]


def test_one_can_be_a_part_of_a_composition(tmp_path):
    source = """
        from krender import Model, composition, instance, integrations

        class Spec(Model):
            replicas: int

        @composition(api_version="example.com/v1", kind="Platform")
        def platform(spec: Spec) -> None:
            cnpg = integrations.cnpg
            values = {"monitoring": {"grafanaDashboard": {"create": True}}, "hostNetwork": True}
            cnpg.bootstrap(cnpg.Spec(replica_count=spec.replicas, values=values), id="pg")
            dns = integrations.external_dns
            dns.bootstrap(dns.Spec(provider="aws", dry_run=True), id="dns")

        instance(platform, "one", namespace="home", spec=Spec(replicas=4))
    """
    *_, values, dns = (
        dig(x, "spec", "values") for x in render_text(tmp_path, source, mode="direct")
    )
    assert dns["extraArgs"] == {"dry-run": True}
    assert (values["replicaCount"], values["hostNetwork"]) == (4, True)
    assert values["monitoring"] == {
        "podMonitorEnabled": False,
        "grafanaDashboard": {"create": True},
    }


@pytest.mark.parametrize(
    ("module", "spec", "settings", "code"),
    [
        ("runtime", {}, {}, "DIRECT_MODE_ONLY"),
        ("external_dns", {"provider": "aws"}, {"kro_version": "0.9.2"}, "STATUS_SPEC_ONLY"),
        ("rook", {"logLevel": "TRACE"}, {}, "MODEL_INVALID_VALUE"),
        ("rook", {"resources": {"limits": {"memory": "1GB"}}}, {}, "MODEL_INVALID_VALUE"),
        ("rook", {"resources": {"limits": {"cpus": "1"}}}, {}, "MODEL_UNKNOWN_FIELD"),
        ("rook", {"namespace": "Rook"}, {}, "INVALID_NAME"),
    ],
)
def test_a_problem_is_reported_at_the_users_line(tmp_path, module, spec, settings, code):
    found = refusals(tmp_path, integrations_source({module: spec}), **settings)[0]
    assert (found.code, str(found.location.file), found.location.line) == (
        code,
        str(tmp_path / "app.py"),
        3,
    )


def test_so_is_a_problem_with_one_of_its_objects(tmp_path):
    other = 'manifest(dict(apiVersion="v1", kind="Namespace", metadata=%r))'
    metadata = {"name": "rook-ceph", "labels": {"a": "b"}}
    source = integrations_source({"rook": {}}) + "from krender import manifest\n" + other % metadata
    (found,) = refusals(tmp_path, source)
    assert found.code == "NAMESPACE_CONFLICT"
    assert {"app.py:3", "app.py:5"} == set(re.findall(r"app.py:\d+", str(found)))


def test_the_runtime_is_the_kro_that_the_project_renders_for(tmp_path):
    settings = {
        "kro_version": "0.9.4",
        "feature_gates": ["InstanceConditionMetrics"],
        "strict": True,
    }
    objects = render_text(tmp_path, integrations_source({"runtime": {}}), mode="direct", **settings)
    assert [(each["kind"], each["metadata"]["name"]) for each in objects] == [
        ("Namespace", "flux-system"),
        ("Namespace", "kro-system"),
        ("ClusterRoleBinding", "cluster-reconciler"),
        ("HelmRepository", "kro-helm-repo"),
        ("HelmRelease", "kro"),
    ]
    gates = {"CELOmitFunction": True, "InstanceConditionMetrics": True}
    assert objects[-2]["spec"]["type"] == "oci"
    assert objects[-1]["spec"]["chart"]["spec"]["version"] == "0.9.4"
    assert objects[-1]["spec"]["values"] == {"config": {"featureGates": gates}}
    spec = {"version": "0.9.2", "featureGates": [], "flux": {"prepare": False}}
    *others, release = render_text(tmp_path, integrations_source({"runtime": spec}), mode="direct")
    assert [each["kind"] for each in others] == ["Namespace", "HelmRepository"]
    assert release["spec"]["chart"]["spec"]["version"] == "0.9.2"
    assert release["spec"]["values"] == {"config": {"featureGates": {}}}


def test_they_are_rewritten_with_no_render_under_way():
    code = (
        "from krender.integrations.nats import bootstrap\n"
        "from krender.testing import expand\n"
        "print('controller' in expand(bootstrap, {'controller': {'enabled': False}}))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
