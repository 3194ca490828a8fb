import pytest

from krender.expr import types
from krender.expr.types import ListOf, MapOf, Struct, hidden_from_cel
from krender.schemas import builtin
from krender.schemas.catalog import Catalog, object_meta
from krender.schemas.counters import omitted_at_zero
from krender.schemas.openapi import to_type

STRING = {"type": "string"}
ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


def crd(kind, schema=None, *, scope="Namespaced"):
    versions = [
        {"name": "v1", "served": True, "schema": {"openAPIV3Schema": schema or {"type": "object"}}},
        {"name": "v1beta1", "served": False},
    ]
    spec = {"group": "example.com", "names": {"kind": kind}, "scope": scope, "versions": versions}
    return {"spec": spec}


def member(api_version, kind, path):
    """The struct that holds the path's last field, and that field. Lists are stepped through."""
    struct = Catalog().find(api_version, kind).type
    *parents, last = path.split(".")
    for name in parents:
        struct = struct.members[name].type
        struct = struct.item if isinstance(struct, ListOf) else struct
    return struct, last


def test_every_builtin_type_loads():
    pending = [Catalog().find(*name.split()).type for name in builtin.served()]
    seen = set()
    while pending:
        match pending.pop():
            case ListOf(inner) | MapOf(inner):
                pending.append(inner)
            case Struct() as struct if struct not in seen:
                seen.add(struct)
                pending.extend(each.type for each in struct.members.values())
    assert len(seen) > 400


def test_scope_and_metadata():
    assert Catalog().find("apps/v1", "Deployment").namespaced
    assert not Catalog().find("v1", "Namespace").namespaced
    assert Catalog().find("v1", "Pod").type.members["metadata"].type == object_meta()
    assert Catalog().find("example.com/v1", "Widget") is None


@pytest.mark.parametrize(
    ("kind", "path", "expected"),
    [
        ("Secret", "data", MapOf(types.BYTES)),
        ("Secret", "stringData", MapOf(types.STRING)),
        ("Pod", "metadata.creationTimestamp", types.TIMESTAMP),
        ("Pod", "spec.containers.args", ListOf(types.STRING)),
        ("Service", "spec.ports.port", types.INT),
    ],
)
def test_builtin_types(kind, path, expected):
    struct, name = member("v1", kind, path)
    assert struct.members[name].type == expected


def test_dyn_types_keep_what_the_server_takes():
    ports, _ = member("v1", "Service", "spec.ports.port")
    resources, _ = member("v1", "Pod", "spec.containers.resources.limits")
    assert ports.members["targetPort"].type is types.INT_OR_STRING
    assert resources.members["limits"].type.value is types.QUANTITY


def test_required_defaulted_and_choices():
    port = member("v1", "Service", "spec.ports.port")[0].members
    assert (port["port"].required, port["port"].defaulted) == (True, False)
    assert (port["protocol"].required, port["protocol"].defaulted) == (False, True)
    assert not port["name"].always_present
    assert set(port["protocol"].type.choices) == {"TCP", "UDP", "SCTP", ""}
    assert not object_meta().members["name"].always_present
    role, name = member("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef.apiGroup")
    assert not role.members[name].required


@pytest.mark.parametrize(
    ("schema", "expected", "hidden"),
    [
        ({"type": "number"}, types.DOUBLE, False),
        ({**STRING, "format": "byte"}, types.BYTES, False),
        ({**STRING, "format": "date"}, types.TIMESTAMP, False),
        ({**STRING, "format": "duration"}, types.DURATION, False),
        ({**STRING, "format": "uri"}, types.STRING, False),
        ({"x-kubernetes-int-or-string": True}, types.DYN, False),
        (ANYTHING, types.DYN, True),
        ({"type": "array", "items": ANYTHING}, ListOf(types.DYN), True),
        ({"type": "object", "additionalProperties": ANYTHING}, MapOf(types.DYN), False),
        ({"type": "object", "additionalProperties": True}, MapOf(types.DYN), False),
        ({"type": "object", "additionalProperties": STRING}, MapOf(types.STRING), False),
    ],
)
def test_crd_types(schema, expected, hidden):
    assert to_type(schema, "x") == expected
    assert hidden_from_cel(to_type(schema, "x")) == hidden


