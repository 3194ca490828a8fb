"""The members of a contract, as its class body declares them."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, get_args, get_origin

from krender.core.diagnostics import Diagnostic, Location, RenderError, refuse, user_location
from krender.trace.values import NOTHING, Symbolic
from krender.validation.names import is_data_key, is_dns_name


class Member(NamedTuple):
    location: Location | None
    default: Any = NOTHING
    variable: str = ""  # of a literal or a downward member
    value_from: Any = None  # of a downward member
    secret: Any = None  # its name
    keys: tuple[tuple[str, str], ...] = ()  # each with the variable that it feeds
    optional: bool = False
    annotation: Any = None  # of a nested contract
    scope: Any = None  # the names that the annotation may use

    def contracts(self) -> tuple[Any, ...]:
        """What a nested member may hold. It is worked out late, as a class may be further down."""
        found = self.annotation
        if isinstance(found, str):
            try:
                found = eval(found, *self.scope)
            except NameError:
                return ()  # imported for type checkers alone
        return get_args(found) or (found,)


def invalid(message: str, fix: str) -> RenderError:
    return refuse("INVALID_CONTRACT", message, fix=fix)


def checked_variable(name: Any) -> str:
    if not isinstance(name, str):
        raise invalid("a variable's name must be a constant str", "write it out, in quotes")
    if not re.fullmatch(r"[ -<>-~]+", name):
        fix = "use printable ASCII, and give a value with `default=` or in the binding"
        raise invalid("a variable's name must not be empty, or hold `=` or other characters", fix)
    return name


def name_fault(name: Any) -> tuple[str, str] | None:
    """What is wrong with a constant name for a Secret, and the fix."""
    if isinstance(name, Symbolic):
        return None
    if not isinstance(name, str):
        return "a Secret's name must be a str", "give the name, in quotes"
    if len(name) > 253 or not is_dns_name(name, True):
        fix = "use lower-case letters, digits, `-` and `.`; variables are named in `keys`"
        return f"a Secret cannot be called `{name}`", fix
    return None


def checked_keys(keys: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(keys, Mapping) or not keys or not all(isinstance(x, str) for x in keys):
        raise invalid("`keys` must map the Secret's keys to variables", 'write `{"url": "DB_URL"}`')
    pairs = []
    for key, given in keys.items():
        if not is_data_key(key):
            raise invalid(f"a Secret cannot have the key `{key}`", "use letters, digits and -._")
        variables = given if isinstance(given, list | tuple) else [given]
        pairs += [(key, checked_variable(each)) for each in variables]
    return tuple(pairs)


def members_of(cls: type, inherited: dict[str, Member]) -> dict[str, Member]:
    """In a dataclass's order: those of the bases first, and an override in its old place."""
    members, where, body = dict(inherited), user_location(), dict(vars(cls))
    annotations = inspect.get_annotations(cls)
    for name, value in body.items():
        if (isinstance(value, Member) or name in inherited) and name not in annotations:
            place = value.location if isinstance(value, Member) else where
            fix = f"write `{name}: str = ...`, or `{name}: secrets.Backend = ...` for a secret"
            message = f"`{name}` has no annotation, so no editor would see it as a member"
            raise RenderError(Diagnostic("INVALID_CONTRACT", message, fix, place))
    for name, annotation in annotations.items():
        value = body.get(name, NOTHING)
        if _is_class_variable(annotation):
            continue
        if name == "bind" or name.startswith("_"):
            raise invalid(f"a member cannot be called `{name}`", "choose another name")
        if isinstance(value, Member):
            members[name] = value
        elif name in inherited and inherited[name].annotation is None:
            members[name] = inherited[name]._replace(default=value)
        else:
            members[name] = Member(where, value, annotation=annotation, scope=_scope(cls))
    return members


def _is_class_variable(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return re.match(r"(\w+\.)?ClassVar\b", annotation) is not None
    return annotation is ClassVar or get_origin(annotation) is ClassVar


def _scope(cls: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of the class statement."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") != cls.__module__:
        frame = frame.f_back
    return frame.f_globals, {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)
