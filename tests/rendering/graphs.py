"""Compositions that use each part of kro's graph. They run offline, and on the real kro."""

from tests.support import composed

PORTS = [{"name": "a", "hosts": ["x", "y"], "note": "n"}, {"name": "b", "number": 0}]
FULL = {"on": True, "host": "example.com", "limit": 3, "names": ["p", "q"], "ports": PORTS}
FULL |= {"labels": {"team": "blue"}, "main": PORTS[0], "values": {"deep": {"n": 1}, "flag": True}}

_INNER = """
class InnerSpec(Model):
    name: str
    users: list[str] = Field(default_factory=list)
    note: str | None = None

class InnerStatus(Model):
    first_name: str
    users: list[str]
    note: str | None = None

@composition(api_version="example.com/v1", kind="Inner")
def inner(spec: InnerSpec, meta: Metadata) -> InnerStatus:
    ns = simple.Namespace(id="ns", name=f"{meta.name}-{spec.name}")
    home = ns.metadata.name
    pvc = simple.ConfigMap(id="pvc", name=spec.name, namespace=home, data={"note": spec.note})
    for user in spec.users:
        simple.ServiceAccount(id="user", name=user, namespace=home)
    users = [each.metadata.name for each in collection("user")]
    return InnerStatus(first_name=pvc.metadata.name, users=users, note=spec.note)
"""


WIDGET = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, required: [size], properties: {size: {type: integer}}}
"""
GAUGE = WIDGET.replace("size: {type: integer}", "size: {type: number}, a-b: {type: string}")
READS_A_GAUGE = """
head = {"apiVersion": "example.org/v1", "kind": "Widget", "metadata": {"name": meta.name}}
resource("w", head | {"spec": {"size": 1, "a-b": "q"}},
         ready_when=lambda self: self.spec["a-b"] == "q" and self.spec.size * 2 > 0.5)
