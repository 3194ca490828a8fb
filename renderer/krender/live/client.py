"""A thin Kubernetes client. Every failure is an ApiError, which never quotes a value."""

from __future__ import annotations

import json
import random
import ssl
import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx

from krender.core.objects import Object, dig, split_api_version
from krender.live.connection import Connection
from krender.live.errors import ApiError, WriteInDryRun, failure
from krender.live.resources import WELL_KNOWN, Discovery, Resource, parse_discovery

FIELD_MANAGER = "krender-job"
PAGE_SIZE = 500
BACK_OFF = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # seconds before each further try

_JSON = "application/json"
_METADATA_ONLY = f"{_JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_JSON}"
_AGGREGATED = f"{_JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

Objects = list[Object]
WrapTransport = Callable[[httpx.BaseTransport], httpx.BaseTransport]


class Client:
    """With `dry_run`, no request that could change the cluster leaves this class."""

    def __init__(
        self,
        connection: Connection,
        *,
        dry_run: bool = False,
        on_retry: Callable[[str], None] = lambda _: None,
        wrap_transport: WrapTransport | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.dry_run = dry_run
        self.default_namespace = connection.namespace
        self._connection, self._on_retry, self._sleep = connection, on_retry, sleep
        self._known = {(each.api_version, each.kind): each for each in WELL_KNOWN}
        try:
            transport = httpx.HTTPTransport(verify=connection.tls, proxy=connection.proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            fix = "use an http:// or https:// proxy"
            raise failure("KUBECONFIG_INVALID", "the proxy URL is unusable", fix=fix) from None
        self._http = httpx.Client(
            base_url=connection.server,
            transport=wrap_transport(transport) if wrap_transport else transport,
            headers=[(b"User-Agent", FIELD_MANAGER.encode()), *connection.headers],
            timeout=httpx.Timeout(70, connect=10),  # the server gives up after 60 s
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def discover(self) -> Discovery:
        """Always fresh, since the empty gate rests on it."""
        groups = []
        for path in ("/api", "/apis"):
            answer = self._send("GET", path, accept=_AGGREGATED)
            if answer.get("kind") != "APIGroupDiscoveryList":
                raise ApiError(f"GET {path}", 406, detail="aggregated discovery is not served")
            groups += answer["items"]
        return parse_discovery(groups)

    def resource(self, api_version: str, kind: str) -> Resource | None:
        """None if the kind is not served now. Asking again looks again."""
        if (api_version, kind) not in self._known:
            group, version = split_api_version(api_version)
            path = f"/apis/{api_version}" if group else f"/api/{version}"
            for each in (self._send_unless_missing("GET", path) or {}).get("resources") or ():
                if "/" not in each["name"]:
                    found = Resource(group, version, each["kind"], each["name"], each["namespaced"])
                    self._known[api_version, found.kind] = found
        return self._known.get((api_version, kind))

    def resource_of(self, obj: Object) -> Resource:
        if found := self.resource(obj["apiVersion"], obj["kind"]):
            return found
        message = f"the cluster does not serve {obj['kind']} in {obj['apiVersion']}"
        raise failure("KIND_NOT_SERVED", message, fix="install its CRD or its RGD first")

    def get(self, resource: Resource, name: str, namespace: str | None = None) -> Object | None:
        return self._send_unless_missing("GET", self._path(resource, namespace, name))

    def read(self, obj: Object) -> Object | None:
        """The live object of that name. None if it, or its kind, does not exist."""
        resource = self.resource(obj["apiVersion"], obj["kind"])
        metadata = obj["metadata"]
        return self.get(resource, metadata["name"], metadata.get("namespace")) if resource else None

    def list(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        labels: str | None = None,
        name: str | None = None,
        metadata_only: bool = False,
    ) -> Objects:
        """Every page or an error, never a part. Without a namespace, in all of them."""
        self._known.setdefault((resource.api_version, resource.kind), resource)
        query = {"limit": str(PAGE_SIZE)} | ({"labelSelector": labels} if labels else {})
        if name is not None:
            query["fieldSelector"] = f"metadata.name={name}"
        typed = {"apiVersion": resource.api_version, "kind": resource.kind}
        path, items = resource.path(namespace), []
        while True:
            page = self._send("GET", path, query, accept=_METADATA_ONLY if metadata_only else _JSON)
            if not isinstance(page.get("items", 0), list | None):
                raise ApiError(f"GET {path}", 502, detail="the answer is no list")
            items += [item | typed for item in page["items"] or ()]
            if not (token := dig(page, "metadata", "continue")):
                return items
            query["continue"] = token

    def create(self, obj: Object, *, manager: str = FIELD_MANAGER) -> Object:
        """A 409 may be the echo of this very request, if its first answer was lost."""
        path = self._path(self.resource_of(obj), dig(obj, "metadata", "namespace"), None)
        return self._send("POST", path, {"fieldManager": manager, "fieldValidation": "Strict"}, obj)

    def apply(
        self,
        obj: Object,
        *,
        manager: str = FIELD_MANAGER,
        force: bool = True,
        server_dry_run: bool = False,
    ) -> Object:
        query = {"fieldManager": manager, "force": str(force).lower(), "fieldValidation": "Strict"}
        query |= {"dryRun": "All"} if server_dry_run else {}
        content_type = "application/apply-patch+yaml"
        return self._send("PATCH", self._path_of(obj), query, obj, content_type=content_type)

    def patch(
        self, obj: Object, patch: Object, *, unchanged: bool = False, manager: str = FIELD_MANAGER
    ) -> Object:
        """A merge patch, on no other object than the one with `obj`'s uid, if it has one.

        With `unchanged`, it is a 409 if the object was written since `obj` was read.
        """
        body = patch | {"metadata": patch.get("metadata", {}) | _pins(obj, unchanged)}
        query, content_type = {"fieldManager": manager}, "application/merge-patch+json"
        return self._send("PATCH", self._path_of(obj), query, body, content_type=content_type)

    def delete(self, obj: Object, *, unchanged: bool = False) -> bool:
        """By uid: another object of that name gives a 409. False if it was already gone."""
        pins = {"uid": obj["metadata"]["uid"]} | _pins(obj, unchanged)
        options = {"propagationPolicy": "Background", "preconditions": pins}
        return self._send_unless_missing("DELETE", self._path_of(obj), options) is not None

    def _path_of(self, obj: Object) -> str:
        metadata = obj["metadata"]
        return self._path(self.resource_of(obj), metadata.get("namespace"), metadata["name"])

    def _path(self, resource: Resource, namespace: str | None, name: str | None) -> str:
        self._known.setdefault((resource.api_version, resource.kind), resource)
        return resource.path(namespace or self.default_namespace, name)

    def _send_unless_missing(self, method: str, path: str, body: Any = None) -> Object | None:
        try:
            return self._send(method, path, None, body)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: Any = None,
        *,
        accept: str = _JSON,
        content_type: str = _JSON,
    ) -> Object:
        if self.dry_run and method != "GET" and (query or {}).get("dryRun") != "All":
            raise WriteInDryRun(f"{method} {path}")
        request = self._http.build_request(
            method,
            path,
            params=query,
            content=None if body is None else json.dumps(body, ensure_ascii=False).encode(),
            headers={"Accept": accept, "Content-Type": content_type},
        )
        if self._connection.server_name:
            request.extensions["sni_hostname"] = self._connection.server_name
        return self._send_with_retries(request)

    def _send_with_retries(self, request: httpx.Request) -> Object:
        pauses, renewed = iter(BACK_OFF), False
        while True:
            answer, asked_pause = self._send_once(request)
            if not isinstance(answer, ApiError):
                return answer
            if answer.status == 401 and not renewed and self._connection.credentials.renew():
                renewed = True
            elif answer.transient and (pause := next(pauses, None)):
                self._on_retry(f"trying again after {answer.summary}")
                self._sleep(max(asked_pause, pause * random.uniform(0.75, 1.25)))
            else:
                raise answer

    def _send_once(self, request: httpx.Request) -> tuple[Object | ApiError, float]:
        """The answer, and for how long the server asked to be left alone."""
        what = f"{request.method} {request.url.path}"
        if token := self._connection.credentials.token():
            if not (token.isascii() and token.isprintable()):
                raise failure("CREDENTIALS_FAILED", "the token is malformed", fix="replace it")
            request.headers["Authorization"] = f"Bearer {token}"
        try:
            response = self._http.send(request)
        except httpx.HTTPError as error:
            _refuse_untrusted(error, request.url.host)
            detail = f"{type(error).__name__} from {request.url.netloc.decode()}"
            return ApiError(what, 0, detail=detail), 0
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success:
            readable = isinstance(body, dict)
            return body if readable else ApiError(what, 502, detail="the answer is not JSON"), 0
        asked = response.headers.get("Retry-After", "")
        pause = min(int(asked), 30) if asked.isdecimal() else 0
        return ApiError(what, response.status_code, body), pause


def _pins(obj: Object, unchanged: bool) -> dict[str, str]:
    metadata = obj["metadata"]
    pins = {"uid": metadata["uid"]} if "uid" in metadata else {}
    return pins | ({"resourceVersion": metadata["resourceVersion"]} if unchanged else {})


def _refuse_untrusted(error: BaseException | None, host: str) -> None:
    """Trying again cannot cure a bad certificate."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            message = f"the certificate of {host} is not trusted: {error.verify_message}"
            fix = "correct the kubeconfig's certificate-authority or tls-server-name"
            raise failure("SERVER_NOT_TRUSTED", message, fix=fix) from None
        error = error.__cause__ or error.__context__
