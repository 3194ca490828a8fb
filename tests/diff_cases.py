"""Changes with their verdicts. The live tests hold both tables against the real programs."""

import copy
import json

from krender.core import keys


def make_rgd(spec=None, resources=(), *, name="app", kind="App", group="example.com", **schema):
    return {
        "apiVersion": "kro.run/v1alpha1",
        "kind": "ResourceGraphDefinition",
        "metadata": {"name": name, "annotations": {keys.SYNC_OPTIONS: "Prune=false,Delete=false"}},
        "spec": {
            "schema": {"apiVersion": "v1", "group": group, "kind": kind, "spec": spec or {}}
            | schema,
            "resources": list(resources),
        },
    }


def make(api_version, kind, name="x", namespace=None, **body):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata} | copy.deepcopy(body)


def edited(obj, dotted, value):
    """A copy with one field set, or removed if the value is None."""
    result = holder = copy.deepcopy(obj)
    *steps, last = (int(step) if step.isdigit() else step for step in dotted.split("."))
    for step in steps:
        holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
    if value is None:
        del holder[last]
    else:
        holder[last] = value
    return result


def _field(old, new, **types):
    return tuple(
        {"spec": {"keep": "string"} | ({"f": side} if side else {}), "types": types}
        for side in (old, new)
    )


def _status(old, new):
    return tuple({"status": {"keep": "${cm.metadata.uid}"} | side} for side in (old, new))


def _in_type(container, old, new):
    return tuple({"spec": {"f": f"{container}T"}, "types": {"T": side}} for side in (old, new))


def _both(shared, sides):
    return tuple(side | {"spec": side["spec"] | shared} for side in sides)


_TEXT, _COUNT = "${cm.metadata.name}", "${size(cm.metadata.name)}"
_TYPES = {_TEXT: {"type": "string"}, _COUNT: {"type": "integer"}}
_PAIR = {"a": "string | required=true", "b": "string | required=true"}
_COLUMN = {"name": "Keep", "type": "string", "jsonPath": ".spec.keep"}
_ENUM_ADDED = _field("string", 'string | enum="a,b"')

