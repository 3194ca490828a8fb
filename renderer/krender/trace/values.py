"""What a composition holds in place of the values that only the cluster will know.

A `Sym` is one expression. A `Choice` is either of two Python values, so an optional field is a
choice between a `Sym` and None. Lists and dicts stay real lists and dicts, so that aliases see
each change; what they hold only sometimes stands inside them as `When`, `Each` and `Extra`.
"""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Iterable
from functools import cache, partial
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from krender.core.diagnostics import RenderError, refuse
from krender.expr.nodes import Index, Literal, Node, Select, Var
from krender.trace import build

if TYPE_CHECKING:
    from krender.trace.state import Trace


class _Running(threading.local):
    trace: Trace | None = None


running = _Running()
_store = object.__setattr__  # several times as fast as through `Symbolic.__setattr__`


def untranslatable(message: str, fix: str) -> RenderError:
    return refuse("UNTRANSLATABLE", message, fix=fix)


def mismatch(message: str, fix: str) -> RenderError:
    return refuse("TYPE_MISMATCH", message, fix=fix)


def path_of(node: Node) -> str | None:
    """The reference as its author would write it. Other nodes may hold a secret."""
    match node:
        case Select(Var("schema"), name):
            return {"metadata": "meta"}.get(name, name)
        case Var(name):
            return "item" if name.startswith("%") else name
        case Select(operand, name) if parent := path_of(operand):
            return f"{parent}.{name}"
        case Index(operand, key) if parent := path_of(operand):
            return f"{parent}[{key.value!r}]" if isinstance(key, Literal) else f"{parent}[...]"
    return None


def describe(value: object) -> str:
    path = path_of(value._node) if isinstance(value, Sym) else None
    return f"`{path}`" if path else "this value"


@cache
def _runtime() -> Any:
    from krender.trace import runtime

    return runtime


def _to_runtime(name: str, *first: str, reflected: bool = False) -> Callable[..., Any]:
    def forward(*operands: Any, **keywords: Any) -> Any:
        return getattr(_runtime(), name)(*first, *operands[:: -1 if reflected else 1], **keywords)

    return forward


def _refused(action: str, fix: str) -> Callable[..., NoReturn]:
    def raising(self: Symbolic, *_: object) -> NoReturn:
        if isinstance(self, Unusable):
            raise self._error()
        raise untranslatable(f"{describe(self)} is known only in the cluster, so {action}", fix)

    return raising


class Symbolic:
    """Attributes start with `_`, since every other name may be a field of the value."""

    __slots__ = ("_trace",)
    _trace: Trace | None

    def __init__(self) -> None:
        _store(self, "_trace", running.trace)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _runtime().attribute(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise read_only(self)
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        if running.trace is not None:
            str(self)
        return f"<{describe(self).strip('`')}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Symbolic:
        """Nodes are immutable, but a choice or a run may hold lists and dicts."""
        if not isinstance(self, (Choice, When, Each)):
            return self
        held = (getattr(self, name) for name in self.__match_args__)
        copies: list[Any] = [x if isinstance(x, Node) else copy.deepcopy(x, memo) for x in held]
        return type(self)(*copies)

    __bool__ = _refused(
        "Python cannot branch on it here",
        "test it with `if` in a plain function of the project: not in a generator, a class body, "
        "a sort key or code that is installed",
    )
    __iter__ = __len__ = __contains__ = _refused(
        "Python cannot go through it here",
        "use a `for` or a comprehension in a plain function of the project",
    )
    __hash__ = _refused(
        "it cannot be hashed, cached or put in a set",
        "use a list or a dict; `list(dict.fromkeys(items))` drops repeats",
    )
    __str__ = __format__ = _refused(
        "it has no text yet", "build the text with an f-string in a function of the project"
    )
    __index__ = __float__ = _refused(
        "it is no number yet", "use operators, or `int()` and `float()` in the project's code"
    )
    __getitem__ = _to_runtime("getitem")
    __call__ = _to_runtime("call_symbolic")
    __neg__ = _to_runtime("unary", "-")
    __pos__ = _to_runtime("unary", "+")
    __invert__ = _to_runtime("unary", "~")


COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@",
}  # fmt: skip
for _name, _sign in COMPARISONS.items():
    setattr(Symbolic, f"__{_name}__", _to_runtime("compare", _sign))
for _name, _sign in OPERATORS.items():
    setattr(Symbolic, f"__{_name}__", _to_runtime("binary", _sign))
    setattr(Symbolic, f"__r{_name}__", _to_runtime("binary", _sign, reflected=True))


def read_only(value: object) -> RenderError:
    return refuse(
        "READ_ONLY_VALUE",
        f"{describe(value)} comes from the cluster and cannot be changed in place",
        fix="build a new value, as in `[*items, x]` or `{**labels, key: value}`",
    )


