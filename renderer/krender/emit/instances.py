"""An instance as an object, with the Namespaces that it brings."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from krender.authoring import artifacts
from krender.authoring.instances import Instance
from krender.authoring.models.values import from_cluster, to_cluster
from krender.compile.compositions import Compiled
from krender.compile.field_rules import unsatisfied_rules
from krender.compile.namespaces import hoisted
from krender.core import keys, provided
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.frozen import changed
from krender.core.objects import annotations as annotations_of
from krender.core.objects import dig, identity, labels
from krender.core.output import Output
from krender.validation.names import is_label_value, name_problems


def declared(instance: Instance, compiled: Compiled) -> Output:
    definition, spec = instance.composition.definition, to_cluster(instance.spec)
    bound = artifacts.bindings(instance.artifacts, compiled.artifacts, instance.location)
    if compiled.has_bindings:
        spec[keys.ARTIFACT_BINDINGS_FIELD] = bound
    metadata = {
        "name": instance.name,
        "namespace": instance.namespace,
        "labels": instance.labels or None,
        "annotations": instance.annotations or None,
    }
    obj = {
        "apiVersion": definition.api_version,
        "kind": definition.kind,
        "metadata": {key: value for key, value in metadata.items() if value is not None},
        "spec": spec,
    }
    return Output(obj, instance.location, instance.wave)


def with_namespaces(output: Output, compiled: Compiled) -> tuple[Output, list[Output]]:
    """Checks an instance, written in Python or in YAML, and records its Namespaces on it."""
    comp, where = compiled.composition, output.location
    given = dict(dig(output.object, "spec") or {})
    bound = {
        key: given.pop(key)
        for key in [keys.ARTIFACT_BINDINGS_FIELD]
        if compiled.has_bindings and key in given
    }
    if compiled.has_bindings:
        artifacts.check_written(bound.get(keys.ARTIFACT_BINDINGS_FIELD), compiled.artifacts, where)
    spec = to_cluster(from_cluster(comp.spec, given))
    broken = [replace(each, location=where) for each in unsatisfied_rules(comp.spec, spec)]
    if found := [*broken, *_metadata_problems(output, comp.namespaced)]:
        raise RenderError(*found)
    admitted = {**output.object, "spec": spec | bound}
    namespaces = [
        Output(obj, each.location)
        for each in compiled.namespaces
        for obj in hoisted(each, admitted, where)
    ]
    names = sorted({identity(each.object).name for each in namespaces})
    record = {keys.HOISTED_NAMESPACES: json.dumps(names, separators=(",", ":"))}
    if compiled.provides:
        record |= provided.annotation([*compiled.provides, *provided.provided_by(output.object)])
    output = output.with_metadata("labels", {keys.RGD_NAME: comp.definition.name})
    return changed(output.with_metadata("annotations", record), generated=True), namespaces


def _metadata_problems(output: Output, namespaced: bool) -> Iterator[Diagnostic]:
    metadata, where = output.object["metadata"], output.location

    def problem(code: str, path: str, message: str, fix: str) -> Diagnostic:
        return Diagnostic(code, message, fix, where, f"metadata.{path}")

    yield from name_problems("an instance's name", metadata.get("name"), where)
    if "namespace" in metadata and not namespaced:
        message = f"a {output.object['kind']} is cluster-scoped"
        yield problem("INVALID_NAMESPACE", "namespace", message, "remove the namespace")
    elif "namespace" in metadata:
        yield from name_problems("a Namespace's name", metadata["namespace"], where, dots=False)
    for key in (key for key, value in labels(output.object).items() if not is_label_value(value)):
        fix = "use a str of up to 63 letters, digits, `-`, `_` and `.`"
        yield problem("INVALID_VALUE", f"labels.{key}", "this cannot be a label's value", fix)
    notes: dict[str, Any] = annotations_of(output.object)
    for key in (key for key, value in notes.items() if not isinstance(value, str)):
        yield problem("TYPE_MISMATCH", f"annotations.{key}", "an annotation is a str", "quote it")
    if "ServerSideApply=true" in str(notes.get(keys.SYNC_OPTIONS)):
        message = "applied server-side, an instance stalls the commit that adds a field to its spec"
        yield problem("INSTANCE_SERVER_SIDE", "annotations", message, "remove ServerSideApply=true")
