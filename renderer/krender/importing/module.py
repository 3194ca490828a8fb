"""The text of the Python file: imports, models, compositions, objects and instances."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import krender
from krender.authoring.compositions import kebab_case
from krender.core import keys
from krender.core.objects import Object, dig, labels, served_kind
from krender.core.objects import annotations as annotations_of
from krender.importing.documents import Document, has_null
from krender.importing.expressions import Forms
from krender.importing.function import Function
from krender.importing.layout import (
    INDENT,
    Bracket,
    Code,
    Labelled,
    call,
    constant,
    excused,
    fits,
    lines,
    listed,
    quoted,
)
from krender.importing.models import Models
from krender.importing.names import Names, names_read, snake_case
from krender.importing.source import Source
from krender.importing.typekro import RENDERED_ANNOTATIONS, has_bindings

_IMPORTS = {
    "collections.abc": ("Mapping", "Sequence"),
    "typing": ("Annotated", "Any", "Literal", "Required", "TypedDict", "Unpack", "cast"),
    "krender": tuple(krender.__all__),
}
_CRD_OPTIONS = ("metadata", "shortNames", "categories", "plural")


class Rgd(NamedTuple):
    document: Document
    source: Source
    instances: Sequence[Document]
    forms: Forms


class Origin(NamedTuple):
    """What a line of Python was made from."""

    document: Document
    rgd: Rgd | None = None
    owner: str = ""  # a resource's id, or `status`


Block = list[tuple[Origin | None, str]]


def written_module(
    rgds: Sequence[Rgd], plain: Sequence[Document], artifacts: Mapping[str, str]
) -> Block:
    models = Models(names := Names())
    functions = [names.new(snake_case(each.source.schema["kind"])) for each in rgds]
    unknown: Block = [(None, f"{x} = {quoted(key)}") for key, x in artifacts.items() if x[0] != '"']
    definitions = [unknown] if unknown else []
    statements: list[Block] = [[(Origin(x), line) for line in _manifest(x.object)] for x in plain]
    for rgd, name in zip(rgds, functions, strict=True):
        function = _function(rgd, name, models, artifacts)
        definitions += ([(Origin(rgd.document), x) for x in each] for each in models.blocks)
        definitions.append(function)
        models.blocks.clear()
        for each in rgd.instances:
            code = _instance(each.object, name, rgd.source, models, artifacts)
            statements.append([(Origin(each), line) for line in lines(code)])
    blocks = [*definitions, *statements]
    body = [
        x
        for before, block in zip([None, *blocks], blocks, strict=False)
        for x in _spaced(before, block)
    ]
    head = imports_for("\n".join(line for _, line in body))
    return [*((None, line) for line in head), *((by, excused(line)) for by, line in body)]


def _spaced(before: Block | None, block: Block) -> Block:
    is_definition = (x[0][1].startswith(("class ", "def ", "@")) for x in (before, block) if x)
    return [*[(None, "")] * (1 + any(is_definition)), *block]


def imports_for(body: str) -> Iterator[str]:
    used = names_read(body)
    standard = "builtins" in used
    yield from ["import builtins"] * standard
    for module, known in _IMPORTS.items():
        names = sorted(used.intersection(known))
        yield from [""] * (module == "krender" and standard)
        if not fits(line := f"from {module} import {', '.join(names)}"):
            yield from (f"from {module} import (", *(f"{INDENT}{x}," for x in names), ")")
        elif names:
            yield line
        standard |= bool(names)


def _spec_of(source: Source) -> tuple[dict[str, Any], str]:
    """Without the bindings, which the composition declares; and the struct's name."""
    schema = dict(source.graph.spec_schema)
    fields = schema.get("properties", {}).items()
    schema["properties"] = {k: x for k, x in fields if k != keys.ARTIFACT_BINDINGS_FIELD}
    return schema, source.graph.instance_type.members["spec"].type.name  # type: ignore[attr-defined]


def _function(rgd: Rgd, name: str, models: Models, artifacts: Mapping[str, str]) -> Block:
    source, kind = rgd.source, rgd.source.schema["kind"]
    spec = models.struct(*_spec_of(source), source.needed_fields, f"{kind}Spec", shared=False)
    function = Function(source, models, rgd.forms, Names(), artifacts)
    body, reads_meta = function.body()
    parameters = Bracket(f"{name}(", [f"spec: {spec}", *["meta: Metadata"] * reads_meta], ")")
    head = [
        *lines(_decorator(source), lead="@"),
        *lines(parameters, lead="def ", tail=f" -> {function.status_class}:"),
    ]
    return [
        *((Origin(rgd.document), line) for line in head),
        *((Origin(rgd.document, rgd, owner), line) for owner, line in body),
    ]


def _given(value: Any) -> Code | None:
    return constant(value) if value else None


def _wave(notes: dict[str, str]) -> Code | None:
    if re.fullmatch(r"0|-?[1-9][0-9]*", str(notes.get(keys.SYNC_WAVE))):
        return str(notes.pop(keys.SYNC_WAVE))
    return None


def _decorator(source: Source) -> Code:
    schema, (group, kind) = source.schema, served_kind(source.rgd)
    name, columns = source.graph.name, schema.get("additionalPrinterColumns")
    notes = {
        k: x for k, x in annotations_of(source.rgd).items() if RENDERED_ANNOTATIONS.get(k) != x
    }
    wave, crd = _wave(notes), {key: schema[key] for key in _CRD_OPTIONS if schema.get(key)}
    if not any(crd.get("metadata", {}).values()):
        crd.pop("metadata", None)
    return call(
        "composition",
        api_version=constant(f"{group}/{schema['apiVersion']}"),
        kind=quoted(kind),
        name=None if name == kebab_case(kind) else quoted(name),
        scope=None if source.graph.namespaced else quoted("Cluster"),
        artifact_bindings="True" if has_bindings(source.rgd) else None,
        wave=wave,
        printer_columns=listed(map(_column, columns)) if columns else None,
        labels=_given(labels(source.rgd)),
        annotations=_given(notes),
        crd=_given(crd),
    )


def _column(column: Object) -> Code:
    return call(
        "Column",
        *(constant(column.get(key)) for key in ("name", "jsonPath")),
        type=_given(column.get("type")),
        description=_given(column.get("description")),
        wide=_given(bool(column.get("priority"))),
    )


def _manifest(obj: Object) -> Iterable[str]:
    return lines(call("manifest", constant(obj), keep_none=_given(has_null(obj))))


def _instance(
    obj: Object, function: str, source: Source, models: Models, artifacts: Mapping[str, str]
) -> Code:
    def named(value: Any) -> Code:
        if not isinstance(value, dict):
            return constant(value)
        entries = ((artifacts.get(key) or quoted(key), named(x)) for key, x in value.items())
        return Bracket("{", [Labelled(f"{key}: ", each) for key, each in entries], "}")

    spec, notes = obj.get("spec") or {}, dict(annotations_of(obj))
    bound = dig(spec, keys.ARTIFACT_BINDINGS_FIELD) if has_bindings(source.rgd) else None
    if bound is not None:
        spec = {key: each for key, each in spec.items() if key != keys.ARTIFACT_BINDINGS_FIELD}
    notes.pop(keys.HOISTED_NAMESPACES, None)
    wave = _wave(notes)
    return call(
        "instance",
        function,
        constant(dig(obj, "metadata", "name")),
        namespace=_given(source.graph.namespaced and dig(obj, "metadata", "namespace")),
        spec=models.value(*_spec_of(source), spec),
        artifacts=named(bound) if bound else None,
        labels=_given(labels(obj)),
        annotations=_given(notes),
        wave=wave,
    )
