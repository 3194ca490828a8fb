"""Tables that the offline tests and the real kro must both satisfy."""

import textwrap


def flux_status(seen, verdict, said_at=None, type="Ready"):
    """A function of the generation. `seen` and `said_at` are how far each is ahead of it."""

    def status(generation):
        condition = {"type": type, "status": verdict, "reason": "Test", "message": ""}
        condition["lastTransitionTime"] = "2026-01-01T00:00:00Z"
        if said_at is not None:
            condition["observedGeneration"] = generation + said_at
        made = {} if seen is None else {"observedGeneration": generation + seen}
        return made | {"conditions": [condition] if verdict else []}

    return status


TRUE, FALSE, MISSING = flux_status(0, "True", 0), flux_status(0, "False", 0), lambda _: {}
STALE = flux_status(-1, "True", -1)
# In an order in which the phase changes at nearly every step.
POLICY = {
    "missing": (MISSING, "Installing"),
    "true": (TRUE, "Ready"),
    "stale": (STALE, "Installing"),
    "false": (FALSE, "Failed"),
    "stale and false": (flux_status(-1, "False", -1), "Installing"),
    "true, and the condition names no generation": (flux_status(0, "True"), "Ready"),
    "only the condition is stale": (flux_status(0, "True", -1), "Installing"),
    "false, and the condition names no generation": (flux_status(0, "False"), "Failed"),
    "only the status is stale": (flux_status(-1, "True", 0), "Installing"),
    "ahead": (flux_status(1, "True", 1), "Ready"),
    "the status names no generation": (flux_status(None, "True", 0), "Installing"),
    "unknown": (flux_status(0, "Unknown", 0), "Installing"),
    "another type": (flux_status(0, "False", 0, "Released"), "Installing"),
    "no conditions": (flux_status(0, None), "Installing"),
}


def summary_of(phase):
    return {"ready": phase == "Ready", "failed": phase == "Failed", "phase": phase}


def nested(depth, leaf):
    return {"k": nested(depth - 1, leaf)} if depth else leaf


def helm_merge(*layers):
    merged = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = helm_merge(merged[key], value) if both else value
    return merged


DEFAULTS = {
    "image": {"tag": "app", "pull": {"policy": "Always", "secrets": ["a"]}},
    "replicas": 2,
    "a.b/c-d": {"namespace": {"in": 1}},
    "script": "${HOME}",
    "dropped": None,
}
_MERGED = """
own = {
    "image": {"tag": spec.name, "pull": {"policy": "Always", "secrets": ["a"]}, "x": spec.host},
    "replicas": spec.count,
    "a.b/c-d": {"namespace": {"in": 1}},
    "script": "${HOME}",
    "dropped": cel.expr("null"),
}
release("alone", values={"dropped": cel.expr("null")}, spec={"install": spec.labels})
release("merged", values=[own, spec.values, spec.more, {"image": {"fixed": True}}])
"""
# The spec's `values` and `more`.
MERGES = {
    "nothing": ({}, {}),
    "deep": ({"image": {"pull": {"policy": "Never", "new": 1.5}}, "extra": {"a": [{}]}}, {}),
    "lists-are-replaced": ({"image": {"pull": {"secrets": []}}}, {}),
    "scalar-over-map": ({"image": {"pull": "off"}, "replicas": 0}, {}),
    "map-over-scalar": ({"replicas": {"min": 1}, "image": "x"}, {"script": {}}),
    "odd-keys": ({"a.b/c-d": {"namespace": {"if": False, "x__y": "${a}"}}, "in": {"": 1}}, {}),
    "null": ({"image": {"pull": None}, "gone": None}, {}),
    "two-free-forms": (nested(7, {"a": 1, "b": 1}), nested(7, {"b": 2, "c": 2})),
    "deeper-on-one-side": (nested(12, 1), {"k": {"other": 1}}),
}


def charted(body, *, status="", after="", group="example.com", kind="App"):
    """A file with one composition, in which `release(id)` is short for a whole HelmRelease."""
    return f"""\
from typing import Any, Literal
from krender import *

class Spec(Model):
    name: str = "app"
    on: bool = False
    count: int = 2
    host: str | None = None
    url: str = "https://charts.example.com"
    names: list[str] = Field(default_factory=list)
    labels: dict[str, str] = Field(default_factory=dict)
    values: dict[str, Any] = Field(default_factory=dict)
    more: dict[str, Any] | None = None

class Status(Model):
    ready: bool
    failed: bool
    phase: Literal["Ready", "Installing", "Failed"]

@composition(api_version="{group}/v1", kind="{kind}")
def app(spec: Spec, meta: Metadata) -> {"Status" if status else "None"}:
    def release(id, **more):
        given = {{"name": f"{{meta.name}}-{{id}}", "repository": "charts", "chart": "c"}}
        return helm_release(id=id, **{{**given, "version": "1.0.0", **more}})
{textwrap.indent(textwrap.dedent(body).strip(), "    ")}
    {status and f"summary = helm_release_condition_summary({status})"}
    {status and "return Status(ready=summary.ready, failed=summary.failed, phase=summary.phase)"}

{textwrap.dedent(after) or 'instance(app, "one", namespace="home", spec={})'}
"""


