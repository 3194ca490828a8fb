"""Whether a value of one type can be written to a field of another."""

from __future__ import annotations

from krender.expr.types import (
    BYTES,
    DOUBLE,
    DURATION,
    INT,
    NULL,
    STRING,
    TIMESTAMP,
    Dyn,
    ListOf,
    MapOf,
    OptionalOf,
    Scalar,
    Struct,
    Type,
)

_WRITTEN_AS: dict[Type, tuple[Type, ...]] = {
    DOUBLE: (DOUBLE, INT),
    BYTES: (STRING,),
    TIMESTAMP: (TIMESTAMP, STRING),
    DURATION: (DURATION, STRING),
}


def incompatibility(actual: Type, expected: Type, path: str = "") -> str | None:
    """None if it fits. Otherwise why not, which is empty where the two types say it all."""
    wrong = f"`{path}` is {actual}, not {expected}" if path else ""
    match actual, expected:
        case OptionalOf(inner), _:
            return incompatibility(inner, expected, path)
        case Scalar(), _ if actual == BYTES and not path:
            return "kro 0.9.4 cannot write bytes, so `.decode()` them or encode them as base64"
        case Dyn(only), _:
            fits = not only or any(incompatibility(each, expected) is None for each in only)
            return None if fits else wrong
        case _, Dyn(only):
            return None if not only or actual in only else wrong
        case Scalar(), Scalar():
            written = _WRITTEN_AS.get(expected, ())
            return None if actual in (expected, NULL, *written) else wrong
        case (ListOf(item), ListOf(wanted)) | (MapOf(item), MapOf(wanted)):
            return incompatibility(item, wanted, f"{path}[...]")
        case MapOf(item), Struct():
            return None if expected.open or isinstance(item, Dyn) else wrong
        case Struct(), MapOf() | Struct():
            return None if actual == expected else _members(actual, expected, path)
    return wrong


def _members(actual: Struct, expected: MapOf | Struct, path: str) -> str | None:
    for name, member in actual.members.items():
        inner = f"{path}.{name}".lstrip(".")
        if isinstance(expected, MapOf):
            why = incompatibility(member.type, expected.value, inner)
        elif name in expected.members:
            why = incompatibility(member.type, expected.members[name].type, inner)
        else:
            why = None if expected.open else f"{expected} has no field `{name}`"
        if why is not None:
            return why
    return None
