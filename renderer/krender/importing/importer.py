"""Writes Python, renders it, and makes plainer what differs, until it is proved or refused."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Object, dig, group_kind, identity, is_crd, is_rgd, served_kind
from krender.core.options import Settings
from krender.core.yaml_lines import field_line, steps_of
from krender.expr.nodes import Select, Var, walk
from krender.importing import remarks, typekro
from krender.importing.comparison import Comparison, slots_of
from krender.importing.documents import Document, as_authored
from krender.importing.expressions import Forms
from krender.importing.module import Block, Origin, Rgd, written_module
from krender.importing.source import Source
from krender.importing.trial import FILE, Trial, changes, metadata_changes, render_text
from krender.rgd.graph import expressions_in
from krender.rgd.kinds import catalog_of, rgds_by_kind
from krender.rgd.reader import read_graph
from krender.rgd.written import written_graph

_METADATA = {"name": str, "namespace": str, "labels": dict, "annotations": dict}
_KEEP_AS_YAML = "keep this object as YAML beside the Python, where krender passes it through"


class Imported(NamedTuple):
    python: str
    warnings: tuple[Diagnostic, ...]


def import_objects(
    found: Sequence[tuple[Object, Location]],
    settings: Settings,
    *,
    factories: bool | None = None,
    migrate_v032: bool = False,
) -> Imported:
    """With `factories` None, CRDs become factories if there is nothing else."""
    documents = [Document(*pair) for pair in found]
    crds = [each for each in documents if is_crd(each.object)]
    if not (crds if factories else documents):
        message = f"the input holds no {'CRD' if factories else 'Kubernetes object'}"
        raise RenderError(Diagnostic("IMPORT_EMPTY", message, "check the file, or what prints it"))
    if factories or (factories is None and len(crds) == len(documents)):
        from krender.importing.factories import written_factories

        return Imported(written_factories(crds), ())
    plain = replace(settings, mode="kro", lifecycle="plain", strict=False)
    return _Import(documents, plain, migrate_v032).run()


class _Import:
    def __init__(self, documents: list[Document], settings: Settings, migrate_v032: bool) -> None:
        self.settings, self.warnings, problems = settings, Problems(), Problems()
        objects = [each.object for each in documents]
        self.catalog = catalog_of(objects, settings.crds)
        for each in documents:
            with problems.collecting(each.location):
                _check_metadata(each)
                if is_rgd(each.object):
                    written_graph(each.object, each.location, self.catalog, settings)
                    typekro.update_bindings(each, allowed=migrate_v032)
                self.warnings.add(*remarks.about_input(each))
        problems.raise_errors()
        self.catalog = catalog_of(objects, settings.crds)
        kinds = rgds_by_kind(objects)
        of_kro = (is_rgd(each) or group_kind(each) in kinds for each in objects)
        documents = [
            Document(as_authored(each.object, of_kro=own), each.location)
            for each, own in zip(documents, of_kro, strict=True)
        ]
        self.plain = [
            x for x in documents if not is_rgd(x.object) and group_kind(x.object) not in kinds
        ]
        self.restored: list[Document] = []
        self.rgds = [self.rgd(each, documents) for each in documents if is_rgd(each.object)]
        self.artifacts = typekro.artifact_names(objects)

    def rgd(self, document: Document, documents: list[Document]) -> Rgd:
        rgd = copy.deepcopy(document.object)
        instances = [each for each in documents if group_kind(each.object) == served_kind(rgd)]
        others = [each.object for each in self.plain]
        copies = typekro.restore_namespace(rgd, [each.object for each in instances], others)
        self.restored += [each for each in self.plain if each.object in copies]
        self.plain = [each for each in self.plain if each.object not in copies]
        graph = read_graph(rgd, self.catalog, kro_version=self.settings.kro_version)
        return Rgd(document, Source(rgd, graph), instances, Forms())

    def run(self) -> Imported:
        while True:  # each turn makes an expression plainer, and each has a plainest form
            module = written_module(self.rgds, self.plain, self.artifacts)
            text = "".join(f"{line}\n" for _, line in module)
            try:
                trial = render_text(text, self.settings, self.catalog)
            except RenderError as error:
                errors = [
                    (_origin(x, module), x) for x in error.diagnostics if x.severity == "error"
                ]
                if not any([_fall_back(*each) for each in errors]):  # noqa: C419
                    raise RenderError(*(_relocated(*each, module) for each in errors)) from None
                continue
            if self.is_proved(trial):
                notes = (x for each in self.rgds for x in remarks.about_records(each, trial))
                return Imported(text, (*self.warnings.found, *notes))

    def is_proved(self, trial: Trial) -> bool:
        """False if it is worth another attempt."""
        lasting, again = [*self.changed_objects(trial)], False
        for rgd in self.rgds:
            moved: set[object] = set()
            comparison = Comparison(rgd.source, trial.sources[served_kind(rgd.source.rgd)])
            for path, slots in comparison.differences():
                for group in slots:
                    if moved.intersection(group) or rgd.forms.fall_back(group):
                        moved.update(group)
                        again = True
                        break
                else:
                    lasting.append(_inexact(rgd.document, path))
        if lasting and not again:
            raise RenderError(*lasting)
        return not again

    def changed_objects(self, trial: Trial) -> Iterator[Diagnostic]:
        pairs: list[tuple[Document, Source | None]] = [(each, None) for each in self.plain]
        for rgd in self.rgds:
            old, new = rgd.source.rgd, trial.objects[identity(rgd.source.rgd)]
            paths = metadata_changes(old["metadata"], new["metadata"])
            yield from (_inexact(rgd.document, path) for path in paths)
            pairs += [(each, rgd.source) for each in rgd.instances]
        for each, source in (*pairs, *((each, None) for each in self.restored)):
            paths = changes(each.object, trial.objects.get(identity(each.object)), source)
            yield from (_inexact(each, path) for path in paths)


def _check_metadata(document: Document) -> None:
    for field, shape in _METADATA.items():
        if not isinstance(dig(document.object, "metadata", field), shape | None):
            wanted = "a string" if shape is str else "a map"
            message, fix = f"`{field}` is not {wanted}", f"write it as {wanted}"
            where = field_line(document.location, ("metadata", field))
            raise RenderError(Diagnostic("TYPE_MISMATCH", message, fix, where, sensitive=True))


def _origin(diagnostic: Diagnostic, module: Block) -> Origin | None:
    where = diagnostic.location
    return module[where.line - 1][0] if where and where.file == FILE and where.line else None


def _fall_back(origin: Origin | None, diagnostic: Diagnostic) -> bool:
    """The expression that the refusal names, or else those of its statement."""
    if origin is None or origin.rgd is None:
        return False
    forms, graph, owner = origin.rgd.forms, origin.rgd.source.graph, origin.owner
    tree = graph.resources[owner].body if owner in graph.resources else graph.status
    named = (x for x in expressions_in(tree) if f"{owner}.{x.path}" == diagnostic.path)
    slots = [x for each in (owner, f"{owner}/ready", f"{owner}/text") for x in forms.of(each)]
    stated = [(by, test) for test, by in origin.rgd.source.conditions.get(owner, {}).items()]
    groups = [
        [slot for each in named for slot in slots_of(owner, each.node)],
        [x for x in slots if not all(isinstance(each, Select | Var) for each in walk(x[1]))],
        [*slots, *stated],
    ]
    return any(forms.fall_back(group) for group in groups)


def _relocated(origin: Origin | None, diagnostic: Diagnostic, module: Block) -> Diagnostic:
    """At the YAML, since nobody has seen the Python."""

    def in_yaml(place: re.Match[str]) -> str:
        other = module[int(place[1]) - 1][0]
        return str(other.document.location) if other else "another line"

    places = re.escape(Location(FILE, 0).shown_file) + r":(\d+)"
    message, fix = (re.sub(places, in_yaml, x) for x in (diagnostic.message, diagnostic.fix))
    if origin is None:
        return replace(diagnostic, message=message, fix=fix, location=None)
    if diagnostic.code != "DUPLICATE_OBJECT":  # which YAML may not hold either
        fix += f"; or {_KEEP_AS_YAML}"
    steps = _steps(origin.document, diagnostic.path or origin.owner)
    made = origin.document.problem(diagnostic.code, message, fix, steps)
    return replace(made, path=diagnostic.path)


def _inexact(document: Document, path: str) -> Diagnostic:
    message = "Python has no way to say exactly this"
    made = document.problem("IMPORT_NOT_EXACT", message, _KEEP_AS_YAML, _steps(document, path))
    return replace(made, path=path)


def _steps(document: Document, path: str) -> list[str | int]:
    """From a path that starts with a resource's id, `status`, `schema` or a top-level field."""
    first, *rest = steps_of(path) or [""]
    if not is_rgd(document.object):
        return [first, *rest] if first in document.object else rest
    for position, entry in enumerate(document.object["spec"].get("resources") or ()):
        if entry["id"] == first:
            body = [] if rest[:1] and rest[0] in entry else ["template"] * bool(rest)
            return ["spec", "resources", position, *body, *rest]
    if first == "schema":
        return ["spec", "schema", *(each for each in rest if each != "properties")]
    return ["spec", "schema", first, *rest] if first == "status" else [first, *rest]
