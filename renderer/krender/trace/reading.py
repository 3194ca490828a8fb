"""Reading a traced value: as far as it is known here, in each of its cases, or as a node."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

from krender.core.diagnostics import RenderError, refuse
from krender.core.frozen import changed
from krender.expr.nodes import Call, Has, Index, Literal, Node, Select, Ternary, Var, walk
from krender.expr.types import (
    BOOL,
    BYTES,
    DYN,
    STRING,
    TIMESTAMP,
    Dyn,
    ListOf,
    MapOf,
    OptionalOf,
    Scalar,
    Type,
)
from krender.trace import build
from krender.trace.regions import fork
from krender.trace.state import current, decide, escaped, settled
from krender.trace.values import (
    Choice,
    Each,
    Sym,
    Symbolic,
    Unusable,
    When,
    attributes_of,
    contents,
    from_node,
    holds_symbolic,
    mismatch,
    path_of,
    running,
)

_Function = TypeVar("_Function", bound=Callable[..., Any])
_PYDANTIC = ("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
THREE_CURES = (
    "give the field a default; or give a fallback, as in `{0} or ...`; "
    "or read it under `if {0} is not None:` (`include_when=` guards only a whole argument)"
)


def transparent(function: _Function) -> _Function:
    """Keeps krender's frames out of the traceback of an error in the user's own code."""

    @functools.wraps(function)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        try:
            return function(*args, **keywords)
        except BaseException as error:
            entry = error.__traceback__
            while entry and entry.tb_frame.f_globals.get("__package__") == __package__:
                entry = entry.tb_next
            error.__traceback__ = entry
            raise  # a bare `raise` adds no entry of its own

    return cast(_Function, wrapper)


def narrow(value: Any) -> Any:
    """The value without the cases that cannot arise here."""
    while isinstance(value, Symbolic):
        if isinstance(value, Unusable):
            raise value._error()
        if value._trace is not running.trace:
            raise escaped()
        if isinstance(value, Sym) and type(value._node) is not Ternary:
            break
        match value:
            case Choice(test, then, otherwise) if (holds := decide(test)) is not None:
                value = then if holds else otherwise
            case Sym(Ternary(test, then, otherwise) as node, False) if (
                node.type == then.type and (holds := decide(test)) is not None
            ):
                value = from_node(then if holds else otherwise)
            case _:
                break
    return value


def unguarded(test: Node | None, path: str | None = None) -> RenderError:
    """For a value that is None in one of its cases. `test` is what decides between them."""
    fields = [Select(n.operand, n.name) for n in (walk(test) if test else ()) if isinstance(n, Has)]
    name = path_of(fields[-1]) if fields else None
    subject = f"`{name}` is optional" if name else "a value here is sometimes None"
    return refuse(
        "OPTIONAL_UNGUARDED",
        f"{subject}, and an instance without it would wait for it for ever",
        fix=THREE_CURES.format(name or "value"),
        path=path or name,
    )


def required(value: Any) -> Any:
    """As `narrow`, for a use that None does not serve. A choice stays one."""
    if (known := narrow(value)) is None and isinstance(value, Choice):
        raise unguarded(value._test)
    return known


def cases(function: Callable[..., Any], *values: Any, none: bool = False) -> Any:
    """The function's result for each case of the values, merged. `none` lets a case be None."""
    known = [*map(narrow if none else required, values)]
    if Choice not in (kinds := [*map(type, known)]):
        return function(*known)
    choice = known[position := kinds.index(Choice)]

    def case(side: Any) -> Any:
        if narrow(side) is None and not none:
            raise unguarded(choice._test)
        return cases(function, *known[:position], side, *known[position + 1 :], none=none)

    return fork(choice._test, lambda: case(choice._then), lambda: case(choice._otherwise))


def boolean(test: Node) -> Any:
    return from_node(settled(test))


def plain(value: Any) -> Any:
    """The built-in value that an instance of a subclass, such as a `StrEnum`, acts as."""
    if isinstance(value, Symbolic) or type(value) in build.TYPE_OF:
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    return float.__float__(value) if isinstance(value, float) else value


def type_of(value: Any) -> Type | None:
    """The type of an expression or of a scalar."""
    if isinstance(value, Sym):
        return value._node.type
    return build.TYPE_OF.get(type(plain(value)))


def type_name(value: Any) -> str:
    if not isinstance(value, Sym):
        return "None" if value is None else type(value).__name__
    return python_name(value._node.type)


def python_name(type_: Type) -> str:
    match type_:
        case Scalar(name):
            return {"string": "str", "double": "float"}.get(name, name)
        case ListOf(item):
            return f"list[{python_name(item)}]"
        case MapOf(value):
            return f"dict[str, {python_name(value)}]"
    return str(type_).replace("string", "str").replace("double", "float").replace("dyn", "Any")