def merging(namespace, **names):
    """A file with an instance for each of `MERGES`."""
    specs = {name: {"values": a, "more": b or None} for name, (a, b) in MERGES.items()}
    lines = [f"instance(app, {name!r}, {namespace=}, {spec=})" for name, spec in specs.items()]
    return charted(_MERGED, after="\n".join(lines), **names)


def _key(name):
    return {"name": "keys", "key": name}


def _cpu(amount):
    limits = {"cpu": f"{amount}1m", "memory": "1.5Gi"}
    return {"requests": {"cpu": f"{amount}m"}, "limits": limits}


# By module: the least that a spec must give, and every field of its own at another value.
LEAST = {
    "cert_manager": {},
    "clickhouse": {},
    "clickstack": {"endpoint": "http://gateway:4318", "apiKeySecret": {"name": "keys"}},
    "cnpg": {},
    "external_dns": {"provider": "aws"},
    "inngest": {"inngest": {"eventKey": _key("event"), "signingKey": _key("signing")}},
    "nats": {},
    "rook": {},
    "valkey": {},
}
FULL = {
    "cert_manager": {
        "installCRDs": False,
        "replicaCount": 3,
        "global": {"logLevel": 5, "leaderElectionNamespace": "elections"},
        "controller": {"resources": _cpu(11), "extraArgs": ["--one"]},
        "webhook": {"resources": _cpu(12), "extraArgs": ["--two"], "replicaCount": 4},
        "cainjector": {"resources": _cpu(13), "extraArgs": ["--three"], "replicaCount": 5},
        "prometheus": {"enabled": True, "serviceMonitor": True},
    },
    "clickhouse": {
        "metrics": {"enabled": False},
        "crdHook": {"enabled": False},
        "resources": _cpu(11),
    },
    "clickstack": {
        "endpoint": "https://elsewhere:4318",
        "apiKeySecret": {"name": "hyperdx", "key": "ingest"},
        "verifyKubelet": True,
        "values": {"podLabels": {"both": "yes"}},
        "daemonsetValues": {"podLabels": {"node": "yes"}},
        "deploymentValues": {"podLabels": {"cluster": "yes"}},
    },
    "cnpg": {
        "installCRDs": False,
        "replicaCount": 3,
        "monitoring": {"enabled": True},
        "resources": _cpu(11),
    },
    "external_dns": {
        "provider": "cloudflare",
        "domainFilters": ["example.com"],
        "policy": "sync",
        "dryRun": True,
        "txtOwnerId": "blue",
        "interval": "7m",
        "logLevel": "debug",
    },
    "inngest": {
        "inngest": {
            "eventKey": _key("event2"),
            "signingKey": _key("signing2"),
            "host": "inngest.internal",
            "sdkUrl": ["http://shop/api"],
            "noUI": True,
            "pollInterval": 17,
            "queueWorkers": 19,
            "logLevel": "warn",
        },
        "postgresql": {
            "password": _key("pg"),
            "persistence": {"enabled": True, "size": "21Gi", "storageClass": "fast"},
            "resources": _cpu(12),
        },
        "redis": {"uri": _key("redis")},
        "ingress": {
            "host": "inngest.example.com",
            "className": "traefik",
            "tlsSecret": "tls",
            "annotations": {"a": "b"},
        },
        "keda": {"enabled": True, "minReplicas": 2, "maxReplicas": 23},
        "replicaCount": 3,
        "resources": _cpu(11),
    },
    "nats": {
        "replicas": 5,
        "storageSize": "21Gi",
        "storageClassName": "fast",
        "pvcRetentionPolicy": "delete",
        "controller": {"values": {"jetstream": {"klogLevel": 7}}},
    },
    "rook": {"logLevel": "DEBUG", "resources": _cpu(11), "obcProvisionerNamePrefix": "blue"},
    "valkey": {"resources": _cpu(11)},
}


def integrations_source(specs, namespace="home"):
    """A file with an instance `one` of each integration."""
    lines = ["from krender import instance, integrations, publish"]
    for module, spec in specs.items():
        name = f"integrations.{module}.bootstrap"
        lines += [f"publish({name})", f'instance({name}, "one", {namespace=}, {spec=})']
    return "\n".join(lines) + "\n"
