"""Changes to an object from `yaml_file`, each at a path such as `spec.containers[web].image`."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from krender.authoring import options
from krender.authoring.handles import Handle
from krender.authoring.plain import as_json
from krender.core.diagnostics import Diagnostic, Location, RenderError, suggest, user_location
from krender.core.yaml_lines import ItemName, Steps, layered, steps_of
from krender.expr.types import DYN, Dyn, ListOf, MapOf, Struct, Type
from krender.load.kustomization import Document
from krender.schemas.catalog import Kind, object_meta
from krender.trace import calls, mappings
from krender.trace.fitting import type_at
from krender.trace.places import choose, or_default
from krender.trace.reading import type_name
from krender.trace.values import (
    ABSENT,
    Choice,
    has_runs,
    is_function,
    mismatch,
    running,
    untranslatable,
)


class Override:
    """New values for one object of `yaml_file`, by path, and the options of any resource."""

    __slots__ = ("fields", "location", "options")

    def __init__(
        self,
        fields: Mapping[str, Any] | None = None,
        /,
        *,
        ready_when: Callable[[Any], bool] | None = None,
        include_when: bool = True,
        depends_on: Sequence[Handle | Sequence[Handle] | None] = (),
        deletion_policy: str | None = None,
    ) -> None:
        self.fields = by_constant_key(fields, "an override")
        self.location = user_location()
        given = zip(
            options.NAMES,
            (ready_when, include_when, depends_on, deletion_policy),
            (None, True, (), None),
            strict=True,
        )
        self.options = {name: value for name, value, default in given if value is not default}


class _BadPath(Exception):
    """With a message and a fix."""


def by_constant_key(given: Any, what: str) -> dict[str, Any]:
    given = or_default(given, {})
    for side in _sides(given):
        if isinstance(given, Choice) and (isinstance(side, Override) or is_function(side)):
            message = "an `Override` or a function must be the same for every instance"
            raise untranslatable(message, "put the condition inside it, around a value or a dict")
        if not mappings.is_mapping(side):
            raise mismatch(f"{what} must be a dict, not {type_name(side)}", "write it as a dict")
    known = mappings.by_key(mappings.pairs(given)) if running.trace else dict(given)
    if known is None or not all(isinstance(key, str) for key in known):
        raise untranslatable(f"the keys of {what} must be constant strings", "write each by name")
    return known


def _sides(value: Any) -> list[Any]:
    return _sides(value._then) + _sides(value._otherwise) if isinstance(value, Choice) else [value]


def _called(function: Callable[[Any], Any], argument: Any) -> Any:
    return calls.apply(function, argument) if running.trace else function(argument)


def override_of(given: Any, handles: Mapping[str, Any]) -> Override:
    given = _called(given, handles) if is_function(given) else given
    return given if isinstance(given, Override) else Override(given)


def in_namespace(document: Document, namespace: Any, kind: Kind | None) -> Document:
    """If it needs one and has none. A mistake in the name is then the caller's."""
    if document.metadata.get("namespace") not in (None, "") or (kind and not kind.namespaced):
        return document
    metadata = {key: each for key, each in document.metadata.items() if key != "namespace"}
    if namespace is None:
        return document.with_metadata(metadata)
    made, caller = document.with_metadata(metadata | {"namespace": namespace}), user_location()
    changed = [(("metadata", "namespace"), lambda: caller)]
    return made._replace(location=layered(made.location, made.object, overrides=changed))


def overridden(document: Document, id_: str, override: Override, kind: Kind | None) -> Document:
    if not override.fields:
        return document
    obj, changed = document.object, []
    for path, value in override.fields.items():
        line = partial(_line_of, override.location, id_, path)
        try:
            if not (steps := steps_of(path)):
                raise _BadPath("this is no path", 'write `spec.ports[0].port` or `data["a.b"]`')
            if steps[0] in ("apiVersion", "kind") or steps == ["metadata"]:
                raise _BadPath(f"`{path}` cannot be replaced", "change the YAML, or a field of it")
            taken: list[str | int] = []
            _check_spelling(obj, kind.type if kind else DYN, steps, removes=value is None)
            obj = _set(obj, steps, value, taken)
        except _BadPath as bad:
            message, fix = bad.args
            problem = Diagnostic("INVALID_OVERRIDE", message, fix, line(), f"{id_}.{path}")
            raise RenderError(problem) from None
        if value is not None:
            changed.append((taken, line))
    return document._replace(
        object=obj, location=layered(document.location, obj, overrides=changed)
    )


