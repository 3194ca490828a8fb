"""Short ways to write an RGD by hand."""


def rgd(*resources, spec=None, status=None, group="example.com", **schema):
    schema = {"apiVersion": "v1", "kind": "Demo", "group": group, **schema}
    schema |= {"spec": spec or {"unused": "string"}} | ({"status": status} if status else {})
    return {
        "apiVersion": "kro.run/v1alpha1",
        "kind": "ResourceGraphDefinition",
        "metadata": {"name": f"{schema['kind'].lower()}.{group}"},
        "spec": {"schema": schema, "resources": list(resources)},
    }


def instance_of(definition, spec=None, name="demo", namespace="ns"):
    schema = definition["spec"]["schema"]
    return {
        "apiVersion": f"{schema['group']}/v1",
        "kind": schema["kind"],
        "metadata": {"name": name} | ({"namespace": namespace} if namespace else {}),
        "spec": spec or {},
    }


def obj(kind, name, namespace=None, *, api_version="v1", labels=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    metadata |= {"labels": labels} if labels else {}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(id, data=None, *, name=None, **options):
    return {"id": id, "template": obj("ConfigMap", name or id, data=data or {}), **options}


def service(id="svc", **options):
    return {"id": id, "template": obj("Service", id, spec={"ports": [{"port": 80}]}), **options}


def deployment(id="app", *, replicas=2, container=None, pod=None, **options):
    containers = [{"name": "app", "image": "nginx", **(container or {})}]
    template = {
        "metadata": {"labels": {"app": id}},
        "spec": {"containers": containers, **(pod or {})},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": id}}, "template": template}
    return {
        "id": id,
        "template": obj("Deployment", id, api_version="apps/v1", spec=spec),
        **options,
    }


def external(id, kind="ConfigMap", **metadata):
    return {"id": id, "externalRef": {"apiVersion": "v1", "kind": kind, "metadata": metadata}}