def node_of(value: Any) -> Node:
    """A scalar, an expression, or a choice between them, as one node."""
    value = cases(lambda each: Sym(each._whole()) if isinstance(each, Sym) else plain(each), value)
    match value:
        case Sym(node):
            return node
        case Choice(test, then, otherwise):
            return build.ternary(test, _either_node(then), _either_node(otherwise))
    if value is not None and type(value) not in build.TYPE_OF:
        raise mismatch(
            f"a {type_name(value)} cannot be combined with a value from the cluster here",
            "use a str, int, float or bool",
        )
    return build.literal(value)


def _either_node(value: Any) -> Node:
    if isinstance(value, Choice):
        return build.ternary(value._test, _either_node(value._then), _either_node(value._otherwise))
    return node_of(value)


def read(node: Node, observed: bool = False) -> Any:
    """What Python sees in a field or an element."""
    if type(node.type) is not Scalar or node.type is STRING:
        return Sym(node, observed)
    if observed and node.type == BYTES:  # in Kubernetes' spelling it is base64 text
        return Sym(build.call("base64.encode", STRING, node), observed)
    if observed and node.type == TIMESTAMP:
        return Sym(build.call("string", STRING, node), observed)
    if isinstance(node.type, Scalar) and node.type.enum and not observed:
        *others, value = cast(list[enum.Enum], list(node.type.enum))
        result: Any = value
        for member in reversed(others):
            result = Choice(build.compare("==", node, member.value), member, result)
        return result
    return Sym(node, observed)


def lenient(node: Node) -> Node:
    """An observed reference as a CEL optional, which is empty where a step is missing."""
    match node:
        case Select(Var(), "metadata") | Select(Select(Var(), "metadata"), "name" | "uid"):
            return node
        case Call("dyn", (inner,)) if lenient(inner) is not inner:
            return build.dyn(
                build.method(lenient(inner), "orValue", DYN, build.dyn(build.map_of([])))
            )
        case Select(operand) | Index(operand):
            return changed(
                node, operand=lenient(operand), optional=True, type=OptionalOf(node.type)
            )
    return node


def is_present(value: Sym) -> Node:
    node = value._node
    if isinstance(node, Call) and node.function in ("base64.encode", "string"):
        node = node.args[0]
    if not value._observed or (maybe := lenient(node)) is node:
        return build.TRUE
    return build.method(maybe, "hasValue", BOOL)


def filled(value: Sym, type_: Type | None = None) -> Node:
    """A list or map, with absent read as empty: Kubernetes leaves out empty ones."""
    node, type_ = value._whole(), type_ or value._node.type
    if is_present(value) != build.TRUE:
        empty = build.list_of([]) if isinstance(type_, ListOf) else build.map_of([])
        known = not isinstance(node.type, Dyn)
        node = build.method(lenient(node), "orValue", type_, empty if known else build.dyn(empty))
    return indexable(replace(node, type=type_))


def indexable(node: Node) -> Node:
    """To kro, an object with free-form content is a struct, which has no keys to ask for."""
    untyped = isinstance(node.type, MapOf) and isinstance(node.type.value, Dyn)
    return replace(build.dyn(node), type=node.type) if untyped else node


def instantiate(value: Any, values: Mapping[str, Node]) -> Any:
    """A copy of an item of a run, for given values of the run's variables."""

    def node(each: Node) -> Node:
        return build.substitute(each, values)

    def again(each: Any) -> Any:
        return instantiate(each, values)

    made: Any
    match value:
        case Sym():
            return value._changed(node)
        case Choice(test, then, otherwise):
            if (holds := decide(new := node(test))) is not None:
                return again(then if holds else otherwise)
            made = Choice(new, again(then), again(otherwise))
            same = new == test and made._then is then and made._otherwise is otherwise
            return value if same else made
        case When(test, items):
            made = When(settled(node(test)), again(items))
            return value if made._test == test and made._items is items else made
        case Each(variable, source, items, whole):
            made = Each(variable, node(source), again(items), again(whole))
            return value if made._source == source and made._items is items else made
        case Symbolic() | str() | int() | float() | None:
            return value
    held = (
        list(contents(value))
        if isinstance(value, (list, tuple, dict)) or holds_symbolic(value)
        else []
    )
    copies = [*map(again, held)]
    made = value if all(map(operator.is_, held, copies)) else _rebuilt(value, copies)
    if values or made is not value:  # a change to one would not reach what it stands for
        current().frozen |= {id(value): value, id(made): made}
    return made


def _rebuilt(value: Any, held: list[Any]) -> Any:
    match value:
        case tuple():
            return tuple.__new__(type(value), held)
        case list():
            return held
        case dict():
            return dict(zip(value, held, strict=True))
        case functools.partial(func=function, args=args, keywords=keywords):
            named = dict(zip(keywords, held[len(args) :], strict=True))
            return functools.partial(function, *held[: len(args)], **named)
    made = object.__new__(type(value))
    for name in _PYDANTIC if hasattr(value, _PYDANTIC[0]) else ():
        object.__setattr__(made, name, getattr(value, name))
    for name, each in zip(attributes_of(value), held, strict=True):
        object.__setattr__(made, name, each)
    return made


def is_literal_choice(node: Node) -> bool:
    if isinstance(node, Ternary):
        return is_literal_choice(node.then) and is_literal_choice(node.otherwise)
    return isinstance(node, Literal)
