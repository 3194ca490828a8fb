"""What an Application can need or provide."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from krender.core.diagnostics import RenderError, refuse
from krender.expr.printer import for_message
from krender.trace.values import Sym, Symbolic

if TYPE_CHECKING:
    from krender.authoring.compositions import Composition


def invalid(field: str, fault: str, fix: str) -> RenderError:
    """`field` is the call and its argument, as in `Application.path`."""
    message = f"`{field.partition('.')[2]}` {fault}"
    return refuse("INVALID_APPLICATION", message, fix=fix, path=field)


def constant(value: Any, field: str) -> str:
    if isinstance(value, Symbolic):
        origin = for_message(value._node) if isinstance(value, Sym) else "a condition on the spec"
        raise refuse(
            "NAME_NOT_CONSTANT",
            f"the {field.partition('.')[2]} must be a constant, and this one comes from {origin}, "
            "which only the cluster knows",
            fix="declare it at module level, from a literal or a `parameter`; for several, loop "
            "over a list of constants",
            path=field,
        )
    if not isinstance(value, str) or not value:
        given = "empty" if value == "" else "None" if value is None else type(value).__name__
        raise invalid(field, f"must be text, and is {given}", "give a string")
    return str.__str__(value)


def listed(values: Any, field: str) -> list[Any]:
    if isinstance(values, str | Symbolic) or not isinstance(values, Iterable):
        raise invalid(field, "must be a list", "put it in square brackets")
    return list(values)


class Object:
    """An object of any kind.

    With no namespace, it is in the Application's; among a group's provides, it is in any.
    """

    namespaced = True

    def __init__(self, kind: str, name: str, namespace: str | None = None) -> None:
        call = type(self).__name__
        self.kind, self.name = constant(kind, f"{call}.kind"), constant(name, f"{call}.name")
        self.namespace = None if namespace is None else constant(namespace, f"{call}.namespace")
        self.keys: frozenset[str] | None = None
        if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", self.kind):
            raise invalid(f"{call}.kind", f"cannot be `{kind}`", "write it as Kubernetes does")

    def __repr__(self) -> str:
        return f"<{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}>"


class _InNamespace(Object):
    KIND: str

    def __init__(self, name: str, namespace: str | None = None) -> None:
        super().__init__(self.KIND, name, namespace)


class _WithKeys(_InNamespace):
    def __init__(
        self, name: str, namespace: str | None = None, *, keys: Iterable[str] | None = None
    ) -> None:
        super().__init__(name, namespace)
        if keys is not None:
            field = f"{self.KIND}.keys"
            self.keys = frozenset(constant(key, field) for key in listed(keys, field))


class _Named(Object):
    KIND: str
    namespaced = False

    def __init__(self, name: str) -> None:
        super().__init__(self.KIND, name)


class Secret(_WithKeys):
    """`keys` are all those that a provider has, or those that a consumer reads."""

    KIND = "Secret"


class SecretValues(_WithKeys):
    """The values behind a Secret, such as an entry in a vault. It is apart from that Secret."""

    KIND = "SecretValues"


class ConfigMap(_WithKeys):
    """`keys` are all those that a provider has, or those that a consumer reads."""

    KIND = "ConfigMap"


class ServiceAccount(_InNamespace):
    KIND = "ServiceAccount"


class PersistentVolumeClaim(_InNamespace):
    KIND = "PersistentVolumeClaim"


class Service(_InNamespace):
    KIND = "Service"


class Namespace(_Named):
    """Many Applications may provide one. Each provides its own destination."""

    KIND = "Namespace"


class Image(_Named):
    """An image that one Application builds, under any name that its consumers agree on."""

    KIND = "Image"


class App(_Named):
    """Another Application, by name."""

    KIND = "Application"


class Kind(_Named):
    """A custom kind, so its RGD or its CRD: a composition, or `Certificate.cert-manager.io`."""

    KIND = "Kind"

    def __init__(self, kind: str | Composition[Any, Any]) -> None:
        if not isinstance(kind, str | Symbolic) and hasattr(kind, "definition"):
            kind = f"{kind.definition.kind}.{kind.definition.group}"
        if not re.fullmatch(r"[A-Z]\w*(\.[a-z0-9-]+){2,}", name := constant(kind, "Kind.kind")):
            fix = "write KIND.GROUP, as in `Certificate.cert-manager.io`, or pass a composition"
            raise invalid("Kind.kind", f"cannot be `{name}`", fix)
        super().__init__(name)