# name: (verdict, (the old `schema`, the new one))
SCHEMA_CHANGES = {
    "field-removed": ("breaking", _field("string", None)),
    "field-renamed": ("breaking", _field({"a": "string"}, {"b": "string"})),
    "status-removed": ("breaking", _status({"f": _TEXT}, {})),
    "status-renamed": ("breaking", _status({"db": {"a": _TEXT}}, {"db": {"b": _TEXT}})),
    "type-changed": ("breaking", _field("integer", "float")),
    "item-type-changed": ("breaking", _field("[]string", "[]integer")),
    "status-type-changed": ("breaking", _status({"f": _TEXT}, {"f": _COUNT})),
    "required-added": ("breaking", _field(None, "string | required=true")),
    "made-required": ("breaking", _field("string", "string | required=true default=a")),
    "required-default-removed": (
        "breaking",
        _field("string | required=true default=a", "string | required=true"),
    ),
    "enum-value-removed": ("breaking", _field('string | enum="a,b"', 'string | enum="a"')),
    "pattern-added": ("breaking", _field("string", 'string | pattern="^a"')),
    "pattern-changed": ("breaking", _field('string | pattern="^a"', 'string | pattern="a"')),
    "ampersand-in-enum": ("breaking", _field('string | enum="a&b"', 'string | enum="a&b,c"')),
    "struct-to-map": ("breaking", _field({"a": "string"}, "map[string]string")),
    "item-field-removed": ("breaking", _in_type("[]", _PAIR, {"a": _PAIR["a"]})),
    "optional-added": ("compatible", _field(None, "string")),
    "status-added": ("compatible", _status({}, {"f": _TEXT})),
    "defaulted-required-added": ("compatible", _field(None, "string | required=true default=a")),
    "struct-with-required-added": ("compatible", _field(None, _PAIR)),
    "required-dropped": ("compatible", _field("string | required=true", "string")),
    "default-added": ("compatible", _field("integer", "integer | default=0")),
    "default-changed": ("compatible", _field("string | default=a", "string | default=b")),
    "default-removed": ("compatible", _field("boolean | default=false", "boolean")),
    "description-changed": ("compatible", _field("string", 'string | description="a b"')),
    "enum-value-added": ("compatible", _field('integer | enum="1"', 'integer | enum="1,2"')),
    "pattern-removed": ("compatible", _field('string | pattern="^a"', "string")),
    "enum-added": ("unseen", _ENUM_ADDED),
    "enum-removed": ("unseen", _field('string | enum="a,b"', "string")),
    "validation-added": ("unseen", _field("integer", 'integer | validation="self > 0"')),
    "immutable-added": ("unseen", _field("string", "string | immutable=true")),
    "immutable-removed": ("unseen", _field("string | immutable=true", "string")),
    "unique-items-added": ("unseen", _field("[]string", "[]string | uniqueItems=true")),
    "list-type-added": ("unseen", _field("[]string", "[]string | listType=atomic")),
    "list-key-changed": (
        "unseen",
        _field("[]T | listType=map listMapKey=a", "[]T | listType=map listMapKey=b", T=_PAIR),
    ),
    "map-value-type-changed": ("unseen", _field("map[string]string", "map[string]integer")),
    "map-value-field-removed": ("unseen", _in_type("map[string]", _PAIR, {"a": _PAIR["a"]})),
    "map-value-field-added": ("unseen", _in_type("map[string]", _PAIR, _PAIR | {"c": "string"})),
    "object-to-map": ("unseen", _field("object", "map[string]string")),
    "map-to-object": ("unseen", _field("map[string]string", "object")),
    "crd-label-added": ("unseen", ({}, {"metadata": {"labels": {"team": "a"}}})),
    "columns-changed": ("unseen", ({}, {"additionalPrinterColumns": [_COLUMN]})),
}
for _bound, _type in {"imum": "integer", "Length": "string", "Items": "[]string"}.items():
    for _end, _tight, _loose in (("min", 3, 1), ("max", 1, 3)):
        _with = {value: f"{_type} | {_end}{_bound}={value}" for value in (1, 2, 3)}
        _name = f"{_end}{_bound}".lower()
        SCHEMA_CHANGES |= {
            f"{_name}-added": ("breaking", _field(_type, _with[2])),
            f"{_name}-tightened": ("breaking", _field(_with[2], _with[_tight])),
            f"{_name}-loosened": ("compatible", _field(_with[2], _with[_loose])),
            f"{_name}-removed": ("compatible", _field(_with[2], _type)),
        }

# What an unseen change rides on: name: (whether it lands, (old, new))
CARRIED_CHANGES = {
    "with-a-description": (
        True,
        (_ENUM_ADDED[0], _both({"keep": "string | description=a"}, _ENUM_ADDED)[1]),
    ),
    "plain-default": (False, _both({"d": '[]string | default=["a","b"]'}, _ENUM_ADDED)),
    "spaced-default": (True, _both({"d": '[]string | default=["a", "b"]'}, _ENUM_ADDED)),
    "unsorted-default": (True, _both({"d": 'object | default={"b":1,"a":1}'}, _ENUM_ADDED)),
    "padded-default": (True, _both({"d": "float | default=0.50"}, _ENUM_ADDED)),
    "small-default": (False, _both({"d": "[]float | default=[0.00001,1e-7,2]"}, _ENUM_ADDED)),
    "escaped-default": (False, _both({"d": r"string | default=a\u0026b"}, _ENUM_ADDED)),
    "ampersand-default": (True, _both({"d": "string | default=a&b"}, _ENUM_ADDED)),
    "accented-default": (False, _both({"d": "string | default=é"}, _ENUM_ADDED)),
}


