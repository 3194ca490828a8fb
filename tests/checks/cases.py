"""Each mistake, with the legal objects that come nearest to it."""

from typing import NamedTuple

from tests.checks.objects import (
    ENCRYPTED,
    LABELS,
    RBAC,
    STORAGE,
    autoscaler,
    binding,
    budget,
    certificate,
    claim,
    config_map,
    container,
    cron_job,
    deployment,
    external_secret,
    ingress,
    job,
    monitor,
    obj,
    pod,
    policy,
    reading,
    release,
    repository,
    sealed_secret,
    secret,
    service,
    sops_secret,
    volume,
    with_volume,
)


class Case(NamedTuple):
    verdict: str  # the level and the code, and `api` if the API server refuses it too
    names: str  # what the message, the field and the fix must name between them, split at `|`
    mistakes: list  # each an object, or a list of them
    legal: list
    declared: str | None = None  # an `external` that makes the mistakes legal


def probe(port, kind="readinessProbe", action="httpGet", **more):
    return deployment(**{kind: {action: {"port": port}}}, **({"ports": HTTP} | more))


def ports(*pairs):
    return deployment(ports=[{"name": name, "containerPort": number} for name, number in pairs])


def mounts(*pairs):
    return [{"name": name, "mountPath": path} for name, path in pairs]


def resources(requests=None, limits=None):
    given = {"requests": requests, "limits": limits}
    return deployment(resources={key: value for key, value in given.items() if value})