"""


def graph(body, **around):
    return {"body": body, **around}


GRAPHS = {
    "optionals": graph(
        """
        extra = {"runAsUser": spec.limit} if spec.on else None
        pod(
            name=meta.name, replicas=spec.limit, args=["a", spec.host, *spec.names],
            env={"HOST": spec.host, "LIMIT": None if spec.limit is None else str(spec.limit)},
            labels={**spec.labels, "size": spec.size},
            resources={"limits": {"cpu": spec.limit}} if spec.main else None,
        )
        k8s.Pod(id="bare", metadata={"name": meta.name, "labels": spec.labels or None}, spec={
            "containers": [{"name": "c", "image": "i", "ports": [
                {"containerPort": p.number, "name": p.note} for p in spec.ports if p.number
            ]}],
            "securityContext": extra,
        })
        config("data", {"k": spec.host} if spec.on else None, name=meta.name)
        """
    ),
    "outliving": graph(
        """
        first = config("first", {"k": spec.host}, f"{meta.name}-1", include_when=bool(spec.host))
        if spec.host:
            second = config("second", {"k": first.data["k"], "h": spec.host}, f"{meta.name}-2")
        reader = config(
            "reader", {"k": second.data["k"] if spec.host else "none"}, meta.name,
            depends_on=[first],
        )
        return Status(seen=reader.data["k"], maybe=first.data["k"] if spec.host else None)
        """,
        status="seen: str; maybe: str | None = None",
    ),
    "loops": graph(
        """
        for port in spec.ports:
            data = {"note": port.note, "n": str(port.number)}
            base = config("base", data, f"{meta.name}-{port.name}")
            for host in port.hosts:
                if host != "y":
                    data = {"n": base.data["n"], "first": spec.names[0]}
                    config("host", data, f"{base.metadata.name}-{host}")
        if spec.main is not None:
            [config("main", {"k": spec.main.name}, f"{meta.name}-m{n}") for n in range(spec.count)]
        names = [each.metadata.name for each in collection("host")]
        config("all", {"names": ",".join(names), "n": str(len(collection("main")))}, meta.name,
               depends_on=[collection("base")])
        counts = {each.metadata.name: len(each.data) for each in collection("base")}
        return Status(names=names, counts=counts)
        """,
        status="names: list[str]; counts: dict[str, int]",
    ),
    "text": graph(
        r"""
        script = 'echo "${HOME}" $${x} $(date) \\ ${unclosed\n\x1b\u2028 é 😀'
        config("text", {"plain": script, "mixed": f"{script}${spec.name}$"}, meta.name,
               annotations={"example.com/a": script})
        login = simple.Secret(
            id="login", name=meta.name, string_data={"user": spec.name},
            data={"pw": base64.b64encode(spec.name.encode()).decode()},
            ready_when=lambda self: self.data["pw"] and self.metadata.creationTimestamp != "",
        )
        simple.Secret(id="copy", name=f"{meta.name}-copy", data={"k": login.data["pw"]})
        two = cel.call("quantity", "2Gi")
        flag = spec.values.get("flag", "unset")
        config("free", {
            "text": f"{flag} {len(spec.values)}",
            "user": base64.b64decode(login.data["user"]).decode(),
            "deep": str(spec.values["deep"]["n"]) if "deep" in spec.values else None,
            "seed": cel.random.seededString(6, meta.name), "json": cel.json.marshal(spec.labels),
            "sum": cel.base64.encode(cel.hash.sha256(spec.name)),
            "big": str(cel.method(two, "isGreaterThan", cel.call("quantity", "1G"))),
            "keys": ",".join(spec.values.get("deep", [])),
            "has": str("n" in spec.values.get("deep", "none")),
        }, f"{meta.name}-free")
        """,
        before="import base64",
    ),
    "functions": graph(
        """
        names = cel.lists.insertAtIndex(["a", spec.name], 0, "z")
        names = cel.lists.removeAtIndex(cel.lists.setAtIndex(names, 1, "b"), 0)
        digests = (cel.hash.md5(spec.name), cel.hash.fnv64a(spec.name))
        config("made", {
            **cel.merge(spec.labels, {"team": "red"}),
            "names": ",".join(names),
            "number": str(cel.random.seededInt(1, 9, spec.name)),
            "parsed": f"{cel.json.unmarshal('[true, 1.5]')[1]}",
            "digests": " ".join(cel.base64.encode(each) for each in digests),
            "plain": cel.base64.decode(cel.base64.encode(spec.name)).decode(),
        }, meta.name)
        own = cel.builtin_condition("InstanceManaged")
        return Status(conditions=[Condition(type="Ready", status=own.status == "True")])
        """,
        status="conditions: list[Condition]",
    ),
    "status": graph(
        """
        web = pod(name=meta.name, replicas=spec.count)
        svc = simple.Service(id="svc", name=meta.name, ports=[{"port": 80}])
        up = web.status.readyReplicas >= web.spec.replicas
        return Status(
            ready=up, ratio=web.status.readyReplicas, version=cel.constant(3), name=spec.name,
            address=svc.status.loadBalancer.ingress[0].ip or "pending",
            created=svc.metadata.creationTimestamp,
            main=Port(name=svc.metadata.name, number=svc.spec.ports[0].port, hosts=spec.names),
            ports=[Port(name=n, number=svc.spec.ports[0].port) for n in spec.names],
            maybe=Port(name=svc.metadata.name) if spec.on else None,
            conditions=[
                Condition(type="Ready", status=up, reason="Pods", message=spec.host),
                *([Condition(type="Named", status=None)] if spec.on else []),
            ],
        )
        """,
        status="ready: bool; ratio: float; version: int; name: str; address: str; created: str; "
        "maybe: Port | None; main: Port; ports: list[Port]; conditions: list[Condition]",
    ),
    "composed": graph(
        """
        db = inner(InnerSpec(name="db", users=["u", "v"], note=spec.host), id="db")
        if spec.on:
            given = {"name": spec.name, "users": spec.names}
            instance(inner, f"{meta.name}-n", id="extra", spec=given)
        own = instance(inner, meta.name, id="own", spec=InnerSpec(name="own"))
        data = {"db": db.first_name, "own": own.status.first_name}
        data |= {"users": ",".join(own.status.users), "note": own.status.note or "none"}
        config("names", data, meta.name)
        """,
        before=_INNER,
    ),
    "external": graph(
        """
        ca = external("ca", api_version="v1", kind="ConfigMap", name="kube-root-ca.crt")
        nobody = external("nobody", api_version="v1", kind="Secret", selector={"no": meta.name})
        data = {"keys": ",".join(ca.data), "n": str(len(nobody))}
        config("seen", data, meta.name, depends_on=[ca])
        """
    ),
    "kinds": graph(
        """
        name = meta.name
        sa = simple.ServiceAccount(id="sa", name=name, automount_token=False)
        web = pod(name=name, port=8080, service_account=sa.metadata.name,
                  env={"POD": {"fieldRef": {"fieldPath": "metadata.name"}}})
        simple.StatefulSet(id="db", name=name, image="i", replicas=0, service_name=name)
        simple.DaemonSet(id="agent", name=name, image="i")
        simple.Job(id="job", name=name, image="i", backoff_limit=spec.limit)
        simple.CronJob(id="cron", name=name, image="i", schedule="@daily")
        svc = simple.Service(id="svc", name=name, selector=web.metadata.labels, labels=meta.labels,
                             ports=[{"port": 80}])
        simple.Ingress(id="ingress", name=name, host=spec.host, service=svc, tls_secret=spec.host)
        simple.NetworkPolicy(id="policy", name=name, pod_selector={"app": name})
        simple.PersistentVolumeClaim(id="pvc", name=name, size="1Gi", storage_class=spec.host)
        simple.PersistentVolume(id="pv", name=name, size="1Gi", host_path="/data")
        simple.HorizontalPodAutoscaler(id="hpa", name=name, target=web, max_replicas=3,
                                       cpu_utilization=spec.limit)
        """
    ),
}


def source_of(name, prefix="x", namespace="home"):
    """With an instance that has every optional field, and one that has none."""
    instances = "\n".join(
        f'instance(app, "{prefix}-{name}-{which}", namespace="{namespace}", spec={spec!r})'
        for which, spec in (("full", FULL), ("empty", {}))
    )
    source = composed(**GRAPHS[name], after=instances)
    group = f'api_version="{prefix}-{name}.example.com/v1"'
    source = source.replace('api_version="example.com/v1"', group)
    for kind in ("App", "Inner"):
        source = source.replace(
            f'kind="{kind}"', f'kind="{kind}", name="{prefix}-{name}-{kind.lower()}"'
        )
    return source