def verdict_on(name, kro_version):
    seen = name == "columns-changed" and kro_version >= (0, 9, 4)
    return "compatible" if seen else SCHEMA_CHANGES[name][0]


def rgd_with(schema, **names):
    """An RGD with that `schema`, and its status types recorded as a render does."""
    resources = [{"id": "cm", "template": make("v1", "ConfigMap", "${schema.metadata.name}")}]
    rgd = make_rgd(resources=resources, **names, **({"spec": {"keep": "string"}} | schema))
    status = schema.get("status", {}).items()
    types = {path: _TYPES[text] for path, text in status if text in list(_TYPES)}
    rgd["metadata"]["annotations"][keys.STATUS_TYPES] = json.dumps(types)
    return rgd


_LABELS = {"a": "1", "b": "1"}
_POD = {"containers": [{"name": "c", "image": "a:1", "ports": [{"containerPort": 80}]}]}
_WORKLOAD = {
    "selector": {"matchLabels": {"a": "1"}},
    "template": {"metadata": {"labels": _LABELS}, "spec": _POD},
}
CLAIM_SPEC = {
    "accessModes": ["ReadWriteOnce"],
    "storageClassName": "slow",
    "resources": {"requests": {"storage": "2Gi"}},
}
_JOB = {"template": {"spec": _POD | {"restartPolicy": "Never"}}}
_INDEXED = _JOB | {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
_PORTS = {"ports": [{"port": 80}]}
_VOLUME = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
_RBAC = "rbac.authorization.k8s.io"
_BINDING = {"roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "no-such-role"}}
_DEVICES = {"devices": {"requests": [{"name": "a", "exactly": {"deviceClassName": "a"}}]}}
_ZONE = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
_AFFINITY = {"required": {"nodeSelectorTerms": [_ZONE]}}
_SELECTOR = [
    ("spec.selector.matchLabels.b", "1", True),
    ("spec.template.metadata.labels.c", "1", False),
]
_SEALED = [("data.a", "Yg==", True), ("immutable", False, True), ("metadata.labels.a", "b", False)]

# (the object, [(field, new value, whether the API server refuses it)])
UPDATES = [
    (make("apps/v1", "Deployment", spec=_WORKLOAD), _SELECTOR),
    (make("apps/v1", "DaemonSet", spec=_WORKLOAD), _SELECTOR),
    (make("apps/v1", "ReplicaSet", spec=_WORKLOAD), _SELECTOR),
    (
        make(
            "apps/v1",
            "StatefulSet",
            spec=_WORKLOAD
            | {
                "serviceName": "a",
                "volumeClaimTemplates": [{"metadata": {"name": "d"}, "spec": CLAIM_SPEC}],
            },
        ),
        [
            *_SELECTOR,
            ("spec.serviceName", "b", True),
            ("spec.podManagementPolicy", "Parallel", True),
            ("spec.podManagementPolicy", "OrderedReady", False),
            ("spec.volumeClaimTemplates.0.spec.resources.requests.storage", "3Gi", True),
            ("spec.volumeClaimTemplates.0.spec.resources.requests.storage", "2048Mi", False),
            ("spec.volumeClaimTemplates.0.spec.volumeMode", "Filesystem", False),
            ("spec.revisionHistoryLimit", 3, False),
            ("spec.replicas", 3, False),
        ],
    ),
    (
        make("batch/v1", "Job", spec=_JOB),
        [
            ("spec.template.spec.containers.0.image", "a:2", True),
            ("spec.template.spec.containers.0.ports.0.protocol", "TCP", False),
            ("spec.template.spec.dnsPolicy", "ClusterFirst", False),
            ("spec.template.spec.terminationGracePeriodSeconds", 30, False),
            ("spec.completions", 2, True),
            ("spec.completions", 1, False),
            ("spec.completionMode", "NonIndexed", False),
            ("spec.managedBy", "example.com/a", True),
            ("spec.selector", {"matchLabels": {"a": "1"}}, True),
            (
                "spec.podFailurePolicy.rules",
                [{"action": "Ignore", "onExitCodes": {"operator": "In", "values": [1]}}],
                True,
            ),
            ("spec.backoffLimit", 1, False),
        ],
    ),
    (
        make("batch/v1", "Job", spec=_INDEXED),
        [
            ("spec", _INDEXED | {"completions": 3, "parallelism": 3}, False),
            ("spec.completions", 3, True),
            ("spec.completionMode", "NonIndexed", True),
            ("spec.backoffLimitPerIndex", 1, True),
            ("spec.successPolicy.rules", [{"succeededCount": 1}], True),
        ],
    ),
    (
        make("batch/v1", "CronJob", spec={"schedule": "0 0 * * *", "jobTemplate": {"spec": _JOB}}),
        [("spec.jobTemplate.spec.template.spec.containers.0.image", "a:2", False)],
    ),
    (
        make("v1", "Pod", spec=_POD),
        [
            ("spec.containers.0.image", "a:2", False),
            ("spec.containers.0.args", ["a"], True),
            ("spec.activeDeadlineSeconds", 9, False),
            ("spec.terminationGracePeriodSeconds", 9, True),
            ("spec.hostname", "a", True),
        ],
    ),
    (
        make("v1", "Service", spec=_PORTS),
        [("spec.clusterIP", "None", True), ("spec.type", "NodePort", False)],
    ),
    (
        make("v1", "Service", spec=_PORTS | {"clusterIP": "None"}),
        [
            ("spec.clusterIP", None, False),
            ("spec", {"type": "ExternalName", "externalName": "a.example"}, False),
        ],
    ),
    (
        make(
            "v1",
            "Service",
            spec=_PORTS | {"type": "LoadBalancer", "externalTrafficPolicy": "Local"},
        ),
        [("spec.loadBalancerClass", "a", True), ("spec.healthCheckNodePort", 30001, True)],
    ),
    (
        make("v1", "Service", spec=_PORTS | {"clusterIP": "None", "clusterIPs": ["None"]}),
        [("spec.clusterIPs", ["127.96.0.9"], True)],
    ),
    (
        make("v1", "Service", spec=_PORTS | {"ipFamilies": ["IPv4"]}),
        [("spec.ipFamilies", ["IPv6"], True)],
    ),
    (
        make("v1", "PersistentVolumeClaim", spec=CLAIM_SPEC),
        [
            ("spec.accessModes", ["ReadWriteMany"], True),
            ("spec.storageClassName", "fast", True),
            ("spec.storageClassName", None, True),
            ("spec.volumeMode", "Block", True),
            ("spec.volumeMode", "Filesystem", False),
            ("spec.selector.matchLabels.a", "1", True),
            ("spec.dataSource", {"kind": "PersistentVolumeClaim", "name": "a"}, True),
            ("spec.dataSourceRef", {"kind": "PersistentVolumeClaim", "name": "a"}, True),
            ("spec.resources.requests.storage", "1500M", True),
            ("spec.resources.requests.storage", "2048Mi", False),
            ("spec.resources.requests.storage", "1Ti", False),
            ("spec.volumeName", "a", False),
        ],
    ),
    (
        make("v1", "PersistentVolumeClaim", spec=CLAIM_SPEC | {"volumeName": "a"}),
        [("spec.volumeName", "b", True)],
    ),
    (
        make("v1", "PersistentVolume", spec=_VOLUME | {"hostPath": {"path": "/a"}}),
        [
            ("spec.hostPath.path", "/b", True),
            ("spec.volumeMode", "Block", True),
            ("spec.nodeAffinity", _AFFINITY, False),
            ("spec.capacity.storage", "2Gi", False),
        ],
    ),
    (
        make(
            "v1",
            "PersistentVolume",
            spec=_VOLUME | {"csi": {"driver": "a", "volumeHandle": "a"}, "nodeAffinity": _AFFINITY},
        ),
        [("spec.csi.volumeHandle", "b", True), ("spec.nodeAffinity", None, True)],
    ),
    (
        make("v1", "Secret", data={"a": "YQ=="}),
        [
            ("type", "example.com/a", True),
            ("type", "Opaque", False),
            ("data.a", "Yg==", False),
            ("immutable", True, False),
        ],
    ),
    (
        make("v1", "Secret", immutable=True, data={"a": "YQ=="}),
        [*_SEALED, ("stringData.b", "b", True)],
    ),
    (
        make("v1", "ConfigMap", immutable=True, data={"a": "YQ=="}),
        [*_SEALED, ("binaryData.b", "YQ==", True)],
    ),
    (
        make("v1", "ResourceQuota", spec={"hard": {"pods": "99"}}),
        [("spec.scopes", ["BestEffort"], True), ("spec.hard.pods", "98", False)],
    ),
    (
        make(f"{_RBAC}/v1", "RoleBinding", **_BINDING),
        [
            ("roleRef.name", "b", True),
            ("roleRef.kind", "Role", True),
            ("subjects", [{"kind": "ServiceAccount", "name": "a"}], False),
        ],
    ),
    (make(f"{_RBAC}/v1", "ClusterRoleBinding", **_BINDING), [("roleRef.name", "b", True)]),
    (
        make("storage.k8s.io/v1", "StorageClass", provisioner="a"),
        [
            ("provisioner", "b", True),
            ("parameters.a", "b", True),
            ("reclaimPolicy", "Retain", True),
            ("reclaimPolicy", "Delete", False),
            ("volumeBindingMode", "WaitForFirstConsumer", True),
            ("allowVolumeExpansion", True, False),
        ],
    ),
    (
        make("storage.k8s.io/v1", "CSIDriver", spec={}),
        [
            ("spec.attachRequired", False, True),
            ("spec.attachRequired", True, False),
            ("spec.volumeLifecycleModes", ["Ephemeral"], True),
            ("spec.volumeLifecycleModes", ["Persistent"], False),
            ("spec.podInfoOnMount", True, False),
        ],
    ),
    (
        make("storage.k8s.io/v1", "VolumeAttributesClass", driverName="a", parameters={"a": "a"}),
        [("driverName", "b", True), ("parameters.a", "b", True)],
    ),
    (
        make("scheduling.k8s.io/v1", "PriorityClass", value=1),
        [("value", 2, True), ("preemptionPolicy", "Never", True), ("description", "a", False)],
    ),
    (
        make("networking.k8s.io/v1", "IngressClass", spec={"controller": "example.com/a"}),
        [("spec.controller", "example.com/b", True)],
    ),
    (make("node.k8s.io/v1", "RuntimeClass", handler="a"), [("handler", "b", True)]),
    (
        make("discovery.k8s.io/v1", "EndpointSlice", addressType="IPv4", endpoints=[]),
        [("addressType", "IPv6", True)],
    ),
    (
        make("resource.k8s.io/v1", "ResourceClaim", spec=_DEVICES),
        [("spec.devices.requests.0.name", "b", True)],
    ),
    (
        make("resource.k8s.io/v1", "ResourceClaimTemplate", spec={"spec": _DEVICES}),
        [("spec.spec.devices.requests.0.name", "b", True)],
    ),
    (
        make(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "things.immutable.example.com",
            spec={
                "group": "immutable.example.com",
                "scope": "Namespaced",
                "names": {"kind": "Thing", "plural": "things"},
                "versions": [
                    {
                        "name": "v1",
                        "served": True,
                        "storage": True,
                        "schema": {"openAPIV3Schema": {"type": "object"}},
                    }
                ],
            },
        ),
        [
            ("spec.scope", "Cluster", True),
            ("spec.names.kind", "Other", True),
            ("spec.names.shortNames", ["immth"], False),
        ],
    ),
]
