"""Calls. Code that was not rewritten takes `x is None` for false, so it gets no symbolic value."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import BuiltinMethodType, FunctionType, GeneratorType, MethodDescriptorType, MethodType
from typing import Any, is_typeddict

from krender.core.diagnostics import is_user_file
from krender.expr.nodes import Node, Select, Ternary
from krender.expr.types import BOOL, Dyn
from krender.load.hook import REWRITTEN
from krender.trace import attributes, build, functions, runs, sets
from krender.trace.effects import taking_from, watching
from krender.trace.reading import cases, is_literal_choice, narrow, transparent
from krender.trace.regions import fork
from krender.trace.state import current, decide
from krender.trace.values import (
    EXTRA,
    Choice,
    Stream,
    Sym,
    Symbolic,
    When,
    contents,
    has_extra,
    holds_symbolic,
    untranslatable,
)

_MOST_CASES = 64
_ONLY_READING = ("copy", "count", "get", "index", "items", "keys", "values")
_KEPT_AS_IS = ("append", "setdefault", "get", "pop", "insert")  # their arguments are only stored


def is_rewritten(function: object) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_filename in REWRITTEN


def _takes_symbolic(function: Any) -> bool:
    """Whether it is rewritten, krender's own, or only stores its arguments."""
    match function:
        case MethodType():
            return _takes_symbolic(function.__func__)
        case partial():
            return _takes_symbolic(function.func)
        case FunctionType():
            if function.__module__ == "contextlib" or function.__code__.co_name == "helper":
                function = getattr(function, "__wrapped__", function)
            module = function.__globals__.get("__name__", "")
            own = module.startswith("krender.") and module != sets.__name__  # as Python's sets
            return own or is_rewritten(function)
        case type():
            return _stores_arguments(function)
    if isinstance(origin := getattr(function, "__origin__", None), type):
        return _stores_arguments(origin)
    call = inspect.getattr_static(type(function), "__call__", None)
    return isinstance(call, FunctionType) and _takes_symbolic(call)


def has_foreign_properties(cls: type) -> bool:
    """Reading an attribute is no call, so such a property would get a symbolic value unseen."""
    found = (each for base in cls.__mro__ for each in vars(base).values())
    getters = (getattr(each, "fget", None) or getattr(each, "func", None) for each in found)
    return any(isinstance(each, FunctionType) and not _takes_symbolic(each) for each in getters)


def _stores_arguments(cls: type) -> bool:
    if not hasattr(cls, "model_fields") and has_foreign_properties(cls):
        return False
    if issubclass(cls, BaseException) or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return True
    if dataclasses.is_dataclass(cls) and cls.__init__.__code__.co_filename.startswith("<"):
        check = getattr(cls, "__post_init__", None)
        return check is None or is_rewritten(check)
    makers = [each for each in (cls.__new__, cls.__init__) if isinstance(each, FunctionType)]
    return bool(makers) and all(map(_takes_symbolic, makers))


