"""`@frozen` is `@dataclass(frozen=True)` at a tenth of its cost at import, and half for each value.

`dataclass` compiles six methods for each class, which was a fifth of a small render's time.
"""

from __future__ import annotations

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_T]) -> type[_T]:
    """The class stays a dataclass. It takes no `default_factory` and no `__post_init__`."""
    made: Any = cls
    made.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out a signature
    dataclass(made, init=False, repr=False, eq=False)
    assert not hasattr(cls, "__post_init__")
    assert all(each.default_factory is MISSING for each in fields(made))
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equal(self: object, other: object) -> Any:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or compared(self) == compared(other)

    def first_init(self: object, /, *args: Any, **keywords: Any) -> None:
        made.__init__ = _compiled_init(made)
        made.__init__(self, *args, **keywords)

    if "__eq__" not in vars(cls):
        made.__eq__, made.__hash__ = equal, lambda self: hash(compared(self))
    if "__repr__" not in vars(cls):
        made.__repr__ = _shown
    made.__init__, made.__setattr__, made.__delattr__ = first_init, _refuse, _refuse
    return cls


def changed(value: _T, /, **fields: Any) -> _T:
    """As `dataclasses.replace`, in a fifth of its time. It copies cached properties too."""
    made = object.__new__(type(value))
    made.__dict__.update(value.__dict__, **fields)
    return made


def _compiled_init(cls: Any) -> Any:
    defaults = {each.name: each.default for each in fields(cls) if each.default is not MISSING}
    by_place, by_name = (
        [
            f"{each.name}={each.name}" if each.name in defaults else each.name
            for each in fields(cls)
            if each.kw_only == kw_only
        ]
        for kw_only in (False, True)
    )
    parameters = ", ".join(["self", *by_place, *["*"] * bool(by_name), *by_name])
    stores = "".join(f"; own[{each.name!r}] = {each.name}" for each in fields(cls))
    exec(f"def __init__({parameters}): own = self.__dict__{stores}", defaults)
    defaults["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return defaults["__init__"]


def _shown(self: Any) -> str:
    parts = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"


def _refuse(self: object, name: str, *_: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change field {name!r}")
