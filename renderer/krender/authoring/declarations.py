"""What files declare at module level, noted while they load."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Location, refuse, user_location
from krender.core.objects import Object
from krender.core.options import Settings
from krender.load.hook import loading_file
from krender.trace.values import running

if TYPE_CHECKING:
    from krender.authoring.apps import Application, Group
    from krender.authoring.compositions import Composition
    from krender.authoring.instances import Instance
    from krender.load.kustomization import Document


class Published(NamedTuple):
    composition: Composition[Any, Any]
    location: Location | None


class Plain(NamedTuple):
    object: Object
    location: Location | None
    wave: int | None = None
    hand_written: bool = False  # it was YAML already


@dataclass
class Declarations:
    settings: Settings
    # Each with the file whose loading declared it. Only those of entry files are rendered.
    items: list[tuple[str | None, Published | Plain | Instance]] = field(default_factory=list)
    yaml_read: set[Path] = field(default_factory=set)
    yaml_found: dict[tuple[Path, str], list[Document]] = field(default_factory=dict)
    yaml_passed_over: dict[Path, Location | None] = field(default_factory=dict)  # by which call
    parameters_read: set[str] = field(default_factory=set)
    warnings: list[Diagnostic] = field(default_factory=list)
    assumed: list[Assumed] = field(default_factory=list)
    folders: set[Path] = field(default_factory=set)  # of the render
    applications: list[tuple[str | None, Application]] = field(default_factory=list)
    groups_loading: list[tuple[str | None, Group]] = field(default_factory=list)
    groups: list[tuple[str | None, Group]] = field(default_factory=list)  # those of entry files


_open: list[Declarations] = []
# By file, what is assumed outside a render, as when a test imports a composition file.
assumed_on_import: dict[str, list[Assumed]] = {}


@contextmanager
def collecting(declarations: Declarations) -> Iterator[None]:
    _open.append(declarations)
    try:
        yield
    finally:
        _open.pop()


def collector() -> Declarations | None:
    """None outside a render, as when a test imports a composition file."""
    return _open[-1] if _open else None


def reading_from() -> tuple[Path, Path]:
    """The calling file's folder, and the root that a path from it must stay in."""
    caller = user_location()
    base = Path(caller.file).parent if caller else Path()
    return base, _open[-1].settings.root if _open else Path(base.resolve().anchor)


def declare(what: str, item: Published | Plain | Instance) -> None:
    if running.trace is not None:
        raise refuse(
            "INSIDE_COMPOSITION",
            f"{what} is rendered beside the RGDs, so it cannot be declared inside a composition",
            fix="move it to module level, or use `resource(id, {...})` for a part of the graph",
        )
    if (declarations := collector()) is not None:
        declarations.items.append((loading_file(), item))


def checked_wave(wave: Any) -> int | None:
    if wave is not None and type(wave) is not int:
        raise refuse("INVALID_WAVE", "a sync wave must be an int", fix="write `wave=5`")
    return wave


def manifest(
    obj: Mapping[str, Any], /, wave: int | None = None, *, keep_none: bool = False
) -> None:
    """A plain object, rendered beside the RGDs. None is left out, or with `keep_none` is null."""
    from krender.authoring.plain import as_json

    made = as_json(obj, keep_none=keep_none)
    declare("`manifest`", Plain(made, user_location(), checked_wave(wave)))


@overload
def parameter(name: str, default: str) -> str: ...
@overload
def parameter(name: str, default: None = None) -> str | None: ...
def parameter(name: str, default: str | None = None) -> str | None:
    """A value from `-p name=value`, the Application or the kustomize config."""
    if (declarations := collector()) is None:
        return default
    declarations.parameters_read.add(name)
    return declarations.settings.parameters.get(name, default)
