"""What each backend makes of the Secret that a binding asks it for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from krender.authoring.assumed import assume
from krender.authoring.simple_parts import if_given
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Problems, RenderError, suggest, user_location
from krender.core.objects import Object
from krender.trace import comparisons, mappings
from krender.trace.places import choose, or_default
from krender.trace.reading import cases, type_name
from krender.trace.values import Choice, describe


class Wanted(NamedTuple):
    """A Secret, as the members that read it need it."""

    member: str  # as in ApiEnv.db
    name: Any
    namespace: Any
    keys: Mapping[str, bool]  # whether each must be there

    def __str__(self) -> str:
        parts = (each for each in (self.namespace, self.name) if each is not None)
        return "/".join(x if isinstance(x, str) else _shown(x) for x in parts)


def _shown(value: Any) -> str:
    text = describe(value)
    return f"<{text.strip('`')}>" if text.startswith("`") else "<...>"


class Backend:
    """The type of a secret member. The functions of `krender.secrets` make them."""

    # Values are attributes, never closures, so that the tracer finds the symbolic ones.
    source: Any = None

    def __init__(self, name: Any) -> None:
        self.name, self.location = name, user_location()

    def __repr__(self) -> str:
        return f"<secrets.Backend {type(self).__name__}>"

    def manifest(self, wanted: Wanted, problems: Problems) -> Object | None:
        """The object that brings the Secret about, if this render is to have one."""
        raise self.refusal("INVALID_BINDING", "a bare Backend makes nothing", CHOICES, wanted)

    def refusal(self, code: str, message: str, fix: str, wanted: Wanted) -> RenderError:
        found = Diagnostic(code, message, fix, self.location, wanted.member, sensitive=True)
        return RenderError(found)

    def check_source(self, wanted: Wanted) -> None:
        def check(source: Any) -> None:
            if not mappings.is_mapping(source):
                given = "no source" if source is None else f"a {type_name(source)} for its source"
                message = f"`secrets.{type(self).__name__.lower()}` has {given} for {wanted}"
                fix = f"give `source={{...}}` with the keys {', '.join(wanted.keys)}"
                raise self.refusal("SECRET_SOURCE_MISSING", message, fix, wanted)
            if (known := mappings.by_key(mappings.pairs(source))) is None:
                return  # only the cluster knows its keys
            needed = (key for key, required in wanted.keys.items() if required)
            if missing := [key for key in needed if not _is_always_given(known.get(key))]:
                message = f"the source of {wanted} does not always have {listed(missing)}"
                fix = "give each a value, or declare the member with `optional=True`"
                raise self.refusal("SECRET_SOURCE_MISSING", message, fix, wanted)

        cases(check, self.source, none=True)


CHOICES = "bind it to `secrets.from_store`, `sops`, `sealed`, `existing` or `plain`"


def listed(names: Any) -> str:
    return ", ".join(f"`{each}`" for each in names)


def _is_always_given(value: Any) -> bool:
    absent: list[bool] = []
    given = or_default(value, None)
    cases(lambda each: absent.append(each is None), given, none=True)
    return not any(absent)


def _object(api_version: str, kind: str, wanted: Wanted, **body: Any) -> Object:
    metadata = {"name": wanted.name, "namespace": wanted.namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


class Existing(Backend):
    def __init__(self, name: Any, source: Any) -> None:
        super().__init__(name)
        self.source = source

    def manifest(self, wanted: Wanted, problems: Problems) -> None:
        if self.source is not None:
            self.check_source(wanted)
        assume(Assumed("Secret", wanted.name, wanted.namespace, None, self.location, True))


class Plain(Backend):
    def __init__(self, name: Any, source: Any, type_: Any, immutable: Any) -> None:
        super().__init__(name)
        self.source, self.type, self.immutable = source, type_, immutable

    def manifest(self, wanted: Wanted, problems: Problems) -> Object:
        self.check_source(wanted)
        message = f"the Secret {wanted} is not encrypted: whoever sees the render can read it"
        fix = "use `secrets.from_store`, `sops` or `sealed` for a value that matters"
        where = self.location
        problems.add(
            Diagnostic("PLAIN_SECRET", message, fix, where, wanted.member, "warning", True)
        )
        body = {"type": self.type, "immutable": self.immutable, "stringData": self.source}
        return _object("v1", "Secret", wanted, **body)


class FromStore(Backend):
    def __init__(
        self, name: Any, store: Any, cluster: Any, key: Any, remote: Any, every: Any, target: Any
    ) -> None:
        super().__init__(name)
        self.store, self.cluster, self.key, self.remote = store, cluster, key, remote
        self.refresh_interval, self.target = every, target

    def manifest(self, wanted: Wanted, problems: Problems) -> Object:
        if self.store is None or (isinstance(self.store, str) and not self.store):
            message, fix = f"no store is named for {wanted}", "give the SecretStore's name"
            raise self.refusal("INVALID_BINDING", message, fix, wanted)
        remote = self._remote(wanted)
        kind = choose(comparisons.truth(self.cluster), "ClusterSecretStore", "SecretStore")
        data = [{"secretKey": k, "remoteRef": self._entry(k, remote.get(k))} for k in wanted.keys]
        spec = {
            "refreshInterval": self.refresh_interval,
            "secretStoreRef": {"name": self.store, "kind": kind},
            "target": {"name": wanted.name, **self.target},
            "data": data,
        }
        return _object("external-secrets.io/v1", "ExternalSecret", wanted, spec=spec)

    def _remote(self, wanted: Wanted) -> dict[str, Any]:
        given = or_default(self.remote, {})
        is_dict = isinstance(given, Mapping | Choice)
        if (remote := mappings.by_key(mappings.pairs(given)) if is_dict else None) is None:
            message, fix = "`remote` must be a dict with constant keys", "write each key by name"
            raise self.refusal("INVALID_BINDING", message, fix, wanted)
        for key in remote:
            if key not in wanted.keys:
                message = f"`remote` has the key `{key}`, which no member reads from {wanted}"
                raise self.refusal("INVALID_BINDING", message, suggest(key, wanted.keys), wanted)
        return remote

    def _entry(self, key: str, remote: Any) -> Any:
        given = or_default(remote, None)
        own = if_given(given, lambda each: each if mappings.is_mapping(each) else {"key": each})
        shared = if_given(self.key, lambda entry: {"key": entry, "property": key})
        return or_default(own, or_default(shared, {"key": key}))