def test_custom_kind():
    properties = {
        "size": {"type": "integer", "default": 0},
        "tier": {**STRING, "enum": ["a", "b", None]},
        "values": {"type": "object", **ANYTHING},
        "template": {"type": "object", "x-kubernetes-embedded-resource": True},
    }
    spec = {"type": "object", "required": ["size", "tier"], "properties": properties}
    root = {"type": "object", "properties": {"spec": spec, "metadata": {"type": "object"}}}
    catalog = Catalog([crd("Widget", root, scope="Cluster"), {"spec": "malformed"}])
    kind = catalog.find("example.com/v1", "Widget")
    members = kind.type.members["spec"].type.members
    assert not kind.namespaced
    assert kind.type.members["metadata"].type == object_meta()
    assert (members["size"].required, members["size"].defaulted) == (False, True)
    assert members["tier"].required and members["tier"].type.choices == ("a", "b")
    assert members["values"].type.open and not kind.type.open
    assert set(members["template"].type.members) == {"apiVersion", "kind", "metadata"}
    assert catalog.find("example.com/v1beta1", "Widget") is None


@pytest.mark.parametrize(
    ("api_version", "kind", "fix"),
    [
        ("apps/v1", "Deploymnet", "`Deployment`"),
        ("v1", "configmap", "`ConfigMap`"),
        ("v1", "Deployment", "apps/v1"),
        ("app/v1", "Deployment", "apps/v1"),
        ("extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
        ("batch/v1beta1", "CronJob", "batch/v1`"),
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler", "autoscaling/v2`"),
        ("rbac.authorization.k8s.io", "Role", "rbac.authorization.k8s.io/v1"),
        ("rbac.authorisation.k8s.io/v1", "Role", "rbac.authorization.k8s.io/v1"),
        ("policy/v1beta1", "PodSecurityPolicy", "no such kind"),
        ("example.com/v1", "TCPRoutes", "`TCPRoute`"),
        ("example.com/v1beta1", "TCPRoute", "example.com/v1`"),
    ],
)
def test_misspelling(api_version, kind, fix):
    assert fix in Catalog([crd("TCPRoute")]).misspelling(api_version, kind)


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("apps/v1", "Deployment"),
        ("autoscaling/v1", "HorizontalPodAutoscaler"),
        ("serving.knative.dev/v1", "Service"),
        ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler"),
        ("networking.x-k8s.io/v1", "Ingress"),
        ("example.com/v1", "TLSRoute"),
        ("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy"),  # behind a flag
        ("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy"),  # in a later Kubernetes
    ],
)
def test_a_kind_that_may_be_served_is_no_misspelling(api_version, kind):
    assert Catalog([crd("TCPRoute")]).misspelling(api_version, kind) is None


@pytest.mark.parametrize(
    ("api_version", "kind", "path", "zero"),
    [
        ("apps/v1", "Deployment", "status.readyReplicas", 0),
        ("apps/v1", "Deployment", "status.observedGeneration", 0),
        ("apps/v1", "DaemonSet", "status.numberAvailable", 0),
        ("batch/v1", "Job", "status.succeeded", 0),
        ("v1", "Service", "status.conditions.observedGeneration", 0),
        ("v1", "Pod", "status.containerStatuses.volumeMounts.readOnly", False),
        ("apps/v1", "DaemonSet", "status.numberReady", None),  # always written
        ("batch/v1", "Job", "status.ready", None),  # a pointer
        ("apps/v1", "Deployment", "spec.replicas", None),
        ("v1", "Pod", "status.podIP", None),
    ],
)
def test_omitted_at_zero(api_version, kind, path, zero):
    assert repr(omitted_at_zero(*member(api_version, kind, path))) == repr(zero)