def downward(path):
    return deployment(env=[{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": path}}}])


def stateful(**spec):
    return deployment(kind="StatefulSet", spec={"serviceName": "web", **spec})


def selecting(*expressions):
    keys = ("key", "operator", "values")
    selector = {"matchExpressions": [dict(zip(keys, each, strict=False)) for each in expressions]}
    return deployment(spec={"selector": selector})


HTTP = [{"name": "http", "containerPort": 8080}]
WEB, DATA = deployment(ports=HTTP), [{"name": "data", "emptyDir": {}}]
SIDECAR = container("side", ports=[{"name": "metrics", "containerPort": 9090}])
TO_METRICS = service({"port": 80, "targetPort": "metrics"}, selector=LABELS)
NAMED = service({"name": "http", "port": 80, "targetPort": 8080})
TLS = [{"secretName": "db"}]
A = {"name": "A", "value": "1"}
FROM_DB = {"valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}
ACCOUNT, ROLE = obj("v1", "ServiceAccount", "db"), obj(f"{RBAC}/v1", "Role", "db")
OTHER = {"matchLabels": {"app": "db"}}
TO_BUCKET = {"resource": {"kind": "Bucket", "name": "b"}}
ROOT = {"runAsNonRoot": True, "runAsUser": 0}

CASES = {
    "missing-secret": Case(
        "warning MISSING_REFERENCE",
        "Secret|db|assume_exists",
        [
            reading(),
            deployment(envFrom=[{"secretRef": {"name": "db"}}]),
            with_volume(secret={"secretName": "db"}),
            with_volume(projected={"sources": [{"secret": {"name": "db"}}]}),
            pod(imagePullSecrets=[{"name": "db"}]),
            [ingress(tls=TLS), service()],
            release(),
            repository(),
            [reading(), config_map()],
            [reading(), external_secret(target={"name": "other"})],
        ],
        [
            reading(optional=True),
            release(optional=True),
            [release(valuesKey="url"), repository(), secret()],
            *([reading(), each] for each in (secret(), sealed_secret(), external_secret())),
            *([reading(), sops_secret(name)] for name in ("db", ENCRYPTED)),
            [reading(), external_secret("other", target={"name": "db"})],
            [ingress(tls=TLS), service(), certificate()],
            [ingress(tls=TLS, notes={"cert-manager.io/cluster-issuer": "acme"}), service()],
            [reading(), secret(), secret(namespace="other")],
        ],
        "Secret shop/db",
    ),
    "secret-in-another-namespace": Case(
        "warning MISSING_REFERENCE concrete",
        "`other`|`shop`",
        [[reading(), secret(namespace="other")]],
        [[reading(), secret(namespace=None)]],
    ),
    "missing-config-map": Case(
        "warning MISSING_REFERENCE",
        "ConfigMap|db|Deployment",
        [
            reading("configMapKeyRef"),
            deployment(envFrom=[{"configMapRef": {"name": "db"}}]),
            with_volume(configMap={"name": "db"}),
            with_volume(projected={"sources": [{"configMap": {"name": "db"}}]}),
        ],
        [
            [with_volume(configMap={"name": "db"}), config_map()],
            with_volume(configMap={"name": "db", "optional": True}),
            reading("configMapKeyRef", "ca.crt", "kube-root-ca.crt"),
        ],
        "ConfigMap d*",
    ),
    "missing-account": Case(
        "warning MISSING_REFERENCE",
        "ServiceAccount|db",
        [pod(serviceAccountName="db"), binding(name="db"), binding(name="db", namespace="shop")],
        [
            pod(serviceAccountName="default"),
            [pod(serviceAccountName="db"), binding(name="db"), ACCOUNT],
            *(binding(kind=kind, name="db", apiGroup=RBAC) for kind in ("User", "Group")),
            *(binding(name="db", namespace="other", cluster=each) for each in (False, True)),
        ],
        "ServiceAccount db",
    ),
    "missing-role": Case(
        "warning MISSING_REFERENCE",
        "Role|db|roleRef",
        [binding(("Role", "db"))],
        [[binding(("Role", "db")), ROLE], binding(("ClusterRole", "system:auth-delegator"))],
        "Role db",
    ),
    "missing-cluster-role": Case(
        "warning MISSING_REFERENCE",
        "ClusterRole db",
        [[binding(("ClusterRole", "db")), ROLE]],
        [[binding(("ClusterRole", "db")), obj(f"{RBAC}/v1", "ClusterRole", "db", None)]],
        "ClusterRole db",
    ),
    "missing-claim": Case(
        "warning MISSING_REFERENCE",
        "volume `data`|PersistentVolumeClaim|db|assume_exists",
        [with_volume(persistentVolumeClaim={"claimName": "db"})],
        [
            [with_volume(persistentVolumeClaim={"claimName": "db"}), claim()],
            [
                with_volume(persistentVolumeClaim={"claimName": "db-web-0"}),
                deployment(
                    kind="StatefulSet",
                    spec={"volumeClaimTemplates": [{"metadata": {"name": "db"}, "spec": STORAGE}]},
                ),
            ],
        ],
        "PersistentVolumeClaim db",
    ),
    "missing-key": Case(
        "error MISSING_KEY",
        "`db`|`uri`|`url`",
        [
            *(
                [reading(key="uri"), x()]
                for x in (secret, sealed_secret, external_secret, sops_secret)
            ),
            [reading("configMapKeyRef", "uri"), config_map()],
            [release(valuesKey="uri"), secret()],
            [
                with_volume(configMap={"name": "db", "items": [{"key": "uri", "path": "p"}]}),
                config_map(),
            ],
        ],
        [
            [reading(), secret(data={"url": "eA=="})],
            [reading("configMapKeyRef"), config_map(binaryData={"url": "eA=="})],
            [reading(key="uri", optional=True), secret()],
            [reading(key="uri"), external_secret(dataFrom=[{"extract": {"key": "k"}}])],
            [reading(key="uri"), external_secret(target={"template": {"data": {"uri": "x"}}})],
            [reading(key="tls.key"), certificate()],
        ],
    ),
    "probe-port": Case(
        "error UNKNOWN_PORT",
        "`app`|Probe|`metrics`|`http`",
        [
            *(probe("metrics", f"{kind}Probe") for kind in ("readiness", "liveness", "startup")),
            probe("metrics", action="tcpSocket", pod={"initContainers": [SIDECAR]}),
        ],
        [probe("http"), probe(8080), probe(9999)],
    ),
    "target-port": Case(
        "error UNKNOWN_PORT",
        "Service|Deployment|`metrics`|`http`",
        [[TO_METRICS, WEB]],
        [
            [TO_METRICS, pod(containers=[container(), SIDECAR])],
            [TO_METRICS, pod(initContainers=[SIDECAR | {"restartPolicy": "Always"}])],
            [TO_METRICS, WEB, deployment("next", ports=SIDECAR["ports"])],
            [service({"port": 80, "targetPort": 1}, selector=LABELS), WEB],
            [service(selector=LABELS), WEB],
        ],
        "Pod app=web",
    ),
    "mount": Case(
        "error UNKNOWN_VOLUME api",
        "container `app`|`date`|`data`",
        [
            deployment(volumeMounts=mounts(("date", "/d")), pod={"volumes": DATA}),
            pod(
                containers=[container("main")],
                initContainers=[container(volumeMounts=mounts(("date", "/d")))],
                volumes=DATA,
            ),
        ],
        [
            pod(volumes=DATA),
            deployment(
                kind="StatefulSet",
                volumeMounts=mounts(("db", "/d")),
                spec={"volumeClaimTemplates": [{"metadata": {"name": "db"}, "spec": STORAGE}]},
            ),
        ],
    ),
    "variable-twice": Case(
        "error DUPLICATE_ENV api",
        "container `app`|`A`|env[0]|env[1]",
        [deployment(env=[A, A]), [deployment(env=[A, {"name": "A", **FROM_DB}]), secret()]],
        [
            pod(containers=[container(env=[A]), container("side", env=[A])]),
            [deployment(env=[{"name": name, **FROM_DB} for name in "AB"]), secret()],
            [
                deployment(env=[A], envFrom=[{"secretRef": {"name": "db"}}]),
                secret(stringData={"A": "x"}),
            ],
        ],
    ),
    "provided-twice": Case(
        "error DUPLICATE_OBJECT",
        "db",
        [
            *([each, each] for each in (secret(), config_map(), ACCOUNT, claim())),
            [obj("example.com/v1", "Thing", "db"), obj("example.com/v2", "Thing", "db")],
        ],
        [
            [
                secret(),
                config_map(),
                secret(namespace="other"),
                reading(),
                reading() | obj("apps/v1", "Deployment", "next"),
            ],
            [obj("example.com/v1", "Service"), service()],
            [obj("v1", "Namespace", "db", None)] * 2,
        ],
    ),
    "secret-made-twice": Case(
        "error DUPLICATE_OBJECT concrete",
        "Secret shop/db|provided twice",
        [
            [secret(), external_secret()],
            [sops_secret(), sealed_secret()],
            [certificate(), external_secret()],
        ],
        [
            [secret(), external_secret(target={"creationPolicy": "Merge"})],
            [secret(stringData={"tls.crt": ""}), certificate()],
        ],
    ),
    "storage-lacks": Case(
        "error MISSING_FIELD api",
        "PersistentVolume|lacks",
        [
            claim(accessModes=None),
            claim(resources=None),
            volume(capacity=None),
            volume(accessModes=None),
        ],
        [claim(), volume()],
    ),
    "access-mode": Case(
        "error INVALID_VALUE api",
        "accessModes|ReadWrite",
        [claim(accessModes=["ReadWrite"]), volume(accessModes=["RWO"])],
        [claim(accessModes=["ReadWriteOncePod"])],
    ),
    "name": Case(
        "error INVALID_NAME api",
        "name|use ",
        [
            *(config_map(name) for name in ("Db", "a_b", "a" * 254, "a..b")),
            *(service(name=name) for name in ("a.b", "1a", "a" * 64)),
            deployment("a.b", kind="StatefulSet"),
            cron_job("a" * 53, restartPolicy="Never"),
            job("a" * 64, restartPolicy="Never"),
            pod(containers=[container("a.b")]),
            pod(volumes=[{"name": "a_b", "emptyDir": {}}]),
        ],
        [
            *(config_map(name) for name in ("a.b", "1a", "a" * 253)),
            obj(f"{RBAC}/v1", "Role", "system:Db"),
            service(name="a" * 63),
            deployment("a.b"),
            cron_job("a" * 52, restartPolicy="Never"),
            job("a" * 63, restartPolicy="Never"),
        ],
    ),
    "namespace-name": Case(
        "error INVALID_NAME api concrete",
        "a.b",
        [obj("v1", "Namespace", "a.b", None)],
        [obj("v1", "Namespace", "1a", None)],
    ),
    "service-selects-nothing": Case(
        "warning SELECTS_NOTHING",
        "Service|app=db|assume_exists",
        [[service(selector={"app": "db"}), WEB]],
        [
            service(),
            service(selector=LABELS, type="ExternalName", externalName="example.com"),
            [service(selector=LABELS), deployment(labels=LABELS | {"tier": "a"})],
            [service(selector={"job-name": "web"}), job(restartPolicy="Never")],
            [service(selector=LABELS), cron_job(restartPolicy="Never")],
            [
                service(selector=LABELS),
                WEB | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"},
            ],
        ],
        "Pod shop/app=db",
    ),
    "pods-in-another-namespace": Case(
        "warning SELECTS_NOTHING concrete",
        "app=web|its namespace",
        [[service(selector=LABELS), deployment(namespace="other")]],
        [[service(selector=LABELS), deployment(namespace=None)]],
    ),
    "own-selector": Case(
        "error SELECTOR_MISMATCH api",
        "app=web|selects",
        [
            *(deployment(kind=x, spec={"selector": OTHER}) for x in ("Deployment", "DaemonSet")),
            selecting(("app", "NotIn", ["web"])),
            selecting(("tier", "Exists")),
        ],
        [
            deployment(labels=LABELS | {"tier": "a"}, spec={"selector": {"matchLabels": LABELS}}),
            selecting(("app", "In", ["db", "web"]), ("tier", "DoesNotExist")),
            job(restartPolicy="Never"),
        ],
    ),
    "ingress-service": Case(
        "warning MISSING_REFERENCE",
        "Ingress|Service|web",
        [ingress()],
        [
            ingress({"name": "use-annotation"}),
            ingress(rules=[], defaultBackend={"resource": {"kind": "Bucket", "name": "web"}}),
        ],
        "Service web",
    ),
    "ingress-port": Case(
        "error UNKNOWN_PORT",
        "Ingress|Service `web`",
        [[ingress({"number": 8080}), NAMED], [ingress({"name": "https"}), NAMED]],
        [
            [ingress(), NAMED],
            [ingress({"name": "http"}), NAMED],
            [ingress({"number": 1}), service(type="ExternalName", externalName="example.com")],
        ],
    ),
    "autoscaler-target": Case(
        "warning MISSING_REFERENCE",
        "HorizontalPodAutoscaler|StatefulSet|web",
        [[autoscaler("StatefulSet"), WEB]],
        [[autoscaler(), WEB], autoscaler("Rollout", "argoproj.io/v1alpha1")],
        "StatefulSet web",
    ),
    "autoscaler-bounds": Case(
        "error MIN_ABOVE_MAX api",
        "4|3",
        [[autoscaler(minReplicas=4), WEB]],
        [[autoscaler(minReplicas=3), WEB]],
    ),
    "autoscaled-replicas": Case(
        "warning REPLICAS_WITH_AUTOSCALER",
        "Deployment|HorizontalPodAutoscaler|spec.replicas",
        [[autoscaler(), deployment(spec={"replicas": 2})]],
        [[autoscaler(), WEB, deployment("next", spec={"replicas": 2})]],
    ),
    "subject-namespace": Case(
        "error MISSING_FIELD api",
        "ServiceAccount|namespace",
        [binding(cluster=True)],
        [binding(), binding(cluster=True, namespace="shop")],
    ),
    "request-above-limit": Case(
        "error REQUEST_ABOVE_LIMIT api",
        "container `app`|above its limit",
        [resources({"memory": "1Gi"}, {"memory": "1G"}), resources({"cpu": 2}, {"cpu": "1500m"})],
        [
            resources({"cpu": "1000m"}, {"cpu": 1}),
            resources({"memory": "1G"}, {"memory": "1Gi"}),
            resources({"cpu": "2"}, {"memory": "1Gi"}),
        ],
    ),
    "no-quantity": Case(
        "error INVALID_VALUE api",
        "1GB",
        [resources({"memory": "1GB"})],
        [resources({"memory": "1e9", "cpu": 0.5})],
    ),
    "fractional-limit": Case(
        "error FRACTIONAL_BYTES",
        "512m|512Mi",
        [resources(limits={"memory": "512m"})],
        [resources(limits={"memory": x, "cpu": "500m"}) for x in ("512M", "512Mi", "1.5Gi")],
    ),
    "fractional-request": Case(
        "warning FRACTIONAL_BYTES",
        "memory",
        [resources({"memory": "512m"}), resources(limits={"memory": "1.1Gi"})],
        [],
    ),
    "container-twice": Case(
        "error DUPLICATE_CONTAINER api",
        "`app`",
        [pod(containers=[container(), container()]), pod(initContainers=[container()])],
        [[WEB, deployment("next")]],
    ),
    "port-name-twice": Case(
        "error DUPLICATE_PORT api",
        "`http`",
        [ports(("http", 1), ("http", 2)), service(*({"name": "http", "port": n} for n in (1, 2)))],
        [
            pod(
                containers=[
                    container(ports=HTTP),
                    container("side", ports=[HTTP[0] | {"containerPort": 1}]),
                ]
            )
        ],
    ),
    "port-number-twice": Case(
        "error DUPLICATE_PORT api",
        "53/TCP",
        [ports(("a", 53), ("b", 53)), service(*({"name": name, "port": 53} for name in "ab"))],
        [deployment(ports=[{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}])],
    ),
    "unnamed-port": Case(
        "error MISSING_FIELD api",
        "several ports",
        [service({"name": "a", "port": 1}, {"port": 2})],
        [service({"port": 2})],
    ),
    "port-name": Case(
        "error INVALID_NAME api",
        "port",
        [
            *(ports((name, 1)) for name in ("a" * 16, "80", "a--b", "Http")),
            probe("8080"),
            service({"port": 80, "targetPort": "8080"}),
        ],
        [
            ports(("a" * 15, 1), ("2a", 2)),
            service({"name": "a" * 30, "port": 80, "targetPort": 80}),
        ],
    ),
    "grpc-port": Case(
        "error TYPE_MISMATCH api",
        "grpc.port",
        [probe("http", action="grpc")],
        [probe(80, action="grpc")],
    ),
    "volume-twice": Case("error DUPLICATE_VOLUME api", "`data`", [pod(volumes=DATA * 2)], []),
    "mount-path-twice": Case(
        "error DUPLICATE_MOUNT api",
        "`/d`",
        [deployment(volumeMounts=mounts(("data", "/d"), ("data", "/d")), pod={"volumes": DATA})],
        [deployment(volumeMounts=mounts(("data", "/d"), ("data", "/e")), pod={"volumes": DATA})],
    ),
    "restart-policy": Case(
        "error INVALID_RESTART_POLICY api",
        "restartPolicy|Always",
        [job(), job(restartPolicy="Always"), cron_job(), pod(restartPolicy="Never")],
        [
            job(restartPolicy="Never"),
            cron_job(restartPolicy="OnFailure"),
            pod(restartPolicy="Always"),
        ],
    ),
    "headless": Case(
        "warning NO_HEADLESS_SERVICE",
        "StatefulSet|`web`",
        [
            [stateful(), service(selector=LABELS)],
            [
                stateful(),
                service(clusterIP="None", selector={"app": "db"}),
                deployment(labels={"app": "db"}),
            ],
        ],
        [[stateful(), service(clusterIP="None", selector=LABELS)], deployment(kind="StatefulSet")],
    ),
    "headless-absent": Case(
        "warning NO_HEADLESS_SERVICE", "assume_exists", [stateful()], [], "Service web"
    ),
    "policy-selects-nothing": Case(
        "warning SELECTS_NOTHING",
        "app=db",
        [
            [policy(podSelector=OTHER), WEB],
            [policy(ingress=[{"from": [{"podSelector": OTHER}]}]), WEB],
            [budget(selector=OTHER, maxUnavailable=1), WEB],
        ],
        [
            policy(),
            policy(egress=[{"to": [{"podSelector": OTHER, "namespaceSelector": {}}]}]),
            [policy(podSelector={"matchLabels": LABELS}), WEB],
            budget(selector={}, maxUnavailable=1),
        ],
        "Pod app=*",
    ),
    "monitor-selects-nothing": Case(
        "warning SELECTS_NOTHING",
        "ServiceMonitor|such Service",
        [[monitor(), WEB, service(selector=LABELS)]],
        [
            [monitor(), service(labels=LABELS)],
            [monitor(namespaceSelector={"any": True}), service(labels=LABELS, namespace="other")],
            monitor(namespaceSelector={"matchNames": ["other"]}),
        ],
        "Service app=web",
    ),
    "budget-both": Case(
        "error BUDGET_SETS_BOTH api",
        "minAvailable|maxUnavailable",
        [[budget(minAvailable=1, maxUnavailable=1), WEB]],
        [[budget(maxUnavailable=1), WEB]],
    ),
    "budget-blocks": Case(
        "warning BUDGET_BLOCKS_EVICTION",
        "no eviction",
        [
            *([budget(maxUnavailable=x), WEB] for x in (0, "0%")),
            *(
                [budget(minAvailable=x), deployment(spec={"replicas": 2})]
                for x in (2, "51%", "100%")
            ),
            [budget(minAvailable=1), WEB],
            [budget(minAvailable=2), WEB, autoscaler(minReplicas=2)],
        ],
        [
            *([budget(minAvailable=x), deployment(spec={"replicas": 2})] for x in (1, "50%")),
            [budget(minAvailable=1), WEB, autoscaler(minReplicas=2)],
            [budget(minAvailable=1), WEB, deployment("next")],
            [budget(minAvailable=1), deployment(kind="DaemonSet")],
        ],
    ),
    "label-value": Case(
        "error INVALID_VALUE api",
        "label `a`",
        [
            *(config_map(metadata={"labels": {"a": x}}) for x in ("a" * 64, "a b", "-a")),
            deployment(labels=LABELS | {"a": "a/b"}, spec={"selector": {"matchLabels": LABELS}}),
        ],
        [
            config_map(metadata={"labels": {"a": "", "example.com/B_c": "A" * 63}}),
            config_map(metadata={"annotations": {"a": "a b" * 99}}),
        ],
    ),
    "label-key": Case(
        "error INVALID_NAME api",
        "key",
        [config_map(metadata={"labels": {key: "a"}}) for key in ("a b", "a/b/c", "A.com/b")],
        [],
    ),
    "variable-type": Case(
        "error TYPE_MISMATCH api",
        "env[0].value",
        [deployment(env=[{"name": "A", "value": value}]) for value in (8080, True)],
        [deployment(env=[{"name": "A", "value": "8080"}])],
    ),
    "field-path": Case(
        "error INVALID_VALUE api",
        "fieldPath|downward",
        [
            *map(downward, ("metadata.nam", "metadata.labels", "metadata.labels.x")),
            with_volume(
                downwardAPI={"items": [{"path": "p", "fieldRef": {"fieldPath": "status.podIP"}}]}
            ),
        ],
        [
            *map(downward, ("metadata.labels['x']", "status.podIPs", "spec.host")),
            with_volume(
                downwardAPI={"items": [{"path": "p", "fieldRef": {"fieldPath": "metadata.labels"}}]}
            ),
        ],
    ),
    "base64": Case(
        "error INVALID_VALUE api",
        "base64|stringData",
        [secret(data={"url": "not base64!"})],
        [secret(stringData={"url": "not base64!"})],
    ),
    "root": Case(
        "error RUNS_AS_ROOT",
        "container `app`|runAsNonRoot",
        [
            deployment(securityContext=ROOT),
            pod(securityContext=ROOT),
            deployment(
                securityContext={"runAsUser": 0}, pod={"securityContext": {"runAsNonRoot": True}}
            ),
        ],
        [
            deployment(securityContext={"runAsUser": 1}, pod={"securityContext": ROOT}),
            deployment(securityContext={"runAsNonRoot": False}, pod={"securityContext": ROOT}),
        ],
    ),
    "hook-port": Case(
        "error UNKNOWN_PORT",
        "preStop|`web`|`http`",
        [deployment(ports=HTTP, lifecycle={"preStop": {"httpGet": {"port": "web"}}})],
        [deployment(ports=HTTP, lifecycle={"preStop": {"httpGet": {"port": "http"}}})],
    ),
    "port-number": Case(
        "error INVALID_VALUE api",
        "65535",
        [ports(("a", 65536)), service({"port": -1})],
        [ports(("a", 65535))],
    ),
    "value-and-source": Case(
        "error INVALID_VALUE api",
        "`value`|`valueFrom`",
        [[deployment(env=[A | FROM_DB]), secret()]],
        [[deployment(env=[A | FROM_DB | {"value": ""}]), secret()]],
    ),
    "malformed-key": Case(
        "error INVALID_NAME api",
        "key",
        [
            config_map(data={"a/b": "x"}),
            secret(stringData={"..a": "x"}),
            obj("v1", "ConfigMap", metadata={"annotations": {"a b": "x"}}),
        ],
        [
            config_map(data={".a_B-c": "x"}),
            obj("v1", "ConfigMap", metadata={"annotations": {"Example.com/A": "x"}}),
        ],
    ),
    "required-field": Case(
        "error MISSING_FIELD api",
        "give",
        [
            obj("apps/v1", "Deployment", spec={"template": WEB["spec"]["template"]}),
            obj(f"{RBAC}/v1", "RoleBinding"),
            deployment(ports=[{"name": "http"}]),
            deployment(env=[{"value": "x"}]),
            ingress(rules=[{"http": {"paths": [{"path": "/", "backend": TO_BUCKET}]}}]),
        ],
        [ingress(rules=[{"host": "a.example"}])],
    ),
    "miscased-value": Case("error INVALID_VALUE api", "`Never`", [job(restartPolicy="never")], []),
    "removed-version": Case(
        "error INVALID_KIND api",
        "apiVersion",
        [
            budget(maxUnavailable=1, selector={}) | {"apiVersion": "policy/v1beta1"},
            WEB | {"apiVersion": "extensions/v1beta1"},
        ],
        [obj("v1", "Endpoints")],
    ),
}


def listed(objects):
    return objects if isinstance(objects, list) else [objects]


def rows(field):
    """By a test's id: the case and the objects."""
    return {
        f"{name}-{n}": (case, listed(objects))
        for name, case in CASES.items()
        for n, objects in enumerate(getattr(case, field))
    }


MISTAKES, LEGAL = rows("mistakes"), rows("legal")
