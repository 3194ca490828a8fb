"""Small hand-written RGDs with what `check` says of each. The live tests put them to kro."""
# ruff: noqa: E501

from typing import NamedTuple

from tests.rgd_support import config_map, deployment, external, obj, rgd, service

TYPES = {"Port": {"name": "string | required=true", "number": "integer", "tags": "[]string"}}
SPEC = {
    "name": "string | default=a",
    "count": "integer | default=1",
    "on": "boolean | default=true",
    "names": '[]string | default=["a"]',
    "labels": 'map[string]string | default={"a":"b"}',
    "free": 'object | default={"on":true,"list":["a"]}',
    "port": 'Port | default={"name":"a"}',
    "extra": "string",
}


class Case(NamedTuple):
    rgd: dict
    said: str = ""  # `CODE at path`, or nothing
    verdict: str = "works"  # or `refused`, or `fails`: accepted, but an instance goes wrong
    versions: tuple = ("0.9.3", "0.9.4")


def graph(*resources, spec=None, types=None, **schema):
    return rgd(*resources, spec=SPEC | (spec or {}), types=TYPES | (types or {}), **schema)


def value(text, **more):
    return graph(config_map("cm", {"k": text}), **more)


def field(text, **more):
    return graph(config_map("cm"), spec={"x": text}, **more)


def cm(**options):
    return graph(config_map("cm", **options), config_map("other"))


def template(body, **more):
    return graph({"id": "it", "template": body}, **more)


def meta(**metadata):
    return template(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", **metadata}}
    )


def status(**fields):
    return graph(config_map("cm", {"k": "v"}), service(), secret({"k": "YQ=="}), status=fields)


def secret(data, id="s"):
    return {"id": id, "template": obj("Secret", id, data=data)}


def looped(resource, items="${schema.spec.names}", **options):
    resource["template"]["metadata"]["name"] = "a-${string(n)}"
    return resource | {"forEach": [{"n": items}], **options}


def selecting(selector, **options):
    return graph(external("x", selector=selector) | options)


def conditions(*entries):
    return status(conditions=[f"${{runtime.newCondition({{{each}}})}}" for each in entries])


def refused(definition, said, *versions):
    return Case(definition, said, "refused", *([versions] if versions else []))


def fails(definition, said, *versions):
    return Case(definition, said, "fails", *([versions] if versions else []))


def works(definition, said="", *versions):
    return Case(definition, said, "works", *([versions] if versions else []))


_ROLE = obj("ClusterRole", "${schema.metadata.uid}", api_version="rbac.authorization.k8s.io/v1")
_CONTAINER = '${[{"name": "app", "image": "nginx"}]}'
_IN = {"key": "a", "operator": "In", "values": ["${schema.spec.name}"]}
_COLUMN = {"name": "A", "type": "string", "jsonPath": ".spec.name"}
_X = "SIMPLESCHEMA_INVALID at schema.spec.x"
_POD = "app.spec.template.spec"
_UP = 'type: "Up", status: "True"'

