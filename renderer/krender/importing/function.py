"""An RGD's graph as the body of a composition."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from krender.expr.nodes import Call, Node, Select, Ternary, Var
from krender.expr.types import OptionalOf
from krender.importing.expressions import Forms, Writer, python_type
from krender.importing.layout import (
    INDENT,
    Bracket,
    Clauses,
    Code,
    Labelled,
    call,
    constant,
    fits,
    flat,
    lines,
    listed,
    mapping,
    quoted,
)
from krender.importing.meaning import held_type, normal
from krender.importing.models import Models, field_lines, field_names
from krender.importing.names import Names, names_read, pascal_case, snake_case
from krender.importing.natural import Natural
from krender.importing.source import SELF, Source, is_namespace
from krender.importing.typed_form import has_typed_form
from krender.rgd.graph import Expression, Resource
from krender.trace import build

Line = tuple[str, str]  # its owner, and its text


class Function:
    def __init__(
        self,
        source: Source,
        models: Models,
        forms: Forms,
        names: Names,
        artifacts: Mapping[str, str],
    ) -> None:
        self.source, self.models, self.forms = source, models, forms
        resources = source.graph.resources
        self.handles = {x: names.new(snake_case(x)) for x in resources if not resources[x].for_each}
        many = {x: f"collection({quoted(x)})" for x in resources if resources[x].for_each}
        self.natural = Natural(models.fields, self.handles | many, names, artifacts)
        self.statements: list[tuple[str, Code, int, str, str]] = []
        self.open_tests: list[Node] = []
        self.known: dict[str, str] = {}  # variables that every later statement can read
        self.status_class = "None"

    def body(self) -> tuple[list[Line], bool]:
        """And whether it reads `meta`."""
        for resource in self.source.graph.resources.values():
            self.resource(resource)
        self.status()
        text = "\n".join(line for _, line in self.written(unread=()))
        read = names_read(f"def _():\n{text}")
        unread = {f"{name} = " for name in self.handles.values() if name not in read}
        return self.written(unread), "meta" in read

    def written(self, unread: Container[str]) -> list[Line]:
        made = [
            (owner, line)
            for owner, code, depth, lead, tail in self.statements
            for line in lines(code, depth, "" if lead in unread else lead, tail)
        ]
        return made or [("", INDENT + "pass")]

    def add(self, writer: Writer, code: Code, depth: int, lead: str = "", tail: str = "") -> None:
        self.statements += [(writer.owner, x, depth, f"{name} = ", "") for name, x in writer.before]
        self.statements.append((writer.owner, code, depth, lead, tail))
        self.known |= {flat(x): name for name, x in writer.before if depth == 1}
        writer.before = []

    def resource(self, resource: Resource) -> None:
        tests = [*self.source.conditions[resource.id]]
        if tests and tests != self.open_tests:
            self.condition(resource)
        self.open_tests, depth = tests, 1 + bool(tests)
        writer = Writer(resource.id, self.natural.given(*tests), self.forms, self.known)
        for iterator, items in resource.for_each.items():
            self.loop(writer, iterator, items.node, depth)
            depth += 1
        lead = "" if resource.for_each else f"{self.handles[resource.id]} = "
        self.add(writer, self.declaration(writer, resource, depth), depth, lead)

    def condition(self, resource: Resource) -> None:
        writer, terms = Writer(resource.id, self.natural, self.forms, self.known), {}
        for test, owner in self.source.conditions[resource.id].items():
            writer.owner = owner
            terms[test] = writer.value(self.source.as_written(owner, test), 3, assigned=True)
            writer.natural = writer.natural.given(test)
        writer.owner, many = resource.id, len(terms) > 1
        texts = [f"({flat(x)})" if many and _is_loose(k, x) else flat(x) for k, x in terms.items()]
        if not fits(f"{INDENT}if {' and '.join(texts)}:"):
            # Named, since ruff would split the line at one of their own brackets.
            texts = [
                writer.assigned("wanted", code) if "(" in text or "[" in text else text
                for text, code in zip(texts, terms.values(), strict=True)
            ]
        clauses = [texts[0], *(f"and {each}" for each in texts[1:])]
        self.add(writer, Clauses("", clauses, ""), 1, "if ", ":")

    def loop(self, writer: Writer, iterator: str, items: Node, depth: int) -> None:
        # Over a list that Python could count, the loop would declare the id once for each item.
        known = isinstance(normal(items), Var | Select | Call)
        code = writer.value(items, depth + 1, assigned=True) if known else writer.raw(items)
        name = self.natural.names.new(snake_case(iterator))
        text = flat(code)
        if text.startswith("list(range("):
            text = text[5:-1]
        if not fits(f"{INDENT * depth}for {name} in {text}:"):
            text = writer.assigned(f"{name}_list", code)
        self.add(writer, text, depth, f"for {name} in ", ":")
        variables = {**writer.natural.variables, iterator: name}
        writer.natural = replace(writer.natural, variables=variables)
        writer.passed.add(iterator)

    def declaration(self, writer: Writer, resource: Resource, depth: int) -> Code:
        id_, body, ready = quoted(resource.id), resource.body, self.readiness(resource, depth)
        if resource.external:
            given = {k: _template(writer, x, depth + 1) for k, x in body["metadata"].items()}
            kind = {"api_version": quoted(resource.api_version), "kind": quoted(resource.kind)}
            return call("external", id_, **kind, **given, ready_when=ready)
        finalizers = body["metadata"].get("finalizers")
        orphans_pods = (resource.api_version, resource.kind) == ("batch/v1", "Job") and not (
            isinstance(finalizers, list) and "foregroundDeletion" in finalizers
        )
        if orphans_pods or not has_typed_form(resource):
            whole, finalizer = _template(writer, body, depth + 1), "False" if orphans_pods else None
            return call("resource", id_, whole, ready_when=ready, job_finalizer=finalizer)
        fields = {
            key: _template(writer, each, depth + 1)
            for key, each in body.items()
            if key not in ("apiVersion", "kind")
        }
        return call(f"k8s.{resource.kind}", id=id_, **fields, ready_when=ready)

    def readiness(self, resource: Resource, depth: int) -> Code | None:
        test = self.source.readiness(resource)
        if is_namespace(resource) or normal(test) == build.TRUE:
            return None
        natural = replace(self.natural, variables={SELF: "self"})
        writer = Writer(f"{resource.id}/ready", natural, self.forms, {})
        writer.passed.add(SELF)
        return Labelled("lambda self: ", writer.value(test, depth + 2))

    def status(self) -> None:
        graph, kind = self.source.graph, self.source.schema["kind"]
        fields = {key: each for key, each in graph.status.items() if key != "state"}
        if not (fields or graph.conditions):
            return
        writer = Writer("status", self.natural, self.forms, self.known)
        writer.optional = {id_ for id_, tests in self.source.conditions.items() if tests}
        fields |= {"conditions": graph.conditions} if graph.conditions else {}
        self.status_class, code = self.status_struct(writer, fields, 2, f"{kind}Status")
        self.add(writer, code, 1, "return ")

    def status_struct(
        self, writer: Writer, fields: dict[str, Any], depth: int, wanted: str
    ) -> tuple[str, Code]:
        body: list[str] = []
        arguments: list[Code] = []
        for key, name in field_names(fields).items():
            value = fields[key]
            if isinstance(value, dict):
                inner = wanted.removesuffix("Status") + pascal_case(key) + "Status"
                annotation, code = self.status_struct(writer, value, depth + 1, inner)
            elif isinstance(value, tuple):
                annotation, code = "list[Condition]", listed(writer.raw(x.node) for x in value)
            elif isinstance(value, list):
                annotation, items = "list[Any]", _template(writer, value, depth + 1)
                code = call("cel.one_by_one", items)
            else:
                annotation, code = self.status_field(writer, value.node, depth)
            body += field_lines(key, name, annotation, {})
            arguments.append(Labelled(f"{name}=", code))
        cls = self.models.define(body, wanted, shared=False)
        return cls, Bracket(f"{cls}(", arguments, ")")

    def status_field(self, writer: Writer, node: Node, depth: int) -> tuple[str, Code]:
        annotation = python_type(held_type(node.type)) or "Any"
        optional = isinstance(node.type, OptionalOf)
        return annotation + " | None" * optional, writer.value(node, depth + 1)


def _template(writer: Writer, value: Any, depth: int) -> Code:
    if isinstance(value, dict):
        return mapping((key, _template(writer, each, depth + 1)) for key, each in value.items())
    if isinstance(value, list):
        return listed(_template(writer, each, depth + 1) for each in value)
    if isinstance(value, Expression):
        return writer.value(value.node, depth + 1)
    # None would leave the field out, where null makes kro own it and keep it unset.
    return call("cel.expr", quoted("dyn(null)")) if value is None else constant(value)


def _is_loose(test: Node, code: Code) -> bool:
    """Whether it binds less tightly than `and`."""
    loose = getattr(test, "operator", None) == "||" or isinstance(test, Ternary)
    return loose and isinstance(code, Clauses) and len(code.clauses) > 1
