"""The built-in and standard functions that have an exact translation."""

from __future__ import annotations

import base64
import contextlib
import copy
import dataclasses
import functools
import itertools
import math
import operator
import types
import typing
from collections.abc import Callable
from functools import partial
from typing import Any

from krender.core.diagnostics import RenderError
from krender.expr.types import BYTES, STRING, Dyn, ListOf, MapOf
from krender.trace import (
    aggregates,
    attributes,
    build,
    calls,
    comparisons,
    iterators,
    mappings,
    numbers,
    operators,
    runs,
    sequences,
    stores,
    text,
)
from krender.trace.effects import is_log
from krender.trace.reading import boolean, cases, filled, type_name, type_of
from krender.trace.regions import Leave
from krender.trace.state import current
from krender.trace.values import (
    NOTHING,
    Stream,
    Sym,
    describe,
    from_node,
    holds_symbolic,
    is_function,
    is_irregular,
    mismatch,
)

Translation = Callable[..., Any]
_ALTERNATIVES = {
    "dumps": "`cel.json.marshal(x)` writes JSON in the cluster, with sorted keys and no spaces",
    "loads": "`cel.json.unmarshal(x)` reads JSON in the cluster",
    "hash": "use `cel.hash.sha256(x)` or `cel.random.seededString(n, x)`",
    "openssl_sha256": "use `cel.base64.encode(cel.hash.sha256(x))`",
    "openssl_md5": "use `cel.base64.encode(cel.hash.md5(x))`",
    "set": "use a list; `list(dict.fromkeys(items))` drops repeats",
    "match": 'use `cel.method(x, "matches", pattern)`',
    "fullmatch": 'use `cel.method(x, "matches", pattern)`',
    "search": 'use `cel.method(x, "matches", pattern)`',
}


def alternative(function: Any) -> str:
    return _ALTERNATIVES.get(
        getattr(function, "__name__", ""),
        "write it with operators, f-strings and comprehensions in the project's own code, "
        "or in CEL with `cel.expr(...)`",
    )