def prepare(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Callable[[], Any]:
    """The call, to be made from the user's frame with no frame of ours where that can be."""
    trace = current()
    if _takes_symbolic(function):
        if trace.layers and inspect.isgeneratorfunction(function):
            return partial(_made, partial(function, *args, **keywords))
        return partial(function, *args, **keywords)
    given = (_receiver(function), *args, *keywords.values())
    watched = trace.layers or trace.frozen or any(isinstance(each, Iterator) for each in given)
    if function is super or not (watched or functions.is_always(function) or holds_symbolic(given)):
        return partial(function, *args, **keywords)
    return partial(_foreign, function, args, keywords)


def apply(function: Any, /, *args: Any, **keywords: Any) -> Any:
    return prepare(function, args, keywords)()


def _made(make: Callable[[], Any]) -> Any:
    current().note_made(result := make())
    return result


def _receiver(function: Any) -> Any:
    owner = function.__self__ if isinstance(function, (MethodType, BuiltinMethodType)) else None
    return function if isinstance(function, partial) else owner


@transparent
def _foreign(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    owner, name = _receiver(function), getattr(function, "__name__", "")
    if function not in (any, all, next):
        symbolic = current().symbolic_generators
        args = tuple(Stream(drained(each)) if id(each) in symbolic else each for each in args)
    if isinstance(function, MethodDescriptorType) and args and name in _methods(function):
        return cases(
            lambda x: method(function.__objclass__, name, x, *args[1:], **keywords), args[0]
        )
    if isinstance(function, BuiltinMethodType) and name in attributes.methods_of(type(owner)):
        return method(type(owner), name, owner, *args, **keywords)
    if name == "model_dump" and holds_symbolic(owner):
        return attributes.model_dump(owner, *args, **keywords)
    if is_typeddict(function):
        function = dict
    if (translation := functions.translation(function)) is not None:
        return translation(*args, **keywords)
    return translated(None, function, args, keywords)


def _methods(descriptor: Any) -> Mapping[str, Any]:
    return attributes.methods_of(descriptor.__objclass__)


def method(cls: type, name: str, owner: Any, /, *args: Any, **keywords: Any) -> Any:
    """A method of a string, list or dict."""
    if name not in _KEPT_AS_IS:
        args = tuple(map(drained, args))
    translation = attributes.methods_of(cls).get(name)
    if isinstance(owner, (list, dict)) and name not in _ONLY_READING:
        current().changing(owner)
    if translation and issubclass(cls, str | bytes):
        translation = partial(_if_it_takes, translation)
    elif translation and functions.is_plain_call(name, owner, args, keywords):
        return getattr(owner, name)(*args, **keywords)
    return translated(translation, getattr(cls, name), (owner, *args), keywords)


def _if_it_takes(translation: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    try:
        inspect.signature(translation).bind(*args, **keywords)
    except TypeError:
        return NotImplemented
    return translation(*map(narrow, args), **keywords)


def drained(value: Any) -> Any:
    """An iterator as a list, since what it yields may be symbolic."""
    if not isinstance(value, Iterator):
        return value
    taking_from(value)
    return list(runs.pull(value))


def translated(
    translation: Callable[..., Any] | None,
    function: Any,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """The function's result: as it is for ordinary values, else translated, else refused."""
    if not holds_symbolic([_receiver(function), args, keywords]):
        return natively(function, args, keywords)
    result = translation(*args, **keywords) if translation else NotImplemented
    if result is not NotImplemented:
        return result
    name = getattr(function, "__qualname__", type(function).__name__)
    message = f"`{name}` would run now, and what it is given here is known only in the cluster"
    refusal = untranslatable(message, functions.alternative(function))
    if holds_symbolic(_receiver(function)):
        raise refusal
    return case_by_case(function, args, keywords, refusal)


def natively(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    passed = (checked(each) if is_generator_expression(each) else each for each in args)
    call = partial(function, *passed, **keywords)
    if not current().layers:
        return call()
    return watching(call, function, _receiver(function), [*args, *keywords.values()])


def is_generator_expression(value: object) -> bool:
    return (
        isinstance(value, GeneratorType)
        and value.gi_code.co_name == "<genexpr>"
        and is_user_file(value.gi_code.co_filename)
    )


def checked(generator: Iterator[Any]) -> Iterator[Any]:
    for item in generator:
        if isinstance(item, runs.Rest):
            raise item._error()
        yield item


def case_by_case(
    function: Any, args: tuple[Any, ...], keywords: dict[str, Any], refusal: Exception
) -> Any:
    """Run it for real on each of the few values that its arguments can have."""
    calls = 0

    def attempt() -> Any:
        nonlocal calls
        known = _known([args, keywords])
        if holds_symbolic(known):
            if (test := _open_test(known)) is None:
                raise refusal
            return fork(test, attempt, attempt)
        calls += 1
        untouched = _known(known)
        result = natively(function, *known) if calls <= _MOST_CASES else None
        if calls > _MOST_CASES or known != untouched:  # a change to a copy would be lost
            raise refusal
        return result

    return attempt()


def _known(value: Any) -> Any:
    """A copy with each value that is settled here put in."""
    value = narrow(value)
    if isinstance(value, Sym):
        return next((v for v, test in _options(value) if decide(test)), value)
    if type(value) in (list, tuple):
        return type(value)(map(_known, runs.resolved(value)))
    if type(value) is dict:
        plain = {key: _known(each) for key, each in value.items()}
        rest = plain.pop(EXTRA, [])
        if holds_symbolic([pair if isinstance(pair, Symbolic) else pair[0] for pair in rest]):
            return {**plain, EXTRA: rest}
        return plain | dict(rest)
    return value


def _options(value: Sym) -> list[tuple[Any, Node]]:
    node = value._node
    if node.type == BOOL:
        return [(True, node), (False, build.negate(node))]
    return [(each, build.compare("==", node, each)) for each in getattr(node.type, "choices", ())]


def _open_test(value: Any) -> Node | None:
    match value:
        case Choice(test) | When(test):
            return test
        case Sym(Ternary(test) as node) if is_literal_choice(node):
            return test
        case Sym():
            return next((test for _, test in _options(value) if decide(test) is None), None)
        case list() | tuple() | dict() if type(value) in (list, tuple, dict) or has_extra(value):
            return next(filter(None, map(_open_test, contents(value))), None)
    return None


def call_symbolic(function: Any, /, *args: Any, **keywords: Any) -> Any:
    def one(each: Any) -> Any:
        match each:
            case Sym(Select(operand, name)) if isinstance(operand.type, Dyn):
                # On a value of unknown type, only the call shows that the name was a method.
                for cls in (dict, str):
                    if name in attributes.methods_of(cls):
                        return method(cls, name, Sym(operand, True), *args, **keywords)
        if isinstance(each, Symbolic):
            raise untranslatable("a value from the cluster cannot be called", "drop the brackets")
        return apply(each, *args, **keywords)

    return cases(one, function)
