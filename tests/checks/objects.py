"""Small legal objects, for the cases to break."""

import re

from krender.core.diagnostics import RenderError
from tests.support import composed, render_folder, write

LABELS = {"app": "web"}
RBAC = "rbac.authorization.k8s.io"


def diagnostics_of(folder, files, **settings):
    try:
        return list(render_folder(write(folder, files), **settings).warnings)
    except RenderError as error:
        return list(error.diagnostics)


def lean(body, **more):
    """`composed`, less the fields and helpers that go unused, which are most of a render's time."""
    text, own = composed(body, **more), f"{body} {more}"
    unused = [r"class Port\(Model\):\n(    .*\n)+"] * (".ports" not in own)
    unused += [r"class Status\(Model\):\n    pass\n"]
    head, mark, rest = re.sub("|".join(unused), "", text).partition('    name: str = "app"\n')
    fields, _, rest = rest.partition("\n\n")
    kept = [x for x in fields.split("\n") if re.search(rf"[.']{x.split()[0][:-1]}\b", own)]
    return head + mark + "\n".join([*kept, "", rest])


def obj(api_version, kind, name="web", namespace="shop", metadata=None, **body):
    head = {"name": name} | ({"namespace": namespace} if namespace else {}) | (metadata or {})
    return {"apiVersion": api_version, "kind": kind, "metadata": head, **body}


def container(name="app", **more):
    return {"name": name, "image": "i", **more}


def template(labels=LABELS, pod=None, **fields):
    spec = {"containers": [container(**fields)], **(pod or {})}
    return {"metadata": {"labels": labels}, "spec": spec}


def deployment(name="web", namespace="shop", kind="Deployment", spec=None, **fields):
    selector = {"matchLabels": fields.get("labels", LABELS)}
    spec = {"selector": selector, "template": template(**fields), **(spec or {})}
    return obj("apps/v1", kind, name, namespace, spec=spec)


def pod(**fields):
    return deployment(pod=fields)


def job(name="web", spec=None, **pod):
    return obj("batch/v1", "Job", name, spec={"template": template(pod=pod), **(spec or {})})


def cron_job(name="web", **pod):
    spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": template(pod=pod)}}}
    return obj("batch/v1", "CronJob", name, spec=spec)


def service(*ports, name="web", namespace="shop", labels=None, **spec):
    spec = {"ports": list(ports) or [{"port": 80}], **spec}
    return obj("v1", "Service", name, namespace, labels and {"labels": labels}, spec=spec)


def ingress(port=None, notes=None, **spec):
    backend = {"service": {"name": "web", "port": port or {"number": 80}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    spec = {"rules": [{"http": {"paths": paths}}], **spec}
    return obj(
        "networking.k8s.io/v1", "Ingress", metadata=notes and {"annotations": notes}, spec=spec
    )


def config_map(name="db", namespace="shop", **body):
    return obj("v1", "ConfigMap", name, namespace, **(body or {"data": {"url": "x"}}))


def secret(name="db", namespace="shop", **body):
    return obj("v1", "Secret", name, namespace, **(body or {"stringData": {"url": "x"}}))


def external_secret(name="db", **spec):
    spec = {"data": [{"secretKey": "url", "remoteRef": {"key": "k"}}], **spec}
    return obj("external-secrets.io/v1", "ExternalSecret", name, spec=spec)


def sealed_secret():
    return obj(
        "bitnami.com/v1alpha1", "SealedSecret", "db", spec={"encryptedData": {"url": SEALED}}
    )


def sops_secret(name="db"):
    spec = {"secretTemplates": [{"name": name, "stringData": {"url": ENCRYPTED}}]}
    return obj(
        "isindir.github.com/v1alpha3", "SopsSecret", "all", spec=spec, sops={"mac": ENCRYPTED}
    )


def release(**source):
    spec = {"interval": "1m", "valuesFrom": [{"kind": "Secret", "name": "db", **source}]}
    return obj("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec=spec)


def repository():
    spec = {"url": "https://example.com", "secretRef": {"name": "db"}}
    return obj("source.toolkit.fluxcd.io/v1", "HelmRepository", spec=spec)


def certificate():
    return obj("cert-manager.io/v1", "Certificate", "site", spec={"secretName": "db"})


ENCRYPTED = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]"
SEALED = "AQ" + "A" * 398
STORAGE = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def claim(name="db", **spec):
    given = {key: value for key, value in (STORAGE | spec).items() if value is not None}
    return obj("v1", "PersistentVolumeClaim", name, spec=given)


def volume(**spec):
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, **spec}
    given = {key: value for key, value in spec.items() if value is not None}
    return obj("v1", "PersistentVolume", "db", None, spec=given | {"hostPath": {"path": "/x"}})


def reading(field="secretKeyRef", key="url", name="db", **more):
    return deployment(env=[{"name": "A", "valueFrom": {field: {"name": name, "key": key, **more}}}])


def with_volume(**source):
    return pod(volumes=[{"name": "data", **source}])


def autoscaler(kind="Deployment", api_version="apps/v1", **spec):
    target = {"apiVersion": api_version, "kind": kind, "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 3, **spec}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", spec=spec)


def budget(**spec):
    return obj(
        "policy/v1", "PodDisruptionBudget", spec={"selector": {"matchLabels": LABELS}, **spec}
    )


def policy(**spec):
    return obj("networking.k8s.io/v1", "NetworkPolicy", spec={"podSelector": {}, **spec})


def monitor(**spec):
    spec = {"selector": {"matchLabels": LABELS}, **spec}
    return obj("monitoring.coreos.com/v1", "ServiceMonitor", spec=spec)


def binding(role=("ClusterRole", "view"), cluster=False, **subject):
    kind, namespace = ("ClusterRoleBinding", None) if cluster else ("RoleBinding", "shop")
    reference = {"apiGroup": RBAC, "kind": role[0], "name": role[1]}
    subjects = [{"kind": "ServiceAccount", "name": "default", **subject}]
    return obj(f"{RBAC}/v1", kind, "web", namespace, roleRef=reference, subjects=subjects)