def _check_spelling(value: Any, type_: Type, steps: Steps, *, removes: bool) -> None:
    """The slips that would change nothing, or the wrong thing, and that no later check can see."""
    for n, step in enumerate(steps):
        if isinstance(step, int | ItemName):
            items = value if isinstance(value, list) else []
            found = (x for at, x in enumerate(items) if step in (at, _name_of(x)))
            value, type_ = next(found, None), type_.item if isinstance(type_, ListOf) else DYN
            continue
        written = value if isinstance(value, dict) else {}
        if step not in written:
            keys = [".".join(map(str, steps[n:end])) for end in range(len(steps), n + 1, -1)]
            for key in (each for each in keys if each in written or _holds_scalars(type_)):
                raise _BadPath(f"the dots of `{key}` are read as steps", f'write `["{key}"]`')
            closed = type_.members if isinstance(type_, Struct) and not type_.open else None
            if removes and closed is not None and step not in closed:
                raise _BadPath(f"there is no field `{step}` to remove", suggest(step, closed))
        value = written.get(step)
        type_ = object_meta() if (n, step) == (0, "metadata") else type_at(type_, step)


def _holds_scalars(type_: Type) -> bool:
    if not isinstance(type_, MapOf) or isinstance(type_.value, Struct | MapOf | ListOf):
        return False
    return not isinstance(type_.value, Dyn) or bool(type_.value.only)


def _name_of(item: Any) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None


def _set(parent: Any, steps: Steps, value: Any, taken: list[str | int]) -> Any:
    """A changed copy. `taken` gets the steps, by index, as far as the first field that is new."""
    step, rest = steps[0], steps[1:]
    is_item = isinstance(step, int | ItemName)
    if parent is None:
        if value is None:
            return None
        parent, taken = [] if is_item else {}, [*taken]
    made: Any
    place: Any
    if is_item and isinstance(parent, list) and not has_runs(parent):
        place = _index(parent, step, may_add=not rest and value is not None)
        made, old = [*parent], parent[place] if place < len(parent) else None
    elif not is_item and isinstance(parent, dict):
        place, made, old = step, {**parent}, parent.get(step)
    else:
        fix = "correct the path, or set that field as a whole"
        if isinstance(parent, dict | list):
            fix = f'write a key as `["{step}"]`' if is_item else f"write an item as `[{step}]`"
        holder = f"`{taken[-1]}`" if taken else "the object"
        raise _BadPath(f"{holder} is a {type_name(parent)}, with no such `{step}` in it", fix)
    taken.append(place)
    name = str(step) if isinstance(step, ItemName) else None
    new = _set(old, rest, value, taken) if rest else _new_value(value, old, name)
    if isinstance(made, list):
        made[place : place + 1] = [] if new is None else [new]
    elif new is None:
        made.pop(place, None)
    else:
        made[place] = new
    return made


def _index(items: list[Any], step: str | int, *, may_add: bool) -> int:
    if isinstance(step, int):
        if step < len(items) + may_add:
            return step
        raise _BadPath(f"the list has no item {step}", f"count from 0; its length is {len(items)}")
    names = [*map(_name_of, items)]
    if names.count(step) > 1:
        raise _BadPath(f"several items are named `{step}`", "write the index, as in `[0]`")
    if step in names:
        return names.index(step)
    if may_add:
        return len(items)
    fix = suggest(step, filter(None, names)) if any(names) else "write the index, as in `[0]`"
    raise _BadPath(f"the list has no item named `{step}`", fix)


def _new_value(value: Any, old: Any, name: str | None) -> Any:
    if isinstance(value, Choice):
        sides = (_new_value(side, old, name) for side in (value._then, value._otherwise))
        return choose(value._test, *sides)
    if value is ABSENT:  # the path is in the override for some instances only
        return old
    if is_function(value):
        return _new_value(_called(value, deepcopy(old)), old, name)
    if name is not None and isinstance(value, dict):
        value = {"name": name, **value}
    elif name is not None and isinstance(value, str | int | float | list):
        fix = f'give a dict, or add a field to the path; a dict\'s key is written `["{name}"]`'
        raise _BadPath(f"`[{name}]` is an item of a list, and must be a dict", fix)
    return value if running.trace or value is None else as_json(value)


def _line_of(where: Location | None, id_: str, path: str) -> Location | None:
    """The line that has the path, or its end if it is an f-string, in a statement with many."""
    if where is None:
        return None
    last = where.line + where.statement().count("\n")
    lines = [each.replace("'", '"') for each in linecache.getlines(where.file)[:last]]
    span = range(where.line - 1, len(lines))
    start = next((n for n in span if f'"{id_}":' in lines[n]), span.start)
    ends = [f'"{path}', *("}" + path[n:] for n, each in enumerate(path) if each in ".[")]
    found = (n for end in ends for n in range(start, len(lines)) if f'{end}":' in lines[n])
    return Location(where.file, next(found, span.start) + 1)
