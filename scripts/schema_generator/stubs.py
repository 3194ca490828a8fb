"""k8s.pyi: a class for each kind, a view of each struct, and a TypedDict for each input."""

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from krender.authoring.k8s_kinds import api_versions, builtin_kind, input_fields
from krender.expr import types
from krender.expr.types import ListOf, MapOf, Member, Scalar, Struct, Type
from krender.schemas.builtin import file_of
from scripts.schema_generator import CREDIT, MARK

_HEADER = f"""\
# {MARK}
# {CREDIT}
# fmt: off
# ruff: noqa
import builtins
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Required, TypedDict, TypeVar, Unpack

from krender.authoring.handles import Handle
from krender.authoring.models import Model

_H = TypeVar("_H")

class Options(TypedDict, Generic[_H], total=False):
    ready_when: Callable[[_H], bool]
    include_when: bool
    depends_on: Sequence[Handle | Sequence[Any] | None]
    deletion_policy: str | None
"""
_READ = {"string": "str", "int": "int", "double": "float", "bool": "bool", "bytes": "bytes"}
_WRITTEN = {**_READ, "bytes": "str | bytes", "timestamp": "str"}
_BUILTINS = ("bool", "int", "str", "float", "bytes", "list", "dict")


def stub() -> str:
    kinds = {kind.type: input_fields(kind) for kind in map(builtin_kind, api_versions())}
    views = _structs(kinds)
    inputs = _structs(member.type for fields in kinds.values() for member in fields.values())
    writer = _Writer(_names(views, set(kinds)))
    blocks = [writer.view(struct, kinds.get(struct)) for struct in views]
    blocks += [writer.typed_dict(struct) for struct in inputs]
    return "\n".join([_HEADER, *blocks])


def _structs(roots: Iterable[Type]) -> list[Struct]:
    found: set[Struct] = set()
    pending = list(roots)
    while pending:
        match pending.pop():
            case ListOf(inner) | MapOf(inner):
                pending.append(inner)
            case Struct(open=False) as struct if struct not in found:
                found.add(struct)
                pending.extend(member.type for member in struct.members.values())
    return sorted(found, key=lambda struct: struct.name)


def _names(structs: list[Struct], kinds: set[Struct]) -> dict[Struct, str]:
    """Kubernetes' own name, after its group's where two groups use it: RbacSubject."""
    uses = Counter(map(str, structs))
    names = {
        each: f"{file_of(each.name).capitalize()}{each}"
        if uses[str(each)] > 1 and each not in kinds
        else str(each)
        for each in structs
    }
    assert len(set(names.values())) == len(names)
    return names


def _is_name(field: str) -> bool:
    return field.isidentifier() and not keyword.iskeyword(field)


def _body(annotations: Mapping[str, str]) -> Iterator[str]:
    hidden = "|".join(name for name in _BUILTINS if name in annotations)
    for field, annotation in annotations.items():
        spelt = re.sub(rf"\b({hidden})\b", r"builtins.\1", annotation) if hidden else annotation
        yield f"    {field}: {spelt}\n"


class _Writer:
    def __init__(self, names: Mapping[Struct, str]) -> None:
        self.names = names

    def view(self, struct: Struct, arguments: Mapping[str, Member] | None) -> str:
        name = self.names[struct]
        body = "".join(
            _body({f: self._read(m.type) for f, m in struct.members.items() if _is_name(f)})
        )
        if arguments is None:
            return f"class {name}:\n{body}"
        parameters = "".join(
            f"{field}: {self._written(member.type)}, "
            if member.required or field == "metadata"
            else f"{field}: {self._written(member.type)} | None = None, "
            for field, member in arguments.items()
        )
        signature = f"self, id: str, *, {parameters}**options: Unpack[Options[{name}]]"
        return f"class {name}(Handle):\n{body}    def __init__({signature}) -> None: ...\n"

    def typed_dict(self, struct: Struct) -> str:
        name = f"{self.names[struct]}Dict"
        fields = {
            field: f"Required[{written}]" if member.required else f"{written} | None"
            for field, member in struct.members.items()
            if (written := self._written(member.type))
        }
        if all(map(_is_name, fields)):
            return f"class {name}(TypedDict, total=False):\n{''.join(_body(fields))}"
        entries = "".join(f'    "{field}": "{written}",\n' for field, written in fields.items())
        return f'{name} = TypedDict("{name}", {{\n{entries}}}, total=False)\n'

    def _read(self, type_: Type) -> str:
        match type_:
            case Scalar(name):
                return _READ.get(name, "Any")
            case ListOf(item):
                return f"list[{self._read(item)}]"
            case MapOf(value):
                return f"dict[str, {self._read(value)}]"
            case Struct(open=False):
                return self.names[type_]
        if type_ is types.QUANTITY:
            return "str"  # the API server gives every quantity back as text
        return "int | str" if type_ is types.INT_OR_STRING else "Any"

    def _written(self, type_: Type) -> str:
        match type_:
            case Scalar(name):
                return _WRITTEN[name]
            case ListOf(item):
                return f"Sequence[{self._written(item)} | None]"
            case MapOf(value):
                return f"Mapping[str, {self._written(value)} | None]"
            case Struct(open=False):
                return f"{self.names[type_]}Dict | {self.names[type_]} | Model"
        return "str | float" if type_ is types.QUANTITY else self._read(type_)
