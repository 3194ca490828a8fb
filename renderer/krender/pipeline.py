"""A render, stage by stage: load, trace, compile, check, emit. It gives everything or nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from krender.assembly.finishing import finish
from krender.assembly.gathering import Assembly
from krender.authoring.compositions import Composition, checked_composition
from krender.authoring.declarations import (
    Declarations,
    Plain,
    Published,
    assumed_on_import,
    collecting,
)
from krender.authoring.instances import Instance, as_spec
from krender.checks.silences import unknown_silences
from krender.core.diagnostics import Diagnostic, Location, Problems, suggest, user_location
from krender.core.options import Rendered, Settings
from krender.core.text import read_bytes
from krender.core.yamlio import load_objects
from krender.load.discovery import Source
from krender.load.modules import importable
from krender.load.settings import load_settings


def render(sources: Sequence[Source], settings: Settings) -> Rendered:
    assembly, declarations = _load(sources, settings)
    if not declarations.groups:
        return finish(assembly)
    from krender.groups.tree import finish_groups

    return finish_groups(assembly, declarations, _load)


def _load(sources: Sequence[Source], settings: Settings) -> tuple[Assembly, Declarations]:
    problems, declarations = Problems(), Declarations(settings)
    declarations.folders = {each.folder for each in sources}
    commented: list[Path] = []
    assembly = Assembly(settings, problems)
    passed = {file: _read_yaml(file, settings) for each in sources for file in each.yaml_files}
    assembly.learn_kinds(plain for found, _ in passed.values() for plain in found)
    for source in sorted(sources, key=lambda each: each.folder):
        with collecting(declarations), importable(settings.root, source.folder) as project:
            for entry in sorted(source.entries):
                with problems.collecting(Location(str(entry))):
                    project.run(entry)
            # Traced while the modules are loaded, since a function may import one.
            assembly.add(_of_entries(declarations, project.entries, problems))
            commented += project.commented
    for file, (found, errors) in sorted(passed.items()):
        if file.resolve() not in declarations.yaml_read:
            problems.add(*errors)
            assembly.add(found)
    problems.add(*declarations.warnings)
    read = [*commented, *passed, *declarations.yaml_read]
    problems.add(*unknown_silences(read, settings))
    if not problems.has_errors:
        _warn_of_unread_parameters(declarations, problems)
        _warn_of_unread_yaml(declarations, passed, problems)
    return assembly, declarations


def render_composition(
    comp: Composition[Any, Any],
    spec: Any,
    *,
    name: str = "test",
    namespace: str = "default",
    artifacts: Mapping[str, Mapping[str, str]] | None = None,
    **settings: Any,
) -> Rendered:
    """One instance of a loaded composition, with every RGD that it needs."""
    comp, where = checked_composition(comp), user_location()
    known = load_settings(Path(where.file if where else "."), **settings)
    home = namespace if comp.namespaced else None
    one = Instance(comp, name, home, as_spec(comp, spec), artifacts, {}, {}, None, where)
    assembly = Assembly(known, Problems(), publish_all=True)
    declarations, defined = Declarations(known), comp.definition.location
    declarations.assumed += assumed_on_import.get(defined.file, ()) if defined else ()
    with collecting(declarations):
        assembly.add([one])
    assembly.problems.add(*declarations.warnings)
    # Direct mode renders neither the RGDs nor the instance, and a preview needs both.
    unrendered = [each.object for each in assembly.outputs if known.mode == "direct"]
    rendered = finish(assembly)
    return replace(rendered, objects=(*unrendered, *rendered.objects))


def _read_yaml(file: Path, settings: Settings) -> tuple[list[Plain], list[Diagnostic]]:
    problems, found = Problems(), []
    with problems.collecting():
        objects = load_objects(read_bytes(file, settings.root), str(file))
        found = [Plain(obj, location, hand_written=True) for obj, location in objects]
    return found, problems.found


def _of_entries(
    declarations: Declarations, entries: set[str], problems: Problems
) -> list[Published | Plain | Instance]:
    """An imported file's objects belong to the render of that file, so none has two owners."""
    items, declarations.items = declarations.items, []
    groups, declarations.groups_loading = declarations.groups_loading, []
    declarations.groups += [each for each in groups if each[0] in entries]
    for file, item in (*items, *groups):
        private = file is not None and Path(file).name.startswith("_")  # the entry of no render
        if private and file not in entries and not isinstance(item, Published):
            message = "this is declared as its file is imported, and so is never rendered"
            fix = "move it to a composition file, or into a function that one calls"
            problems.add(Diagnostic("NOT_RENDERED", message, fix, item.location, None, "warning"))
    return [item for file, item in items if file in entries]


def _warn_of_unread_yaml(
    declarations: Declarations, passed: Iterable[Path], problems: Problems
) -> None:
    if over := declarations.yaml_passed_over:
        from krender.load.manifests import left_out

        taken = declarations.yaml_read | {file.resolve() for file in passed}
        unread = {file: call for file, call in over.items() if file not in taken}
        problems.add(*left_out(unread, declarations.settings.root))


def _warn_of_unread_parameters(declarations: Declarations, problems: Problems) -> None:
    for name in sorted(declarations.settings.parameters.keys() - declarations.parameters_read):
        fix = suggest(name, declarations.parameters_read)
        message = f"nothing reads the parameter `{name}`"
        problems.add(Diagnostic("UNUSED_PARAMETER", message, fix, severity="warning"))