# fmt: off
CASES = {
    "plain": works(graph(deployment(), service(), config_map("cm"))),
    "no resources": works(graph()),
    # The outer shape
    "misspelt readyWhen": refused(cm(readywhen=["${true}"]), "UNKNOWN_FIELD at cm.readywhen"),
    "readyWhen is no list": refused(cm(readyWhen="${true}"), "TYPE_MISMATCH at cm.readyWhen"),
    "null readyWhen": works(cm(readyWhen=None)),
    "group in the version": refused(graph(apiVersion="a.io/v1"), "INVALID_VALUE at schema.apiVersion"),
    "scope in lower case": refused(graph(scope="cluster"), "INVALID_VALUE at schema.scope"),
    "no template": refused(graph({"id": "a"}), "RGD_MALFORMED at a.template"),
    "short names": works(graph(shortNames=["dm"], categories=["all"]), "", "0.9.4"),
    "short names too soon": refused(graph(shortNames=["dm"]), "KRO_TOO_OLD at schema.shortNames", "0.9.3"),
    "column": works(graph(additionalPrinterColumns=[_COLUMN])),
    "column's path": refused(graph(additionalPrinterColumns=[_COLUMN | {"jsonPath": "spec"}]), "INVALID_VALUE at schema.additionalPrinterColumns[0].jsonPath"),
    "CRD's label key": refused(graph(metadata={"labels": {"a b": "c"}}), 'INVALID_NAME at schema.metadata.labels["a b"]'),
    # Ids
    "id with a dash": refused(graph(config_map("my-map")), "INVALID_ID at my-map.id"),
    "reserved id": refused(graph(config_map("item")), "RESERVED_ID at item.id"),
    "id that is reserved later": works(graph(config_map("graphengine")), "LATER_KRO_BREAKS at graphengine.id"),
    "id twice": refused(graph(config_map("a"), config_map("a", name="b")), "DUPLICATE_ID at a.id"),
    "long id": fails(graph(config_map("a" * 64, name="a")), f"ID_TOO_LONG at {'a' * 64}.id"),
    "longest id": works(graph(config_map("a" * 63, name="a"))),
    # SimpleSchema
    "type number": refused(field("number"), _X),
    "a list for a type": refused(field(["string"]), _X),
    "bare marker": refused(field("string | required"), _X),
    "default with a space": refused(field("string | default=a b"), _X),
    "quoted default": works(field('string | default="a b"')),
    "default under its minimum": refused(field("integer | default=0 minimum=1"), _X),
    "default at its minimum": works(field("integer | default=1 minimum=1")),
    "minimum on a string": works(field("string | default=a minimum=5")),
    "default outside its enum": refused(field('string | enum="a,b" default=c'), _X),
    "default off its pattern": refused(field('string | pattern="^a+$" default=b'), _X),
    "default with a wrong item": refused(field("[]string | default=[1]"), _X),
    "default with an unknown field": refused(field('Port | default={"name":"a","b":1}'), _X),
    "default without a required field": refused(field("Port | default={}"), _X),
    "default that breaks its rule": refused(field('integer | default=1 validation="self > 1"'), _X),
    "null default": works(field("[]string | default=null")),
    "empty default on a list": works(field('[]string | default=""')),
    "empty default on a struct": works(field('Port | default=""')),
    "empty default on an integer": refused(field('integer | default=""'), _X),
    "look-ahead": refused(field('string | pattern="(?=a)"'), _X),
    "Unicode class": works(field(r'string | pattern="^\\p{Greek}+$" default=λ')),
    "set of structs": refused(field("[]Port | uniqueItems=true"), _X),
    "set of lists": works(field("[][]string | uniqueItems=true")),
    "keyed list": works(field("[]Port | listType=map listMapKey=name")),
    "optional key": refused(field("[]Port | listType=map listMapKey=number"), _X),
    "unknown key": refused(field("[]Port | listType=map listMapKey=nam"), _X),
    "no key": refused(field("[]Port | listType=map"), _X),
    "rule of the wrong type": refused(field('string | validation="self > 1"'), _X),
    "rule with kro's function": refused(field("""string | validation="json.marshal(self) != ''\""""), _X),
    "rule with the server's library": works(field("""[]string | default=["a"] maxItems=5 validation="sets.contains(self, ['a'])\"""")),
    "costly rule": refused(field("""[]string | validation="self.all(x, x.matches('^[a-z]+$'))\""""), _X),
    "bounded rule": works(field("""[]Word | default=["a"] maxItems=9 validation="self.all(x, x.matches('^[a-z]+$'))\"""", types={"Word": "string | maxLength=9"})),
    "immutable in a plain list": refused(field("[]Fixed", types={"Fixed": "integer | immutable=true"}), "SIMPLESCHEMA_INVALID at schema.types.Fixed"),
    "unused type with a bad default": works(field("string", types={"T": "integer | default=0 minimum=1"})),
    "types in a cycle": refused(field("A", types={"A": {"b": "[]A"}}), "SIMPLESCHEMA_INVALID at schema.types.A.b"),
    # Templates
    "misspelt kind": refused(template(obj("Configmap", "a")), "INVALID_KIND at it.kind"),
    "kind from an expression": refused(template(obj("${schema.kind}", "a")), "RGD_MALFORMED at it.kind"),
    "metadata from an expression": refused(template(obj("ConfigMap", "a", metadata="${schema.metadata}")), "RGD_MALFORMED at it.metadata"),
    "no name": fails(meta(name=None), "MISSING_FIELD at it.metadata.name"),
    "unknown field": refused(graph(deployment(container={"imag": "a"})), f"UNKNOWN_FIELD at {_POD}.containers[0].imag"),
    "number for a string": refused(value(8080), "TYPE_MISMATCH at cm.data.k"),
    "null literal": works(graph(deployment(replicas=None))),
    "whole float": works(graph(deployment(replicas=2.0))),
    "number for a quantity": works(graph(deployment(container={"resources": {"limits": {"cpu": 0.5}}}))),
    "namespace on a cluster's kind": refused(template(_ROLE | {"metadata": {"name": "a", "namespace": "b"}}), "INVALID_NAMESPACE at it.metadata.namespace"),
    "no namespace in cluster scope": refused(graph(config_map("cm"), scope="Cluster"), "INVALID_NAMESPACE at cm.metadata.namespace"),
    "cluster's kind in cluster scope": works(template(_ROLE, scope="Cluster")),
    "instance's namespace in cluster scope": refused(template(obj("ConfigMap", "a", "${schema.metadata.namespace}"), scope="Cluster"), "CEL_UNKNOWN_FIELD at it.metadata.namespace"),
    "kro's label": refused(meta(labels={"kro.run/a": "b"}), 'RESERVED_KEY at it.metadata.labels["kro.run/a"]'),
    "kro's annotation": refused(meta(annotations={"kro.run/a": "b"}), 'RESERVED_KEY at it.metadata.annotations["kro.run/a"]', "0.9.4"),
    "kro's annotation, before": works(meta(annotations={"kro.run/a": "b"}), 'LATER_KRO_BREAKS at it.metadata.annotations["kro.run/a"]', "0.9.3"),
    "deletion policy": refused(meta(annotations={"kro.run/deletion-policy": "Delete"}), 'RESERVED_KEY at it.metadata.annotations["kro.run/deletion-policy"]', "0.9.4"),
    "expression in a CRD": refused(template(obj("CustomResourceDefinition", "a", api_version="apiextensions.k8s.io/v1", spec={"group": "${schema.kind}"})), "EXPRESSION_IN_CRD at it.spec.group"),
    # Expressions
    "shell variable": refused(value("echo ${HOME}"), "CEL_UNKNOWN_NAME at cm.data.k"),
    "quoted shell variable": works(value('echo ${"${HOME}"} $HOME $(HOME)')),
    "unclosed": works(value("a ${b"), "LATER_KRO_BREAKS at cm.data.k"),
    "nested": refused(value("${a${b}}"), "CEL_SYNTAX at cm.data.k"),
    "int in text": refused(value("n-${schema.spec.count}"), "CEL_TYPE at cm.data.k"),
    "dyn in text": works(value("n-${dyn(schema.spec.name)}")),
    "optional in text": refused(value("n-${schema.spec.?extra}"), "CEL_TYPE at cm.data.k"),
    "text in an integer": refused(graph(deployment(replicas="${schema.spec.count}\n")), "TYPE_MISMATCH at app.spec.replicas"),
    "two numbers": works(status(a="${schema.spec.count}${schema.spec.count}"), "RGD_MAY_FAIL at schema.status.a"),
    "instance's status": refused(value("${schema.status.a}"), "CEL_UNKNOWN_FIELD at cm.data.k"),
    "absent library": refused(value("${string(math.abs(1))}"), "CEL_UNKNOWN_FUNCTION at cm.data.k"),
    "deepMerge": works(cm(data="${schema.spec.labels.deepMerge({})}"), "", "0.9.4"),
    "deepMerge too soon": refused(cm(data="${schema.spec.labels.deepMerge({})}"), "CEL_KRO_VERSION at cm.data", "0.9.3"),
    "omit with no gate": refused(value('${true ? "a" : omit()}'), "OMIT_NOT_ALLOWED at cm.data.k"),
    "runtime in a template": refused(value('${runtime.condition(schema, "Ready").status}'), "CEL_UNKNOWN_NAME at cm.data.k"),
    "reads itself": refused(value("${cm.metadata.name}"), "RGD_CYCLE at cm.data.k"),
    "cycle in a branch not taken": refused(graph(config_map("a", {"k": '${true ? "a" : b.kind}'}), config_map("b", {"k": "${a.kind}"})), "RGD_CYCLE at b.data.k"),
    "macro variable like an id": works(value('${["a"].map(cm, cm)[0]}')),
    "string for a Secret's data": refused(graph(secret({"k": "${schema.spec.name}"})), "CEL_TYPE at s.data.k"),
    "a whole Secret's data": works(graph(secret({"k": "YQ=="}), secret("${s.data}", "t"))),
    "bytes, before": works(graph(secret({"k": "YQ=="}), secret({"k": "${s.data.k}"}, "t")), "LATER_KRO_BREAKS at t.data.k", "0.9.3"),
    "bytes": fails(graph(secret({"k": "YQ=="}), secret({"k": "${s.data.k}"}, "t")), "RGD_WOULD_FAIL at t.data.k", "0.9.4"),
    "quantity": fails(graph(deployment(container={"resources": {"limits": {"cpu": '${quantity("1")}'}}})), f"RGD_WOULD_FAIL at {_POD}.containers[0].resources.limits.cpu"),
    "strings for a container": refused(graph(deployment(pod={"containers": _CONTAINER})), f"CEL_TYPE at {_POD}.containers"),
    "strings for a container in a loop": works(graph(looped(deployment(pod={"containers": _CONTAINER})))),
    "struct with an extra field": refused(graph(deployment(container={"env": ["${schema.spec.port}"]})), f"CEL_TYPE at {_POD}.containers[0].env[0]"),
    "struct with an extra field in a loop": works(graph(looped(deployment(container={"env": ["${schema.spec.port}"]})))),
    "string for a struct": fails(graph(deployment(pod={"affinity": "${schema.spec.name}"})), f"RGD_WOULD_FAIL at {_POD}.affinity"),
    "map for a list": fails(graph(deployment(container={"args": "${schema.spec.labels}"})), f"RGD_WOULD_FAIL at {_POD}.containers[0].args"),
    "expression in a key": works(status(**{"${a}": "${cm.kind}"}), 'KEY_NOT_EVALUATED at schema.status["${a}"]'),
    "bracket in a key": refused(status(**{"a[b": "${cm.kind}"}), 'RGD_WOULD_FAIL at schema.status["a[b"]'),
    "list from a map": works(value('${schema.spec.labels.map(k, k).join(",")}'), "UNSTABLE_ORDER at cm.data.k"),
    "sorted list from a map": works(value('${schema.spec.labels.map(k, k).sort().join(",")}')),
    "unguarded optional": works(value("${schema.spec.extra}"), "SPEC_FIELD_UNGUARDED at schema.spec.extra"),
    "guarded optional": works(value('${has(schema.spec.extra) ? schema.spec.extra : schema.spec.?extra.orValue("")}')),
    "optional under a condition": works(cm(data={"k": "${schema.spec.extra}"}, includeWhen=["${has(schema.spec.extra)}"])),
    "guard on an excluded resource": works(graph(config_map("a", includeWhen=["${schema.spec.on}"]), config_map("b", {"k": '${schema.spec.on ? a.kind : ""}'})), "EXCLUSION_SPREADS at b.data.k"),
    # readyWhen, includeWhen and forEach
    "condition without braces": refused(cm(includeWhen=["schema.spec.on"]), "RGD_MALFORMED at cm.includeWhen[0]"),
    "condition with a newline": refused(cm(includeWhen=["${schema.spec.on}\n"]), "RGD_MALFORMED at cm.includeWhen[0]"),
    "dyn condition": refused(cm(includeWhen=["${schema.spec.free.on}"]), "CEL_TYPE at cm.includeWhen[0]"),
    "optional condition": works(cm(includeWhen=["${schema.spec.?on}"])),
    "readyWhen reads schema": refused(cm(readyWhen=["${schema.spec.on}"]), "CEL_UNKNOWN_NAME at cm.readyWhen[0]"),
    "readyWhen reads another": refused(cm(readyWhen=['${other.kind != ""}']), "CEL_UNKNOWN_NAME at cm.readyWhen[0]"),
    "each": works(graph(looped(config_map("cm"), readyWhen=['${each.kind != ""}']))),
    "each without a loop": refused(cm(readyWhen=['${each.kind != ""}']), "CEL_UNKNOWN_NAME at cm.readyWhen[0]"),
    "own id in a loop": refused(graph(looped(config_map("cm"), readyWhen=["${size(cm) > 0}"])), "CEL_UNKNOWN_NAME at cm.readyWhen[0]"),
    "iterator in includeWhen": refused(graph(looped(config_map("cm"), includeWhen=['${n != ""}'])), "CEL_UNKNOWN_NAME at cm.includeWhen[0]"),
    "loop over a map": refused(graph(looped(config_map("cm"), "${schema.spec.labels}")), "CEL_TYPE at cm.forEach[0].n"),
    "loop over a dyn": refused(graph(looped(config_map("cm"), "${schema.spec.free.list}")), "CEL_TYPE at cm.forEach[0].n"),
    "loop over a mapped dyn": works(graph(looped(config_map("cm"), "${schema.spec.free.list.map(x, x)}"))),
    "iterator not in the name": refused(cm(forEach=[{"n": "${[1]}"}]), "COLLECTION_NAME at cm.metadata.name"),
    "iterator like an id": refused(cm(name="${other}", forEach=[{"other": '${["a"]}'}]), "DUPLICATE_ID at cm.forEach[0].other"),
    "dimension reads another": refused(cm(name="${a + b}", forEach=[{"a": '${["a"]}'}, {"b": "${[a]}"}]), "CEL_UNKNOWN_NAME at cm.forEach[1].b"),
    "eleven dimensions": refused(cm(name="".join(f"${{{x}}}" for x in "abcdefghijk"), forEach=[{x: '${["a"]}'} for x in "abcdefghijk"]), "RGD_MALFORMED at cm.forEach"),
    "a collection is a list": refused(graph(looped(config_map("cm")), status={"a": "${cm.kind}"}), "CEL_UNKNOWN_FIELD at schema.status.a"),
    # externalRef
    "name and selector": refused(graph(external("x", name="a", selector={})), "RGD_MALFORMED at x.externalRef.metadata"),
    "external loop": refused(graph(external("x", name="a") | {"forEach": [{"n": "${[1]}"}]}), "RGD_MALFORMED at x.forEach"),
    "number for an external name": refused(graph(external("x", name="${schema.spec.count}")), "CEL_TYPE at x.externalRef.metadata.name"),
    "selector": works(selecting({"matchLabels": {"a": "${schema.spec.name}"}, "matchExpressions": [_IN]})),
    "selector without matchLabels": refused(selecting({"app": "a"}), "UNKNOWN_FIELD at x.externalRef.metadata.selector.app"),
    "whole matchLabels": works(selecting({"matchLabels": "${schema.spec.labels}"}), "", "0.9.4"),
    "whole selector": works(selecting('${{"matchLabels": schema.spec.labels}}'), "", "0.9.4"),
    "whole matchLabels too soon": refused(selecting({"matchLabels": "${schema.spec.labels}"}), "KRO_TOO_OLD at x.externalRef.metadata.selector.matchLabels", "0.9.3"),
    "number in matchLabels": refused(selecting({"matchLabels": {"a": "${1}"}}), "CEL_TYPE at x.externalRef.metadata.selector.matchLabels.a", "0.9.4"),
    "unknown operator": refused(selecting({"matchExpressions": [{"key": "a", "operator": "in", "values": ["a"]}]}), "INVALID_VALUE at x.externalRef.metadata.selector.matchExpressions[0].operator", "0.9.4"),
    "unknown operator, before": fails(selecting({"matchExpressions": [{"key": "a", "operator": "in", "values": ["a"]}]}), "INVALID_VALUE at x.externalRef.metadata.selector.matchExpressions[0].operator", "0.9.3"),
    "readyWhen on a selector": works(selecting({"matchLabels": {"no": "such"}}, readyWhen=["${size(x) == 0}"]), "RGD_MAY_FAIL at x.readyWhen[0]"),
    # Status
    "status": works(status(a={"b": ["${cm.data.k}"]}, c="http://${svc.spec.clusterIP}", d="${schema.spec.name}", e={})),
    "constant": refused(status(a="ready"), "STATUS_CONSTANT at schema.status.a"),
    "constant expression": refused(status(a={"b": "${1}"}), "STATUS_CONSTANT at schema.status.a.b"),
    "state": works(status(state="${cm.data.k}"), "STATUS_OVERWRITTEN at schema.status.state"),
    "state as a number": fails(status(state="${size(cm.data)}"), "STATUS_OVERWRITTEN at schema.status.state"),
    "bytes in status": fails(status(a="${s.data.k}"), "RGD_WOULD_FAIL at schema.status.a"),
    "uint in status": works(status(a="${uint(size(cm.data))}"), "", "0.9.4"),
    "uint in status, before": fails(status(a="${uint(size(cm.data))}"), "RGD_WOULD_FAIL at schema.status.a", "0.9.3"),
    "keys that are numbers": fails(status(a="${{1: cm.data.k}}"), "RGD_WOULD_FAIL at schema.status.a"),
    "conditions": works(conditions(_UP, 'type: "Ready", status: runtime.condition(schema, "Ready").status')),
    "copied conditions": refused(status(conditions="${svc.status.conditions}"), "RGD_MALFORMED at schema.status.conditions"),
    "a list of copied conditions": refused(status(conditions=["${svc.status.conditions}"]), "CEL_TYPE at schema.status.conditions[0]"),
    "condition twice": refused(conditions(_UP, _UP), "DUPLICATE_CONDITION at schema.status.conditions[1]"),
    "condition's status": refused(conditions('type: "Up", status: "true"'), "CEL_ARGUMENT at schema.status.conditions[0]"),
    "condition reads an author's": refused(conditions(_UP, 'type: "B", status: runtime.condition(schema, "Up").status'), "CEL_ARGUMENT at schema.status.conditions[1]"),
}
_MAYBE = '${schema.spec.on ? "a" : omit()}'
# With the gate CELOmitFunction.
OMITTING = {
    "omit": works(value(_MAYBE)),
    "omit in text": works(value(f"a-{_MAYBE}"), "RGD_MAY_FAIL at cm.data.k"),
    "omit in a name": refused(meta(name=_MAYBE), "OMIT_NOT_ALLOWED at it.metadata.name"),
    "omit in a namespace": works(meta(namespace="${false ? schema.kind : omit()}")),
    "omit in status": refused(status(a=_MAYBE), "OMIT_NOT_ALLOWED at schema.status.a"),
    "omit in forEach": refused(graph(looped(config_map("cm"), "${[omit()]}")), "OMIT_NOT_ALLOWED at cm.forEach[0].n"),
    "omit in includeWhen": works(cm(includeWhen=["${schema.spec.on || omit()}"]), "RGD_MAY_FAIL at cm.includeWhen[0]"),
}
# fmt: on

INNER = status(size="${size(cm.data)}", maybe="${cm.data.?k}")
# By another RGD: the spec that it gives, its readyWhen, and what is said.
USES_OF_INNER = [
    ({"count": 1}, 'inner.status.size > 0 && inner.status.state == "ACTIVE"', ""),
    ({"cuont": 1}, "true", "UNKNOWN_FIELD at inner.spec.cuont"),
    ({"count": "${schema.kind}"}, "true", "CEL_TYPE at inner.spec.count"),
    ({}, "inner.status.sise > 0", "CEL_UNKNOWN_FIELD at inner.readyWhen[0]"),
    ({}, 'inner.status.size == "1"', "CEL_TYPE at inner.readyWhen[0]"),
    ({}, 'inner.status.maybe == "a"', "CEL_UNKNOWN_FIELD at inner.readyWhen[0]"),
    ({}, 'dyn(inner.status).maybe == "a"', ""),
]
