"""Projects with one root folder and children below it."""

import json

from krender.core.diagnostics import RenderError
from tests.support import render_folder, write

REPO = "https://git.example/infra.git"
API = """
from krender import Model, composition, simple

class Spec(Model):
    name: str = "api"

@composition(api_version="example.com/v1", kind="Api")
def api(spec: Spec) -> None:
    simple.Deployment(id="api", name=spec.name, image="i", env=[
        {"name": "URL", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}},
    ])
"""


def obj(kind, name, namespace=None, api_version="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def secret(name="db", namespace=None, key="url"):
    return obj("Secret", name, namespace, stringData={key: "x"})


def claim(name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return obj("PersistentVolumeClaim", name, spec=spec)


def pod(name="api", *, container=None, **spec):
    containers = [{"name": "main", "image": "i", **(container or {})}]
    return obj("Pod", name, spec={"containers": containers, **spec})


def reader(name="db", key="url", *, pod_name="api", **more):
    source = {"secretKeyRef": {"name": name, "key": key, **more}}
    return pod(pod_name, container={"env": [{"name": "URL", "valueFrom": source}]})


def as_yaml(*objects):
    return "".join(f"---\n{json.dumps(each)}\n" for each in objects)


def as_python(*objects):
    return "from krender import manifest\n" + "".join(f"manifest({x!r})\n" for x in objects)


def root(members, arguments="", before=""):
    """`app("a")` is the Application `a`, of the folder `a`, in the namespace `shop`."""
    return (
        "from krender import apps, manifest, parameter, assume_exists\n"
        "def app(name, **more):\n"
        "    return apps.Application(name, **{'path': name, 'namespace': 'shop', **more})\n"
        f"{before}\n"
        f"apps.group({members}, repo_url={REPO!r}, {arguments})\n"
    )


def project(folder, source, **children):
    """A child is a list of objects, Python text, or files. `a` and `b` hold one object each."""
    files = {"krender.toml": "", "root.py": source}
    children = {name: [obj("ConfigMap", f"of-{name}")] for name in "ab"} | children
    for name, child in children.items():
        if isinstance(child, list):
            child = {"objects.yaml": as_yaml(*child)}
        child = {"main.py": child} if isinstance(child, str) else child
        files |= {f"{name}/{file}": text for file, text in child.items()}
    return write(folder, files)


def findings(folder, **settings):
    try:
        return list(render_folder(folder, **settings).warnings)
    except RenderError as error:
        return list(error.diagnostics)


def verdicts(folder, **settings):
    """Each as its code, with `?` after a warning's."""
    found = findings(folder, **settings)
    return [each.code + ("?" if each.severity == "warning" else "") for each in found]


def applications(folder, **settings):
    objects = render_folder(folder, strict=True, **settings).objects
    return {x["metadata"]["name"]: x for x in objects if x["kind"] == "Application"}
