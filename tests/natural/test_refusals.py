"""Each mistake, the line that is blamed, and a legal near miss."""

import pytest

from tests.support import composed, refusals, render_text

# code | the mistake, whose line ends in `#!` where it has several | the near miss
CASES = r"""
OPTIONAL_UNGUARDED | config("a", {"k": f"{spec.host}"}) | config("a", {"k": spec.host})
OPTIONAL_UNGUARDED | config("a", {"k": spec.host.upper()}) | config("a", {"k": (spec.host or "").upper()})
OPTIONAL_UNGUARDED | pod(replicas=spec.limit + 1) | pod(replicas=spec.limit and spec.limit + 1)
OPTIONAL_UNGUARDED | config("a", name=spec.host) | config("a", name=spec.host, include_when=spec.host is not None)
OPTIONAL_UNGUARDED | pod(port=spec.main.number) | pod(port=spec.main.number if spec.main else None)
OPTIONAL_UNGUARDED | pod(port=1 if spec.main else spec.main.number if spec.on else 2) | pod(port=1 if not spec.main else spec.main.number)
OPTIONAL_UNGUARDED | if spec.host is not None or spec.on:\n    pod(image=spec.host + "x") #! | if spec.host is not None and spec.on:\n    pod(image=spec.host + "x")
OPTIONAL_UNGUARDED | if spec.host:\n    pass\npod(image=spec.host.lower()) #! | if not spec.host:\n    return\npod(image=spec.host.lower())
OPTIONAL_UNGUARDED | pod(args=[p.note.lower() for p in spec.ports]) | pod(args=[p.note.lower() for p in spec.ports if p.note])
OPTIONAL_UNGUARDED | Port(name=spec.host) | Port(name="a", note=spec.host)
OPTIONAL_UNGUARDED | pod(image=cel.expr("schema.spec.host")) | pod(image=cel.expr('has(schema.spec.host) ? schema.spec.host : "x"'))
OPTIONAL_UNGUARDED | pod(image=cel.expr(spec.host)) | pod(image=cel.expr('schema.spec.?host.orValue("x")'))
OPTIONAL_UNGUARDED | a = config("a", name=spec.host, include_when=bool(spec.host))\npod(image=a.metadata.name) #! | a = config("a", name=spec.name, include_when=bool(spec.host))\npod(image=a.metadata.name)
CONDITIONAL_RESOURCE_UNGUARDED | a = config("a", include_when=spec.on)\nconfig("b", a.data) #! | a = config("a", include_when=spec.on)\nconfig("b", a.data, include_when=spec.on and spec.count > 1)
CONDITIONAL_RESOURCE_UNGUARDED | if spec.count > 2:\n    a = config("a")\nif spec.count > 2:\n    pass\nconfig("b", cel.expr("a.data")) #! | if spec.count > 2:\n    a = config("a")\nif spec.count > 5:\n    config("b", cel.expr("a.data"))
VARIABLE_NOT_ALWAYS_SET | if spec.on:\n    n = 1\npod(replicas=n) #! | if spec.on:\n    n = 1\nif spec.on:\n    pod(replicas=n)
KEY_NOT_ALWAYS_SET | pod(replicas={"s": 1}[spec.size]) | pod(replicas={"s": 1}[spec.size] if spec.size != "l" else 2)
KEY_NOT_ALWAYS_SET | d = {}\nif spec.on:\n    d["k"] = 1\npod(replicas=d["k"]) #! | d = {}\nif spec.on:\n    d["k"] = 1\npod(replicas=d.get("k"))
CANNOT_OMIT | simple.Secret(id="a", name="a", type=spec.host) | simple.Secret(id="a", name="a", type=spec.host or "Opaque")
UNKNOWN_FIELD | pod(image=spec.nmae) | pod(image=spec.name)
UNKNOWN_FIELD | config("a", {"k": str(pod().status.readyReplica)}) | config("a", {"k": str(pod().status.readyReplicas)})
UNKNOWN_FIELD | pod(resources={"limit": {}}) | pod(resources={"limits": {}})
UNKNOWN_FIELD | pod(ports=[{"containerPrt": p.number} for p in spec.ports]) | pod(ports=[{"containerPort": p.number} for p in spec.ports])
UNKNOWN_FIELD | pod(replicas=spec.limit, resources={"limit": {}}) | pod(replicas=spec.limit, resources={"limits": {}})
UNKNOWN_FIELD | pod(image=spec.labels.tier) | pod(image=spec.labels.get("tier", "x"))
UNKNOWN_FIELD | pod(image=meta.nam) | pod(image=meta.labels.get("a", meta.name))
UNKNOWN_ARGUMENT | simple.Deployment(id="a", name="a", imgae="i") | simple.Deployment(id="a", name="a", image="i")
K8S_INVALID_ARGUMENT | k8s.ConfigMap(id="a", metadata={"name": "a"}, ready=True) | k8s.ConfigMap(id="a", metadata={"name": "a"}, immutable=True)
TYPE_MISMATCH | config("a", {"k": spec.count}) | config("a", {"k": str(spec.count)})
TYPE_MISMATCH | config("a", {"k": 8080}) | config("a", {"k": "8080"})
TYPE_MISMATCH | pod(replicas=spec.count / 2) | pod(replicas=spec.count // 2)
TYPE_MISMATCH | pod(replicas="2" if spec.on else 1) | pod(replicas=2 if spec.on else 1)
TYPE_MISMATCH | pod(env={"A": spec.limit}) | pod(env={"A": spec.host})
TYPE_MISMATCH | pod(image="v" + spec.count) | pod(image="v" + str(spec.count))
TYPE_MISMATCH | pod(args=spec.name) | pod(args=spec.names)
TYPE_MISMATCH | pod(ports=spec.ports) | pod(resources={"limits": spec.labels})
TYPE_MISMATCH | pod(args={"a", "b"}) | pod(args=sorted({"a", "b"}))
TYPE_MISMATCH | pod(replicas=spec.values["n"] + 1) | pod(replicas=int(spec.values.get("n", 0)) + 1)
TYPE_MISMATCH | config("a", {"k": cel.hash.sha256(spec.name)}) | config("a", {"k": cel.base64.encode(cel.hash.sha256(spec.name))})
TYPE_MISMATCH | pod(replicas=cel.expr(spec.count, " > 0", type=int)) | pod(include_when=cel.expr(spec.count, " > 0", type=bool))
TYPE_MISMATCH | pod(include_when=lambda: spec.on) | pod(include_when=spec.on)
INVALID_VALUE | simple.Service(id="a", name="a", type="Nodeport") | simple.Service(id="a", name="a", type="NodePort")
INVALID_VALUE | simple.Service(id="a", name="a", type="NodePort" if spec.on else "Cluster") | simple.Service(id="a", name="a", type="NodePort" if spec.on else None)
INVALID_VALUE | simple.Secret(id="a", name="a", data={"k": "not base64"}) | simple.Secret(id="a", name="a", data={"k": "YQ=="})
NUMBER_OUT_OF_RANGE | pod(replicas=spec.count + 2**63) | pod(replicas=spec.count + 2**3)
MISSING_FIELD | resource("a", {"apiVersion": "v1", "kind": "ConfigMap"}) | resource("a", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}})
MISSING_FIELD | simple.Ingress(id="a", name="a", service="web") | simple.Ingress(id="a", name="a", service="web", port="http")
INVALID_KIND | resource("a", {"apiVersion": "v1", "kind": "Deployment", "metadata": {"name": "a"}}) | resource("a", {"apiVersion": "x.example.com/v1", "kind": "Deployment", "metadata": {"name": "a"}})
INVALID_KIND | resource("a", {"apiVersion": "v1", "kind": spec.name, "metadata": {"name": "a"}}) | resource("a", {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": spec.name}})
INVALID_NAMESPACE | k8s.ClusterRole(id="a", metadata={"name": "a", "namespace": "b"}) | k8s.Role(id="a", metadata={"name": "a", "namespace": spec.host})
RESERVED_KEY | config("a", labels={"kro.run/owned": "true"}) | config("a", labels={"example.com/owned": "true"})
RESERVED_KEY | simple.Namespace(id="a", name="a", annotations={"typekro.io/created-by-rgd": "app"}) | simple.Namespace(id="a", name="a", annotations={"typekro.io/note": "app"})
EXPRESSION_IN_CRD | k8s.CustomResourceDefinition(id="a", metadata={"name": "a"}, spec={"group": spec.name, "scope": "Cluster", "names": {"kind": "A", "plural": "as"}, "versions": []}) | k8s.CustomResourceDefinition(id="a", metadata={"name": spec.name}, spec={"group": "a.b", "scope": "Cluster", "names": {"kind": "A", "plural": "as"}, "versions": []})
INVALID_ID | config("my-config", name="a") | config("myConfig", name="a")
INVALID_ID | config(spec.name, name="a") | config("a", name=spec.name)
RESERVED_ID | config("namespace") | config("ns")
ID_TOO_LONG | config("a" * 64, name="a") | config("a" * 63)
DUPLICATE_ID | for n in "ab":\n    simple.ConfigMap(id="a", name=n) #! | for n in "ab":\n    config(n)
DEPENDENCY_CYCLE | simple.ConfigMap(id="a", name="a", data=cel.expr("b.data")) #!\nconfig("b", cel.expr("a.data")) | config("a", cel.expr("b.data"))\nconfig("b")
COLLECTION_NAME | for n in spec.names:\n    simple.ConfigMap(id="a", name="a", data={"k": n}) #! | for n in spec.names:\n    config("a", namespace=n)
UNKNOWN_COLLECTION | config("a")\ncollection("a") #! | for n in spec.names:\n    config("a", name=n)\ncollection("a")
INVALID_READY_WHEN | pod(ready_when=lambda self: self.status.readyReplicas >= spec.count) | pod(ready_when=lambda self: self.status.readyReplicas >= self.spec.replicas)
INVALID_READY_WHEN | pod(ready_when=spec.on) | pod(ready_when=None)
INVALID_DEPENDENCY | config("a")\npod(depends_on=["a"]) #! | pod(depends_on=[config("a")])
INVALID_EXTERNAL | external("a", api_version="v1", kind="Secret") | external("a", api_version="v1", kind="Secret", selector={"a": spec.name})
INVALID_EXTERNAL | for n in spec.names:\n    external("a", api_version="v1", kind="Secret", name=n) #! | for n in "ab":\n    external(n, api_version="v1", kind="Secret", name=n)
CONDITIONAL_EXTERNAL | a = external("a", api_version="v1", kind="ConfigMap", name="a", include_when=spec.on)\nsimple.ConfigMap(id="b", name="b", data=a.data if spec.on else None) #! | a = external("a", api_version="v1", kind="ConfigMap", name="a", include_when=spec.on)\nspec.on and config("b", a.data)
KRO_TOO_OLD | external("a", api_version="v1", kind="Secret", selector=spec.labels) | external("a", api_version="v1", kind="Secret", selector={"a": "b"})
KRO_TOO_OLD | pod(replicas=cel.expr("omit()")) | pod(replicas=None)
CEL_SYNTAX | pod(replicas=cel.expr("1 +")) | pod(replicas=cel.expr("1 + 1"))
CEL_TEMPLATE | pod(image=cel.template("%s:%s", spec.name)) | pod(image=cel.template("%s:%s%%", spec.name, spec.count))
UNTRANSLATABLE | while spec.count > 0: #!\n    pass | while False:\n    pass
UNTRANSLATABLE | for n in "ab":\n    if n == spec.name:\n        break #! | for n in "ab":\n    if n == "a":\n        break
UNTRANSLATABLE | for n in spec.names:\n    break #! | for n in spec.names:\n    continue
UNTRANSLATABLE | for n in spec.names:\n    if n:\n        return #! | for n in "ab":\n    if n == spec.name:\n        return
UNTRANSLATABLE | assert spec.count > 0 | assert spec.size in ("s", "l")
UNTRANSLATABLE | pod(image=json.dumps({"a": [spec.name]})) | pod(image=json.dumps({"a": [spec.on]}))
UNTRANSLATABLE | pod(replicas=hash(spec.name)) | pod(replicas=hash(1))
UNTRANSLATABLE | pod(image=os.path.join("a", spec.name)) | pod(image=os.path.join("a", spec.size))
UNTRANSLATABLE | pod(image=f"{spec.count:.2f}") | pod(image=f"{spec.count:02d}")
UNTRANSLATABLE | pod(image=f"{spec.names}") | pod(image=",".join(spec.names))
UNTRANSLATABLE | pod(image=repr(spec.name)) | pod(image=repr(spec.count))
UNTRANSLATABLE | pod(image=spec.name.swapcase()) | pod(image=spec.size.swapcase())
UNTRANSLATABLE | pod(args=spec.names[::2]) | pod(args=spec.names[::-1])
UNTRANSLATABLE | pod(args=sorted({spec.name, "a"})) | pod(args=sorted([spec.name, "a"]))
UNTRANSLATABLE | pod(replicas=2**spec.count) | pod(replicas=spec.count**2)
UNTRANSLATABLE | isinstance(spec.values["a"], str) | isinstance(spec.name, str)
UNTRANSLATABLE | functools.cache(lambda x: x)(spec.name) | functools.cache(lambda x: x)("a")
UNTRANSLATABLE | list(itertools.pairwise(n for n in spec.names)) | list(itertools.pairwise(n for n in "ab"))
UNTRANSLATABLE | def each():\n    if spec.on: #!\n        yield 1\nlist(each()) | def each():\n    yield 1 if spec.on else 2\nlist(each())
UNTRANSLATABLE | max(*spec.names) | max(*[spec.name, "a"])
UNTRANSLATABLE | try:\n    n = int(spec.name) #!\nexcept ValueError:\n    n = 0 | try:\n    n = int(spec.name)\nexcept KeyError:\n    n = 0
UNTRANSLATABLE | with contextlib.suppress(KeyError):\n    spec.labels["a"] #! | with contextlib.suppress(KeyError):\n    spec.labels.get("a")
UNTRANSLATABLE | with contextlib.nullcontext():\n    if spec.on:\n        return #! | if spec.on:\n    pass\nwith contextlib.nullcontext():\n    return
UNTRANSLATABLE | ports = itertools.count(80)\nif spec.on:\n    next(ports) #! | ports = itertools.count(80)\nfirst = next(ports)
UNTRANSLATABLE | items = [{"a": n} for n in spec.names]\nfor item in items:\n    item["b"] = "x" #! | items = [{"a": n} for n in spec.names]\nitems = [{**item, "b": "x"} for item in items]
UNTRANSLATABLE | match spec.names:\n    case [first, *rest]: #!\n        pass | match spec.names:\n    case [first]:\n        pass
OPTIONAL_UNGUARDED | try:\n    spec.host.lower() #!\nexcept Exception:\n    pass | try:\n    spec.name.lower()\nexcept Exception:\n    pass
CONDITIONAL_EXCEPTION | if spec.count < 0:\n    raise ValueError("no") #! | if spec.size not in ("s", "l"):\n    raise ValueError("no")
CONDITIONAL_EXCEPTION | try:\n    if spec.on: #!\n        raise KeyError\nexcept KeyError:\n    pass | if spec.on:\n    try:\n        raise KeyError\n    except KeyError:\n        pass
LOOP_STATE | seen = []\nfor n in spec.names:\n    if n not in seen: #!\n        seen.append(n) | seen = []\nfor n in spec.names:\n    if n not in spec.labels:\n        seen.append(n)
LOOP_STATE | i = 0\nfor n in spec.names:\n    config("a", name=f"a{i}") #!\n    i += 1 | for i, n in enumerate(spec.names):\n    config("a", name=f"a{i}")
LOOP_STATE | last = ""\nfor n in spec.names:\n    last = n\npod(image=last + "x") #! | last = ""\nfor n in spec.names:\n    last += n\npod(image=last + "x")
OUTSIDE_STATE_CHANGED | global total\nif spec.on:\n    total = 1 #! | global total\ntotal = 1
OUTSIDE_STATE_CHANGED | seen = set()\nif spec.on: #!\n    seen.add(1) | if spec.on:\n    seen = set()\n    seen.add(1)
OUTSIDE_STATE_CHANGED | if spec.on:\n    Port.extra = 1 #! | Port.extra = 1
READ_ONLY_VALUE | spec.names.append("a") | list(spec.names).append("a")
READ_ONLY_VALUE | args = spec.names\nargs += ["a"] #! | args = spec.names\nargs = args + ["a"]
READ_ONLY_VALUE | spec.labels["a"] = "b" | dict(spec.labels)["a"] = "b"
READ_ONLY_VALUE | pod().spec.replicas = 3 | pod(replicas=3)
INSIDE_COMPOSITION | manifest({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}) | resource("a", {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}})
HOISTED_NAMESPACE_REFERENCE | pod(image=simple.Namespace(id="ns", name="a").status.phase) | pod(image=simple.Namespace(id="ns", name="a").metadata.name)
HOISTED_NAMESPACE_REFERENCE | simple.Namespace(id="ns", name="a")\npod(image=cel.expr("ns.metadata.uid")) #! | simple.Namespace(id="ns", name="a")\npod(image=cel.expr("ns.metadata.name"))
UNRESOLVED_KRO_NAMESPACE_OWNERSHIP | simple.Namespace(id="ns", name=config("a").data["k"]) | simple.Namespace(id="ns", name=f"{meta.name}-{spec.name}")
INVALID_DELETION_POLICY | config("a", deletion_policy="Orphan") | config("a", deletion_policy="Delete")
ORPHANED_NOT_HONOURED | config("a", deletion_policy="Orphaned" if spec.on else "Delete") | config("a", deletion_policy="Delete" if spec.on else None)
"""


def _cases():
    for line in CASES.strip().splitlines():
        code, mistake, near_miss = (part.replace(r"\n", "\n") for part in line.split(" | "))
        yield pytest.param(code, mistake, near_miss, id=f"{code} {mistake[:50]}")


@pytest.mark.parametrize(("code", "mistake", "near_miss"), list(_cases()))
def test_the_mistake_is_refused_at_its_line_and_the_near_miss_is_not(
    tmp_path, code, mistake, near_miss
):
    source = composed(mistake)
    first = refusals(tmp_path, source)[0]
    assert first.code == code, str(first)
    blamed = next((line for line in mistake.splitlines() if line.endswith("#!")), mistake).strip()
    through_helper = "config(" in blamed or "pod(" in blamed
    line = source.splitlines()[first.location.line - 1].strip()
    assert line == blamed or (through_helper and line.startswith("return simple.")), str(first)
    assert first.fix
    assert render_text(tmp_path, composed(near_miss))
