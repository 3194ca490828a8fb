"""A small admin client, independent of the one that krender-job ships.

A target is an object, or the arguments `api_version, kind, name[, namespace]`.
"""

import json
import secrets
import time

import yaml

TIMEOUT = 120
_PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "json": "application/json-patch+json",
    "strategic": "application/strategic-merge-patch+json",
}


class ApiError(Exception):
    def __init__(self, response):
        self.status = response.status_code
        request = response.request
        super().__init__(f"{request.method} {request.url.path}: {self.status} {response.text}")


def unique(prefix):
    """A name that no other test uses."""
    return f"{prefix}-{secrets.token_hex(3)}"


def reference(api_version, kind, name, namespace=None):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def condition(obj, name):
    """That condition, or {} if it is missing or speaks of an earlier generation."""
    generation = obj["metadata"].get("generation")
    for entry in (obj.get("status") or {}).get("conditions") or ():
        if entry["type"] == name and entry.get("observedGeneration", generation) == generation:
            return entry
    return {}


def wait_until(check, *, what="a condition", timeout=TIMEOUT):
    """The first true result of `check()`. `what` may be a function, called on a time-out."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return result


class Api:
    def __init__(self, http):
        self.http = http  # an httpx.Client, signed in as an administrator
        self._resources = {}

    def request(self, method, path, **options):
        response = self.http.request(method, path, **options)
        if response.is_error:
            raise ApiError(response)
        return response.json()

    def apply(self, obj, *, manager="tests", dry_run=False):
        """Server-side, with force. Waits for a new kind to be served."""
        params = {"fieldManager": manager, "force": "true", "fieldValidation": "Strict"}
        return self.request(
            "PATCH",
            self._object_path(obj, wait=True),
            params=params | ({"dryRun": "All"} if dry_run else {}),
            content=json.dumps(obj),
            headers={"Content-Type": "application/apply-patch+yaml"},
        )

    def apply_all(self, objects):
        return [self.apply(obj) for obj in objects]

    def apply_file(self, path):
        return self.apply_all(filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader)))

    def create(self, obj, *, dry_run=False):
        namespace = obj["metadata"].get("namespace", "default")
        path = self._collection_path(obj["apiVersion"], obj["kind"], namespace, wait=True)
        params = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        return self.request("POST", path, json=obj, params=params)

    def get(self, *target):
        """None if the object, or its kind, does not exist."""
        path = self._object_path(_as_object(target))
        return path and self._unless_missing("GET", path)

    def list(self, api_version, kind, namespace=None, *, labels=None):
        """In every namespace unless one is given. `labels` is a selector."""
        path = self._collection_path(api_version, kind, namespace)
        params = {"labelSelector": labels} if labels else {}
        found = path and self._unless_missing("GET", path, params=params)
        items = found["items"] if found else []
        return [{"apiVersion": api_version, "kind": kind} | item for item in items]

    def patch(self, *target, body, subresource=None, type="merge"):
        path = self._object_path(_as_object(target), wait=True)
        return self.request(
            "PATCH",
            f"{path}/{subresource}" if subresource else path,
            content=json.dumps(body),
            headers={"Content-Type": _PATCH_TYPES[type]},
        )

    def set_status(self, *target, status):
        return self.patch(*target, body={"status": status}, subresource="status")

    def delete(self, *target, wait=False):
        """An object that is already gone is no error."""
        if path := self._object_path(_as_object(target)):
            self._unless_missing("DELETE", path, params={"propagationPolicy": "Background"})
        if wait:
            self.wait_gone(*target)

    def wait(self, *target, until=bool, timeout=TIMEOUT):
        """The object, once it exists and `until(object)` holds. A missing key means not yet."""
        __tracebackhide__ = True

        def check():
            obj = self.get(*target)
            try:
                return obj and until(obj) and obj
            except LookupError:
                return None

        return wait_until(check, what=lambda: self._describe(target), timeout=timeout)

    def wait_ready(self, *target, timeout=TIMEOUT):
        """Until the current generation is Ready, as for an RGD or an instance."""
        __tracebackhide__ = True
        return self.wait(
            *target, until=lambda obj: condition(obj, "Ready")["status"] == "True", timeout=timeout
        )

    def wait_gone(self, *target, timeout=TIMEOUT):
        __tracebackhide__ = True
        wait_until(
            lambda: self.get(*target) is None,
            what=lambda: f"the end of {self._describe(target)}",
            timeout=timeout,
        )

    def _describe(self, target):
        wanted, live = _as_object(target), self.get(*target)
        state = yaml.safe_dump({"status": live.get("status")}) if live else "It does not exist."
        return f"{wanted['kind']}/{wanted['metadata']['name']}\n{state}"

    def _unless_missing(self, method, path, **options):
        try:
            return self.request(method, path, **options)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def _object_path(self, obj, wait=False):
        namespace = obj["metadata"].get("namespace", "default")
        path = self._collection_path(obj["apiVersion"], obj["kind"], namespace, wait)
        return path and f"{path}/{obj['metadata']['name']}"

    def _collection_path(self, api_version, kind, namespace, wait=False):
        base = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if wait:
            wait_until(lambda: self._discover(base, kind), what=f"{api_version} to serve {kind}")
        if not (resource := self._discover(base, kind)):
            return None
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{base}{scope}/{resource['name']}"

    def _discover(self, base, kind):
        if (base, kind) not in self._resources:
            for resource in (self._unless_missing("GET", base) or {}).get("resources", ()):
                if "/" not in resource["name"]:
                    self._resources[base, resource["kind"]] = resource
        return self._resources.get((base, kind))


def _as_object(target):
    return target[0] if len(target) == 1 else reference(*target)