def is_plain_call(name: str, owner: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether a list's or dict's own method is right, because it only moves values about."""
    if name == "append" and isinstance(owner, list):
        return True
    if is_irregular(owner) or name in ("count", "index", "remove", "sort", "update"):
        return False
    return not args or not (is_irregular(args[0]) or (name != "extend" and holds_symbolic(args[0])))


def _len(value: Any) -> Any:
    type_ = type_of(value)
    if isinstance(type_, ListOf | MapOf):
        return from_node(build.size(filled(value)))
    if isinstance(value, Sym):
        if type_ not in (STRING, BYTES) and not isinstance(type_, Dyn):
            raise mismatch(f"a {type_name(value)} has no length", "give a str, a list or a dict")
        return Sym(build.size(value._node))
    if is_irregular(value):
        return from_node(runs.length(runs.parts_of(value)))
    own = getattr(type(value), "__len__", None)
    return own(value) if own and calls.is_rewritten(own) else len(value)


def _base64(function: str, value: Any) -> Any:
    if not isinstance(value, Sym) or type_of(value) not in (BYTES, STRING):
        return NotImplemented
    node = value._node
    if function == "encode":
        if node.type != BYTES:
            raise TypeError("a bytes-like object is required, not 'str'")
        return Sym(build.call("bytes", BYTES, build.call("base64.encode", STRING, node)))
    spelt = node if node.type == STRING else build.call("string", STRING, node)
    return Sym(build.call("base64.decode", BYTES, spelt))


def _on_one(translation: Translation, function: Any, *, none: bool = False) -> Translation:
    """For a function of one value, which may be any of several."""

    def one(value: Any) -> Any:
        return calls.translated(translation, function, (value,), {})

    def translate(*args: Any, **keywords: Any) -> Any:
        if len(args) != 1 or keywords:
            return calls.translated(None, function, args, keywords)
        return cases(one, args[0], none=none)

    return translate


def _consuming(translation: Translation, function: Any) -> Translation:
    """For a function that takes all that its iterables yield."""

    def translate(*args: Any, **keywords: Any) -> Any:
        args = tuple(map(calls.drained, args))
        key = keywords.get("key")
        if key and args and not holds_symbolic(args):  # the keys may still be symbolic
            items = list(args[0]) if len(args) == 1 else list(args)
            keys = [calls.apply(key, item) for item in items]
            if not holds_symbolic([keys, keywords]):
                in_turn = iter(keys)
                return function(items, **{**keywords, "key": lambda _: next(in_turn)})
            return translation(items, **keywords)
        return calls.translated(translation, function, args, keywords)

    return translate


def _lazy(translation: Translation, function: Any) -> Translation:
    """For a function that only hands items on, and so is right unless their number varies."""

    def translate(*args: Any, **keywords: Any) -> Any:
        if not any(map(is_irregular, (*args, *keywords.values()))):
            return calls.natively(function, args, keywords)
        return (list if function is range else Stream)(translation(*args, **keywords))

    return translate


def _isinstance(value: Any, classes: Any) -> Any:
    def one(each: Any) -> bool:
        if isinstance(each, Sym):
            return issubclass(attributes.class_of(each), classes)
        return isinstance(each, classes)

    return cases(one, value, none=True)


def _getattr(value: Any, name: Any, default: Any = NOTHING) -> Any:
    def one(each: Any, known: str) -> Any:
        try:
            if isinstance(each, Sym) and known.startswith("__"):
                return getattr(attributes.class_of(each), known)
            return getattr(each, known)
        except (AttributeError, RenderError) as error:
            unknown = getattr(error, "codes", ["UNKNOWN_FIELD"]) == ["UNKNOWN_FIELD"]
            if default is NOTHING or not unknown:
                raise
            return default

    def by_name(each: Any) -> Any:
        return calls.translated(None, lambda known: one(each, known), (name,), {})

    return cases(by_name, value, none=default is not NOTHING)


def _hasattr(value: Any, name: Any) -> Any:
    missing = object()
    return comparisons.compare("is not", _getattr(value, name, missing), missing)


def _print(*values: Any, **keywords: Any) -> None:
    if not is_log(keywords.get("file")):  # then the text may be meant for a manifest
        calls.translated(None, print, values, keywords)
        return
    shown = (f"<{describe(each).strip('`')}>" if holds_symbolic(each) else each for each in values)
    print(*shown, **keywords)


def _fromkeys(iterable: Any, value: Any = None) -> Any:
    return mappings.from_pairs(runs.map_parts(runs.parts_of(iterable), lambda key: [(key, value)]))


def _copy(function: Translation, value: Any) -> Any:
    def one(each: Any) -> Any:
        if isinstance(type_of(each), ListOf):
            return runs.parts_of(each)
        if isinstance(type_of(each), MapOf):
            return mappings.from_pairs(mappings.pairs(each))
        return each if isinstance(each, Sym) else function(each)

    return cases(one, value, none=True)


class _Suppress(contextlib.suppress):
    """Tells `may_raise` what it would catch, and lets krender's own exceptions through."""

    def __init__(self, *exceptions: type[BaseException]) -> None:
        super().__init__(*exceptions)
        self.caught = exceptions

    def __enter__(self) -> None:
        current().catchers.append(lambda: self.caught)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        current().catchers.pop()
        return kind not in (Leave, RenderError) and super().__exit__(kind, error, traceback)


def _round(value: Any) -> Any:
    return numbers.rounded("nearest", value)


def _divmod(left: Any, right: Any) -> Any:
    return operators.binary("//", left, right), operators.binary("%", left, right)


def _format(value: Any, spec: Any = "") -> Any:
    return text.formatted(value, "", spec)


def _tuple(iterable: Any) -> Any:
    return tuple(runs.parts_of(iterable))


def _dict(*args: Any, **keywords: Any) -> Any:
    return mappings.from_pairs(mappings.as_pairs(*args, **keywords))


@functools.cache
def _table() -> dict[Any, Translation]:
    of_one: dict[Any, Translation] = {
        abs: numbers.absolute,
        base64.b64decode: partial(_base64, "decode"),
        base64.b64encode: partial(_base64, "encode"),
        float: numbers.to_float,
        int: numbers.to_int,
        len: _len,
        math.ceil: partial(numbers.rounded, "up"),
        math.floor: partial(numbers.rounded, "down"),
        math.trunc: lambda value: numbers.to_int(numbers.operand(value)),
        repr: lambda value: text.formatted(value, "r"),
        round: _round,
        str: lambda value: text.formatted(value, "s"),
    }
    consuming: dict[Any, Translation] = {
        dict: _dict,
        dict.fromkeys: _fromkeys,
        list: runs.parts_of,
        max: partial(aggregates.extreme, "max"),
        min: partial(aggregates.extreme, "min"),
        sorted: aggregates.ordered,
        sum: aggregates.total,
        tuple: _tuple,
    }
    lazy: dict[Any, Translation] = {
        enumerate: sequences.enumerated,
        iter: runs.parts_of,
        itertools.chain: iterators.chained,
        range: sequences.ranged,
        reversed: sequences.backwards,
        zip: sequences.zipped,
    }
    # These only move values about.
    carriers = (
        dataclasses.asdict, dataclasses.astuple, dataclasses.fields,
        dataclasses.is_dataclass, id, partial, slice, types.SimpleNamespace,
        typing.cast,
    )  # fmt: skip
    signs = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "truediv": "/", "or_": "|"}
    return {
        **{function: _on_one(each, function) for function, each in of_one.items()},
        **{function: _consuming(each, function) for function, each in consuming.items()},
        **{function: _lazy(each, function) for function, each in lazy.items()},
        **{function: function for function in carriers},
        **{getattr(operator, name): partial(operators.binary, s) for name, s in signs.items()},
        all: partial(iterators.until, False),
        any: partial(iterators.until, True),
        bool: _on_one(lambda value: boolean(comparisons.truth(value)), bool, none=True),
        callable: lambda value: cases(is_function, value, none=True),
        dataclasses.replace: lambda value, /, **changes: cases(
            lambda each: dataclasses.replace(each, **changes), value
        ),
        itertools.chain.from_iterable: _lazy(iterators.flattened, itertools.chain.from_iterable),
        contextlib.suppress: _Suppress,
        copy.copy: partial(_copy, copy.copy),
        copy.deepcopy: partial(_copy, copy.deepcopy),
        divmod: lambda *args: calls.translated(_divmod, divmod, args, {}),
        filter: iterators.filtered,
        format: _format,
        getattr: _getattr,
        hasattr: _hasattr,
        isinstance: _isinstance,
        map: iterators.mapped,
        next: iterators.next_item,
        object.__setattr__: partial(stores.set_attribute, object.__setattr__),
        print: _print,
        setattr: partial(stores.set_attribute, setattr),
        type: _on_one(attributes.class_of, type, none=True),
    }


def translation(function: Any) -> Translation | None:
    try:
        return _table().get(function)
    except TypeError:  # a method of something that cannot be hashed
        return None


def is_always(function: Any) -> bool:
    """Whether it needs its translation even for ordinary arguments."""
    return any(function is each for each in (contextlib.suppress, sorted, min, max, map, filter))
