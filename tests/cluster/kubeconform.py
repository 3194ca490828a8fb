"""kubeconform, with strict schemas made from what a real API server publishes."""

import json
import subprocess

from tests.cluster.api import wait_until
from tests.cluster.tools import tool


def write_schemas(cluster, objects, folder):
    for api_version, kind in {(obj["apiVersion"], obj["kind"]) for obj in objects}:
        schema = _published(cluster, api_version, kind)
        group, _, version = api_version.rpartition("/")
        # kubeconform takes the version for the group of a core kind.
        file = folder / (group or version) / f"{kind.lower()}_{version}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(closed(schema)))


def kubeconform(text, folder):
    """Its report: `summary`, and the `resources` that it did not pass."""
    location = f"{folder}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"
    command = [tool("kubeconform"), "-strict", "-summary", "-output=json"]
    done = subprocess.run(
        [*command, "-schema-location", location], input=text, capture_output=True, text=True
    )
    return json.loads(done.stdout)


def _published(cluster, api_version, kind):
    group, _, version = api_version.rpartition("/")
    wanted = {"group": group, "version": version, "kind": kind}

    def find():
        response = cluster.http.get(f"/openapi/v3/{'apis' if group else 'api'}/{api_version}")
        schemas = response.json()["components"]["schemas"] if response.is_success else {}
        for schema in schemas.values():
            if wanted in schema.get("x-kubernetes-group-version-kind", ()):
                return schema | {"components": {"schemas": schemas}}

    return wait_until(find, what=f"the schema of {kind}")


def closed(node):
    """-strict leaves unknown fields to the schema, so each object must refuse them itself."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    result = {key: closed(value) for key, value in node.items()}
    is_struct = node.get("type") == "object" and "properties" in node
    if is_struct and not node.get("x-kubernetes-preserve-unknown-fields"):
        result.setdefault("additionalProperties", False)
    return result
