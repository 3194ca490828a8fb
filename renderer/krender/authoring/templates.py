"""A declared manifest as the template that kro will get."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems, refuse, user_location
from krender.expr.access import step
from krender.expr.nodes import Node, Select
from krender.expr.types import STRING, ListOf, MapOf, Struct, Type
from krender.schemas.catalog import Kind, object_meta
from krender.schemas.openapi import resource_type
from krender.trace import build, comparisons, mappings, runs
from krender.trace.fitting import Fitted, Fitter, as_node, omitting, seal, type_at
from krender.trace.graph import has_expression
from krender.trace.places import choose, or_default
from krender.trace.reading import narrow, type_name, unguarded
from krender.trace.session import Session
from krender.trace.values import Choice, Sym, mismatch, untranslatable
from krender.validation.metadata import no_schema, reserved_because

# kro's delete would orphan a Job's Pods, and they would keep its Namespace for ever.
_JOB_FINALIZER = "foregroundDeletion"


def kind_of(run: Session, api_version: Any, kind: Any, id_: str) -> Kind:
    if not isinstance(api_version, str) or not isinstance(kind, str):
        message = "`apiVersion` and `kind` must be given, as constants"
        raise refuse("INVALID_KIND", message, fix="declare each kind in its own branch", path=id_)
    if known := run.catalog.find(api_version, kind):
        return known
    if fix := run.catalog.misspelling(api_version, kind):
        message = f"no cluster serves `{kind}` as `{api_version}`"
        raise refuse("INVALID_KIND", message, fix=fix, path=id_)
    run.problems.add(no_schema(api_version, kind, user_location(), id_))
    anything = resource_type(
        {"x-kubernetes-preserve-unknown-fields": True}, f"{api_version}.{kind}"
    )
    return Kind(api_version, kind, True, anything)


def _fields(value: Any, what: str) -> dict[str, Any]:
    """The levels of a template that kro wants spelt out."""
    if not isinstance(narrow(value), Choice) and not isinstance(narrow(value), dict):
        if isinstance(value, Sym):
            raise untranslatable(f"kro needs {what} field by field", "write it as a dict")
        raise mismatch(f"{what} must be a dict, not {type_name(value)}", "write it as a dict")
    if (known := mappings.known_entries(value)) is None:
        raise untranslatable(f"kro needs the keys of {what} as constants", "write each by name")
    return known


def _check_containers(metadata: dict[str, Any], path: str) -> None:
    """krender adds to these three before their schema is checked."""
    for key, wanted in (("labels", dict), ("annotations", dict), ("finalizers", list)):
        given = metadata.get(key)
        if isinstance(given, str | int | float | list | dict) and not isinstance(given, wanted):
            message = f"`{key}` must be a {wanted.__name__}, not {type_name(given)}"
            fix = "write `{key: value}`" if wanted is dict else "put it in `[...]`"
            raise refuse("TYPE_MISMATCH", message, fix=fix, path=f"{path}.{key}")


@dataclass
class Draft:
    """A manifest that options may still add to. Its values are traced ones."""

    run: Session
    id: str
    kind: Kind
    body: dict[str, Any]
    metadata: dict[str, Any]

    @classmethod
    def of(cls, run: Session, id_: str, manifest: Any) -> Draft:
        body = _fields(manifest, "a manifest")
        api_version, name = body.pop("apiVersion", None), body.pop("kind", None)
        if type(api_version) is not str or type(name) is not str:
            api_version, name = (Fitter().fit(x, STRING, id_).content for x in (api_version, name))
        kind = kind_of(run, api_version, name, id_)
        metadata = _fields(or_default(body.pop("metadata", None), {}), "metadata")
        _check_containers(metadata, f"{id_}.metadata")
        return cls(run, id_, kind, body, metadata)

    @property
    def is_namespace(self) -> bool:
        return (self.kind.api_version, self.kind.kind) == ("v1", "Namespace")

    def pairs(self, key: str) -> runs.Parts:
        """Of the labels or the annotations."""
        return mappings.pairs(or_default(self.metadata.get(key), {}))

    def annotate(self, key: str, value: Any) -> None:
        self.metadata["annotations"] = mappings.from_pairs(
            [*self.pairs("annotations"), (key, value)]
        )

    def _check_keys(self, problems: Problems) -> None:
        version = self.run.settings.kro_version
        for field in ("labels", "annotations"):
            for key, _ in (
                () if self.metadata.get(field) is None else runs.leaves(self.pairs(field))
            ):
                if isinstance(key, str) and (why := reserved_because(field, key, version)):
                    message, path = f"`{key}` is reserved: {why}", f"{self.id}.metadata.{field}"
                    where = user_location(path)
                    problems.add(Diagnostic("RESERVED_KEY", message, "remove it", where, path))
                elif isinstance(key, str) and key in keys.HOOKS and self.run.settings.mode == "kro":
                    problems.add(_hook(step(f"{self.id}.metadata.{field}", key)))

    def template(self, job_finalizer: bool = True) -> dict[str, Any]:
        is_secret = self.kind.kind.endswith("Secret")
        fitter = Fitter(can_omit=self.run.can_omit or self.is_namespace, sensitive=is_secret)
        if job_finalizer and (self.kind.api_version, self.kind.kind) == ("batch/v1", "Job"):
            self._add_finalizer()
        with fitter.problems.collecting():
            self._check_keys(fitter.problems)
        name = fitter.required(
            or_default(self.metadata.pop("name", None), None), STRING, f"{self.id}.metadata.name"
        )
        namespace = self._namespace(fitter)
        rest = _spelt_out(fitter, self.metadata, object_meta(), f"{self.id}.metadata")
        body = _spelt_out(fitter, self.body, self.kind.body, self.id)
        if self.kind.kind == "CustomResourceDefinition" and has_expression(body):
            message, fix = (
                "kro allows no expression in a CRD but in its metadata",
                "use constants with no `${`, or declare the CRD at module level",
            )
            path = _first_expression(body, self.id)
            fitter.problems.add(
                Diagnostic("EXPRESSION_IN_CRD", message, fix, user_location(), path)
            )
        self.run.problems.add(*fitter.problems.found)  # the run goes on, to find the others too
        head = {"apiVersion": self.kind.api_version, "kind": self.kind.kind}
        return {**head, "metadata": {"name": name, **namespace, **rest}, **body}

    def _add_finalizer(self) -> None:
        given = runs.parts_of(or_default(self.metadata.get("finalizers"), []))
        present = comparisons.truth(comparisons.compare("in", _JOB_FINALIZER, given))
        self.metadata["finalizers"] = [*given, choose(present, None, _JOB_FINALIZER)]

    def _namespace(self, fitter: Fitter) -> dict[str, Any]:
        given = or_default(self.metadata.pop("namespace", None), None)
        return namespace_entry(self.run, fitter, self.kind, given, f"{self.id}.metadata.namespace")


def namespace_entry(
    run: Session, fitter: Fitter, kind: Kind, given: Any, path: str
) -> dict[str, Any]:
    fitted = fitter.fit(given, STRING, path)
    if fitted.present != build.FALSE and not kind.namespaced:
        message, fix = f"a {kind.kind} is in no namespace", "remove the namespace"
        fitter.problems.add(Diagnostic("INVALID_NAMESPACE", message, fix, user_location(), path))
    elif fitted.present != build.TRUE and kind.namespaced and not run.namespaced:
        if fitted.present != build.FALSE:
            fitter.problems.add(*unguarded(fitted.present, path).diagnostics)
        elif not kind.type.open:  # with no schema, the kind may be cluster-scoped too
            message = f"a cluster-scoped instance has no namespace to give its {kind.kind}"
            fix = "give the resource a namespace"
            fitter.problems.add(
                Diagnostic("INVALID_NAMESPACE", message, fix, user_location(), path)
            )
    if fitted.present == build.FALSE:
        return {}
    own = Select(Select(run.schema, "metadata"), "namespace", type=STRING)
    either = build.ternary(fitted.present, as_node(fitted.content, STRING), own)
    return {"namespace": fitted.content if fitted.present == build.TRUE else either}


def _spelt_out(fitter: Fitter, given: dict[str, Any], struct: Struct, path: str) -> dict[str, Any]:
    """A level that cannot become one expression, so dropping a key of it takes `omit()`."""
    made = {}
    for key, fitted in fitter.entries(given, struct, path).items():
        expected = type_at(struct, key)
        if fitted.present == build.TRUE or fitter.can_omit:
            made[key] = omitting(fitted, expected)
        elif isinstance(expected, ListOf | MapOf):  # to Kubernetes, empty is as good as absent
            made[key] = _or_empty(fitted, expected)
        else:
            message = f"kro cannot leave `{key}` out, and null is not the same"
            fix = 'give it a fallback, or add "CELOmitFunction" to `feature_gates` if kro has it on'
            where = user_location()
            fitter.problems.add(Diagnostic("CANNOT_OMIT", message, fix, where, f"{path}.{key}"))
    return made


def _or_empty(fitted: Fitted, expected: Type) -> Node:
    empty = as_node([] if isinstance(expected, ListOf) else {}, expected)
    return seal(build.ternary(fitted.present, as_node(fitted.content, expected), empty), expected)


def _hook(path: str) -> Diagnostic:
    message = "kro knows no hooks: it creates this with the other resources, and keeps it"
    fix = "leave it out, move it to module level, or remove the annotation and use `depends_on`"
    return Diagnostic("HOOK_IN_GRAPH", message, fix, user_location(path), path, "warning")


def _first_expression(template: Any, path: str) -> str:
    if not isinstance(template, dict | list):
        return path
    entries = template.items() if isinstance(template, dict) else enumerate(template)
    return next(_first_expression(x, step(path, key)) for key, x in entries if has_expression(x))
