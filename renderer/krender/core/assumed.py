"""An object that is declared to exist, by `assume_exists` or by `external` in krender.toml."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from krender.core.diagnostics import Location


class Assumed(NamedTuple):
    kind: str
    name: Any  # text, with `*` for any; inside a composition, an expression too
    namespace: Any = None  # likewise; None stands for any
    keys: frozenset[str] | None = None
    location: Location | None = None
    unless_held: bool = False  # where the render holds the object, only its keys there count


def parse_assumed(text: str) -> Assumed:
    """`Secret shop/db` or `Secret db`, as messages name an object."""
    kind, _, rest = text.strip().partition(" ")
    namespace, slash, name = rest.strip().partition("/")
    # A pod's label may have a slash of its own, after a domain.
    placed = slash and "." not in namespace
    return Assumed(kind, name, namespace) if placed else Assumed(kind, rest.strip())


def fault_of(assumed: Assumed, *, symbolic: bool = False) -> tuple[str, str] | None:
    """What is wrong with it, worded to follow a subject, and the fix."""
    kind, name, namespace = assumed[:3]
    if not isinstance(kind, str) or not re.fullmatch(r"[A-Z][A-Za-z0-9]*", kind):
        return "needs a kind first", "write it as Kubernetes does, as in `Secret` or `ConfigMap`"
    for what, value in (("name", name), ("namespace", "*" if namespace is None else namespace)):
        if not (value if isinstance(value, str) else symbolic and value is not None):
            return f"needs a {what} that is text and not empty", f"give the {kind}'s {what}"
    if kind == "Pod" and isinstance(name, str) and "=" not in name and name != "*":
        return "names pods by a label", "write the label, as in `app=db`"
    if assumed.keys is not None and kind not in ("Secret", "ConfigMap"):
        return f"has keys for a {kind}, which has none", "remove them"
    return None
