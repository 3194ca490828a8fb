"""Environment contracts: the variables that a program reads, and where each comes from."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform, overload

from krender.authoring.env.members import (
    Member,
    checked_keys,
    checked_variable,
    invalid,
    members_of,
    name_fault,
)
from krender.core.diagnostics import Location, refuse, suggest, user_location
from krender.trace.values import NOTHING
from krender.validation.metadata import IN_A_VARIABLE

__all__ = ["Contract", "downward", "literal", "secret"]

_T = TypeVar("_T")
_ENTRY = r"metadata\.(labels|annotations)\['[-./\w]+'\]"
_RESOURCE = r"(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-\w+)"


def secret(name: str, *, keys: Mapping[str, str | Sequence[str]], optional: bool = False) -> Any:
    """Variables from the Secret of this name, by its keys. The member takes a `secrets.Backend`."""
    if fault := name_fault(name):
        raise invalid(*fault)
    return Member(user_location(), secret=name, keys=checked_keys(keys), optional=optional)


@overload
def literal(variable: str, *, default: _T) -> _T: ...
@overload
def literal(variable: str) -> Any: ...
def literal(variable: str, *, default: Any = NOTHING) -> Any:
    """A variable whose value the binding gives. None leaves it out."""
    return Member(user_location(), default, checked_variable(variable))


def downward(
    variable: str, field: str, *, divisor: str | None = None, init: Literal[False] = False
) -> Any:
    """A field of the pod, such as `metadata.name`, or of its container, such as `limits.memory`.

    `init` only tells type checkers that the member takes no value.
    """
    text = field if isinstance(field, str) else ""
    if re.fullmatch(_RESOURCE, text):
        source = {
            "resourceFieldRef": {"resource": field, **({"divisor": divisor} if divisor else {})}
        }
    elif text not in IN_A_VARIABLE and not re.fullmatch(_ENTRY, text):
        known = (
            *IN_A_VARIABLE,
            "metadata.labels['KEY']",
            "metadata.annotations['KEY']",
            "limits.memory",
        )
        raise invalid(f"Kubernetes gives no variable the field `{text}`", suggest(text, known))
    elif divisor is not None:
        raise invalid("only a limit or a request has a `divisor`", "remove it")
    else:
        source = {"fieldRef": {"fieldPath": field}}
    return Member(user_location(), None, checked_variable(variable), source)


@dataclass_transform(
    eq_default=False, kw_only_default=True, field_specifiers=(secret, literal, downward)
)
class Contract:
    """Subclass it. A member is `secret`, `literal`, `downward` or another contract."""

    _members: ClassVar[dict[str, Member]] = {}
    _location: Location | None = None

    def __init_subclass__(cls) -> None:
        bases = [vars(base).get("_members", {}) for base in reversed(cls.__mro__[1:])]
        cls._members = members_of(cls, {k: v for base in bases for k, v in base.items()})

    def __init__(self, /, *unnamed: Any, **given: Any) -> None:
        """What is missing is left to `bind`, which knows its whole path."""
        title = type(self).__name__
        takes = {name: each for name, each in self._members.items() if each.value_from is None}
        if unnamed:
            fix = f"name each, as in `{title}({next(iter(takes), 'member')}=...)`"
            raise refuse("INVALID_BINDING", f"{title} takes its members by name", fix=fix)
        for name in (each for each in given if each not in takes):
            known = name in self._members
            message = f"the pod gives `{name}`" if known else f"{title} has no member `{name}`"
            fix = "remove it" if known else suggest(name, takes)
            raise refuse("UNKNOWN_ARGUMENT", message, fix=fix, path=f"{title}.{name}")
        self._location = user_location()
        defaults = {name: x.default for name, x in takes.items() if x.default is not NOTHING}
        vars(self).update(defaults | given)

    def bind(self, *, id: str = "env", namespace: str | None = None) -> list[Any]:
        """Declare the backends' objects, and return the entries of a container's `env`.

        `namespace` is that of the pods. Each object's id is `id` and its member's path: `envDb`.
        """
        from krender.authoring.env.binding import bind

        return bind(self, id, namespace)
