"""The file given with -f: checked, and sorted into what each command needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems
from krender.core.objects import (
    Object,
    annotations,
    dig,
    group_kind,
    identity,
    is_crd,
    is_hook,
    is_namespace,
    is_rgd,
    labels,
    served_kind,
)
from krender.core.record import hoisted_namespaces
from krender.live.instances import name_of

_TYPEKRO_RGD = "typekro.io/rgd"
_INERT_KINDS = (("", "Namespace"), ("", "ConfigMap"), ("", "Secret"), ("kro.run", keys.RGD_KIND))


@dataclass(frozen=True)
class Bundle:
    objects: tuple[Object, ...]
    hooks: tuple[Object, ...] = ()  # Argo CD's to run, and no part of `objects`

    @cached_property
    def rgds(self) -> list[Object]:
        return [obj for obj in self.objects if is_rgd(obj)]

    @cached_property
    def namespaces(self) -> dict[str, Object]:
        return {name_of(obj): obj for obj in self.objects if is_namespace(obj)}

    @cached_property
    def recorded_namespaces(self) -> set[str]:
        return {name for obj in self.objects for name in hoisted_namespaces(obj) or ()}

    @cached_property
    def claimants(self) -> dict[str, str]:
        """For each hoisted Namespace in the file, the RGD of the first instance to record it."""
        found: dict[str, str] = {}
        for obj in self.objects:
            for name in hoisted_namespaces(obj) or ():
                if name in self.namespaces and (rgd := self._rgd_name_of(obj)):
                    found.setdefault(name, rgd)
        return found

    @cached_property
    def waves(self) -> list[list[Object]]:
        return [list(wave) for _, wave in groupby(sorted(self.objects, key=wave_of), wave_of)]

    def rgd_of(self, obj: Object) -> Object | None:
        """The RGD in this file of which `obj` is an instance."""
        definition = self._definitions.get(group_kind(obj))
        return definition if definition and is_rgd(definition) else None

    def may_define_kind_of(self, obj: Object) -> bool:
        """Whether something that is applied before `obj` may install or change its kind."""
        if definition := self._definitions.get(group_kind(obj)):
            return wave_of(definition) <= wave_of(obj)
        return self.follows_active_wave(obj)

    def follows_active_wave(self, obj: Object) -> bool:
        """An instance, a Helm release or an operator can create what the file itself lacks."""
        return self._first_active_wave < wave_of(obj)

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], Object]:
        return {kind: obj for obj in self.objects if (kind := _defined_kind(obj))}

    @cached_property
    def _first_active_wave(self) -> float:
        active = (o for o in self.objects if not is_crd(o) and group_kind(o) not in _INERT_KINDS)
        return min(map(wave_of, active), default=float("inf"))

    def _rgd_name_of(self, instance: Object) -> str | None:
        if rgd := self.rgd_of(instance):
            return name_of(rgd)
        return labels(instance).get(keys.RGD_NAME) or labels(instance).get(_TYPEKRO_RGD)


def read_bundle(objects: Sequence[Object]) -> Bundle:
    """Raises RenderError with everything that is wrong in the file."""
    problems = Problems()
    for number, obj in enumerate(objects, 1):
        for path, flaw, fix in _flaws(obj):
            name = dig(obj, "metadata", "name")
            named = name and isinstance(name, str)
            subject = f"{obj['kind']} {name}" if named else f"object {number}, a {obj['kind']}"
            problems.add(Diagnostic("FILE_INVALID", f"{subject}: {flaw}", fix, path=path))
    problems.raise_errors()
    bundle = Bundle(
        tuple(obj for obj in objects if not is_hook(obj)),
        tuple(obj for obj in objects if is_hook(obj)),
    )
    problems.add(*_duplicates(bundle))
    problems.raise_errors()
    return bundle


def wave_of(obj: Object) -> int:
    return int(annotations(obj).get(keys.SYNC_WAVE, "0"))


def namespace_ids(rgd: Object) -> set[str]:
    """The ids of the Namespaces that an RGD still holds as children."""
    return {
        str(resource.get("id"))
        for resource in dig(rgd, "spec", "resources") or ()
        if (dig(resource, "template", "apiVersion"), dig(resource, "template", "kind"))
        == ("v1", "Namespace")
    }


def _defined_kind(obj: Object) -> tuple[str, str] | None:
    if is_crd(obj):
        return str(dig(obj, "spec", "group")), str(dig(obj, "spec", "names", "kind"))
    return served_kind(obj) if is_rgd(obj) else None


def _flaws(obj: Object) -> Iterator[tuple[str, str, str]]:
    for section in ("labels", "annotations"):
        entries = dig(obj, "metadata", section) or {}
        if not isinstance(entries, dict) or not all(isinstance(v, str) for v in entries.values()):
            yield f"metadata.{section}", f"its {section} are not a map of strings", "quote each one"
            return
    if is_hook(obj):
        return
    if not re.fullmatch(r"([a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9-]*", obj["apiVersion"]):
        yield "apiVersion", "its apiVersion is malformed", "write GROUP/VERSION, or v1"
    name = dig(obj, "metadata", "name")
    if not (name and isinstance(name, str)):
        yield "metadata.name", "it has no name", "give it one; generateName cannot be applied"
    if not isinstance(dig(obj, "metadata", "namespace"), str | None):
        yield "metadata.namespace", "its namespace is not a string", "quote it"
    yield from _annotation_flaws(obj)
    if is_rgd(obj):
        yield from _rgd_flaws(obj)


def _annotation_flaws(obj: Object) -> Iterator[tuple[str, str, str]]:
    found = annotations(obj)
    if not re.fullmatch(r"[+-]?[0-9]{1,9}", found.get(keys.SYNC_WAVE, "0")):
        yield keys.SYNC_WAVE, "its wave is not a whole number", 'write one, such as "-10"'
    if keys.HOISTED_NAMESPACES in found and hoisted_namespaces(obj) is None:
        yield keys.HOISTED_NAMESPACES, "its record is not a JSON list of names", "render it again"
    if is_namespace(obj) and keys.CREATED_BY_RGD in found:
        flaw = "it carries the ownership stamp, which would make an existing Namespace deletable"
        yield keys.CREATED_BY_RGD, flaw, "remove it; a Namespace is stamped as it is created"


def _rgd_flaws(rgd: Object) -> Iterator[tuple[str, str, str]]:
    fix = "run `krender check` on the file"
    if not all(served_kind(rgd)) or not all(isinstance(part, str) for part in served_kind(rgd)):
        yield "spec.schema.kind", "it names no kind to serve", fix
    for part in ("status", "metadata", "metadata.labels", "metadata.annotations"):
        if not isinstance(dig(rgd, "spec", "schema", *part.split(".")) or {}, dict):
            yield f"spec.schema.{part}", f"its schema's {part} is not a map", fix
    for path in (("resources",), ("schema", "additionalPrinterColumns")):
        entries = dig(rgd, "spec", *path) or []
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            yield ".".join(("spec", *path)), f"its {path[-1]} are not a list of maps", fix


def _duplicates(bundle: Bundle) -> Iterator[Diagnostic]:
    seen: set[object] = set()
    for obj in bundle.objects:
        if identity(obj) in seen:
            yield Diagnostic("FILE_INVALID", f"{identity(obj)} is in the file twice", "keep one")
        elif is_rgd(obj) and served_kind(obj) in seen:
            message = f"{identity(obj)} is a second RGD for the kind {served_kind(obj)[1]}"
            yield Diagnostic("FILE_INVALID", message, "keep one, or give each its own kind")
        seen.update([identity(obj), *([served_kind(obj)] if is_rgd(obj) else [])])