class Sym(Symbolic):
    """One expression. An observed one is read from a resource, where any field may be missing."""

    __slots__ = __match_args__ = ("_node", "_observed")
    _node: Node
    _observed: bool

    def __init__(self, node: Node, observed: bool = False) -> None:
        _store(self, "_trace", running.trace)
        _store(self, "_node", node)
        _store(self, "_observed", observed)

    def _changed(self, change: Callable[[Node], Node]) -> Sym:
        return self if (node := change(self._node)) == self._node else Sym(node, self._observed)

    def _whole(self) -> Node:
        """The node, for a use of all of the value."""
        return self._node

    def _member(self, name: str) -> Any:
        """An attribute that is not simply a field of the node, or else None."""
        return None


class Choice(Symbolic):
    __slots__ = __match_args__ = ("_test", "_then", "_otherwise")

    def __init__(self, test: Node, then: Any, otherwise: Any) -> None:
        super().__init__()
        self._test, self._then, self._otherwise = test, then, otherwise


class Unusable(Symbolic):
    """Stands where no value can, and is refused by whatever reads it."""

    __slots__ = ("_reason",)

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__()
        self._reason = code, message, fix

    def _error(self) -> RenderError:
        code, message, fix = self._reason
        return refuse(code, message, fix=fix)


UNBOUND = Unusable(
    "VARIABLE_NOT_ALWAYS_SET",
    "a variable that is read here is set in only some of the branches above",
    "give it a value before the `if`, or in every branch",
)
ABSENT = Unusable(
    "KEY_NOT_ALWAYS_SET",
    "the key that is read here is not always in the dict",
    "use `.get(key, default)`, test it with `in` first, or add the missing keys",
)


class Run(Symbolic):
    """Inside a list or tuple: any number of its elements."""

    __slots__ = ()


class When(Run):
    """The items, if the test holds."""

    __slots__ = __match_args__ = ("_test", "_items")

    def __init__(self, test: Node, items: list[Any]) -> None:
        super().__init__()
        self._test, self._items = test, items


class Each(Run):
    """The items, once for each element of the source. `whole` is a map that they spell out."""

    __slots__ = __match_args__ = ("_variable", "_source", "_items", "_whole")

    def __init__(
        self, variable: Var, source: Node, items: list[Any], whole: Sym | None = None
    ) -> None:
        super().__init__()
        self._variable, self._source, self._items, self._whole = variable, source, items, whole


class Stream(list[Any]):
    """What `zip`, `map` and the like give for a symbolic list. Like theirs, it serves once."""


class View(list[Any]):
    """The keys, values or items of a dict that has runs."""


class Extra:
    """A dict's last key. Its value lists further (key, value) pairs and runs; the last one wins."""

    def __repr__(self) -> str:
        return repr(Sym(build.TRUE))

    def __deepcopy__(self, memo: object) -> Extra:
        return self


EXTRA = Extra()
NOTHING: Any = object()  # an argument that was not given
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_LEAVES = frozenset({str, int, float, bool, bytes, type(None)})


def attributes_of(value: object) -> dict[str, Any]:
    """An ordinary object's own attributes, in slots or not."""
    if isinstance(value, (type, ModuleType, FunctionType)):
        return {}
    found = {}
    for cls in type(value).__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if type(slot).__name__ == "member_descriptor" and not name.startswith("__"):
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return found | object.__getattribute__(value, "__dict__") if has_dict(value) else found


def has_dict(value: object) -> bool:
    return type(value).__dictoffset__ != 0


def contents(value: object) -> Iterable[Any]:
    """What an ordinary value holds directly."""
    if isinstance(value, dict):
        return dict.values(value)
    if isinstance(value, (list, tuple)):
        return value
    if is_view(value):
        return [dict(value.mapping)]  # type: ignore[attr-defined]
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, partial):
        return [*value.args, *value.keywords.values()]
    return attributes_of(value).values()


def holds_symbolic(value: object) -> bool:
    if type(value) in _LEAVES:
        return False
    pending: list[Any] = [value]
    seen: dict[int, object] = {}
    while pending:
        each = pending.pop()
        if type(each) in _LEAVES or id(each) in seen:
            continue
        if isinstance(each, (Symbolic, Stream)) or has_extra(each):
            return True
        seen[id(each)] = each
        pending.extend(contents(each))
    return False


def has_extra(value: object) -> bool:
    return isinstance(value, dict) and dict.__contains__(value, EXTRA)


def has_runs(value: object) -> bool:
    return isinstance(value, (list, tuple)) and any(isinstance(each, Run) for each in value)


def is_irregular(value: object) -> bool:
    """Whether Python's own `len`, `for` or `in` would be wrong about it."""
    if is_view(value):
        return EXTRA in value.mapping  # type: ignore[attr-defined]
    return isinstance(value, (Symbolic, Stream)) or has_runs(value) or has_extra(value)


def is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, Symbolic)


def is_view(value: object) -> bool:
    return isinstance(value, _VIEWS)


def from_node(node: Node) -> Any:
    return node.value if isinstance(node, Literal) else Sym(node)
