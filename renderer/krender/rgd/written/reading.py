"""The expressions of an RGD's resources: what each may read, and what it must give."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from krender.core.objects import Steps
from krender.core.simpleschema import Schema
from krender.expr.types import BOOL, DYN, ListOf, MapOf, OptionalOf, Type
from krender.rgd.written import hazards
from krender.rgd.written.expressions import Place, Written, leaves, read, read_standalone
from krender.rgd.written.fields import check_result
from krender.rgd.written.references import selector_type
from krender.rgd.written.report import Report
from krender.rgd.written.resources import Entry

_NAME, _NAMESPACE = ("metadata", "name"), ("metadata", "namespace")


class Reading:
    """`unsure` are the ids whose fields may have types that are not known here."""

    def __init__(
        self,
        entries: list[Entry],
        scope: Mapping[str, Type],
        unsure: Collection[str],
        report: Report,
        *,
        cluster_scoped: bool,
    ) -> None:
        self.entries, self.scope, self.unsure, self.report = entries, scope, unsure, report
        self.cluster_scoped = cluster_scoped
        self.iterators = {name for each in entries for _, name, _ in each.iterators}
        self.collections = {each.id for each in entries if each.is_collection}
        self.reads: dict[str, list[Written]] = {}  # by id; readyWhen makes no dependency

    def check(self, spec: Schema) -> dict[str, Collection[str]]:
        """By id, the ids that it reads; dependencies come first."""
        for entry in self.entries:
            dimensions = self.for_each(entry)
            found = [*self.include_when(entry), *filter(None, dimensions.values())]
            self.reads[entry.id] = found + self.template(entry, dimensions)
            self.ready_when(entry)
        needs = {id: self.dependencies(reads) for id, reads in self.reads.items()}
        conditional = {each.id for each in self.entries if each.given.get("includeWhen")}
        ordered = self.in_order(needs)
        for id in [id for id in ordered if id not in conditional]:
            for written in self.reads[id]:
                hazards.check_guards(written, conditional, self.report)
            conditional |= {id} if conditional & needs[id].keys() else set()
        sure = [
            (id, written)
            for id, reads in self.reads.items()
            for written in reads
            if id not in conditional or written.steps[3:] == ("includeWhen", 0)
        ]
        hazards.check_spec_reads(sure, spec, self.report)
        return {id: needs[id].keys() for id in ordered}

    def dependencies(self, reads: list[Written]) -> dict[str, Steps]:
        """By id, where it is first read."""
        return {name: x.steps for x in reversed(reads) for name in x.names if name in self.reads}

    def in_order(self, needs: Mapping[str, Mapping[str, Steps]]) -> list[str]:
        """Dependencies first. Each cycle is reported at the read that closes it."""
        done: dict[str, None] = {}
        for first in needs:
            chain = {first: iter(needs[first])} if first not in done else {}
            while chain:
                id = next(reversed(chain))
                if (need := next(chain[id], None)) is None:
                    done[chain.popitem()[0]] = None
                elif need in chain:
                    self.report_cycle([*chain][[*chain].index(need) :], needs[id][need])
                elif need not in done:
                    chain[need] = iter(needs[need])
        return [*done]

    def report_cycle(self, ids: list[str], steps: Steps) -> None:
        message = f"resources read each other: {' -> '.join([ids[-1], *ids])}"
        fix = "let one of them read the spec instead"
        if len(ids) == 1:
            message, fix = f"`{ids[0]}` reads itself", "repeat the value, or read it from the spec"
        self.report.error("RGD_CYCLE", steps, message, fix)

    def iterator_fix(self, fix: str) -> Callable[[str], str | None]:
        each = "`each` exists only in the readyWhen of a resource with forEach"
        return lambda name: each if name == "each" else fix if name in self.iterators else None

    def is_unsure(self, written: Written) -> bool:
        """Whether it is dyn, perhaps only for want of a schema."""
        found = written.type.value if isinstance(written.type, OptionalOf) else written.type
        return found == DYN and any(name in self.unsure for name in written.names)

    def for_each(self, entry: Entry) -> dict[str, Written | None]:
        fix = "iterators are independent: build one list of maps that holds both values"
        place = Place("forEach", self.scope, self.iterator_fix(fix))
        found: dict[str, Written | None] = {}
        for steps, name, text in entry.iterators:
            written = None if text is None else read_standalone(text, steps, place, self.report)
            found[name] = written
            if written is None or written.type is None or isinstance(written.type, ListOf):
                continue
            if written.type == DYN and self.is_unsure(written):
                continue
            fix = "give it a list; of a map or a dyn, make one with `.map(x, x)`"
            if isinstance(written.type, OptionalOf):
                fix = "give it a fallback: `.orValue([])`"
            elif isinstance(written.type, MapOf):
                fix = "go over its keys, as in `m.map(k, k).sort()`"
            message = f"{written} is of type {written.type}, where kro needs a list"
            self.report.error("CEL_TYPE", steps, message, fix)
        return found

    def include_when(self, entry: Entry) -> list[Written]:
        fix = "it covers the whole collection: filter the list in forEach"
        place = Place("includeWhen", self.scope, self.iterator_fix(fix), has_omit=True)
        found = self.conditions(entry, place, unsure=False)
        for written in (each for each in found if each.type and each.calls("omit")):
            message = "a condition fails when it comes to `omit()`"
            self.report.warn("RGD_MAY_FAIL", written.steps, message, "write `false`")
        return found

    def ready_when(self, entry: Entry) -> None:
        name = "each" if entry.iterators else entry.id
        fix = f"it sees only `{name}`: compare that object's own fields"
        known = {*self.scope, *self.iterators, "each"}
        scope = {name: entry.type if entry.iterators else entry.type_in_scope}
        place = Place("readyWhen", scope, lambda other: fix if other in known else None)
        found = self.conditions(entry, place, unsure=entry.id in self.unsure)
        for written in (x for x in found if entry.iterators and x.type == OptionalOf(BOOL)):
            message = "in a collection's readyWhen, an empty optional is an error and not false"
            self.report.warn("RGD_MAY_FAIL", written.steps, message, "end it in `.orValue(false)`")
        if entry.selects and (reading := next((x for x in found if x.type and x.names), None)):
            message = "with a selector, readyWhen hangs as soon as any object matches"
            fix = "remove it, and test the list where it is read"
            self.report.warn("RGD_MAY_FAIL", reading.steps, message, fix)

    def conditions(self, entry: Entry, place: Place, *, unsure: bool) -> list[Written]:
        found = []
        for at, text in enumerate(entry.given.get(place.name) or ()):
            steps = (*entry.steps, place.name, at)
            if text is None or not (written := read_standalone(text, steps, place, self.report)):
                continue
            found.append(written)
            is_dyn = written.type in (DYN, OptionalOf(DYN))
            if written.type in (None, BOOL, OptionalOf(BOOL)) or self.is_unsure(written):
                continue
            if not (is_dyn and unsure):
                message = f"{written} is of type {written.type}, where kro needs bool"
                fix = "compare it with something" + (", as in `... == true`" if is_dyn else "")
                self.report.error("CEL_TYPE", steps, message, fix)
        return found

    def template(self, entry: Entry, dimensions: Mapping[str, Written | None]) -> list[Written]:
        scope, collections = dict(self.scope), set(self.collections)
        for name, items in dimensions.items():
            scope[name] = items.type.item if items and isinstance(items.type, ListOf) else DYN
            collections |= {name} if items and collections.intersection(items.names) else set()
        fix = "an iterator belongs to its own resource: read that resource's id, which is a list"
        place = Place("a template", scope, self.iterator_fix(fix), has_omit=True)
        body = {key: x for key, x in entry.body.items() if key not in ("apiVersion", "kind")}
        body = {"metadata": entry.metadata} if entry.is_crd else body
        start, found = (*entry.steps, entry.key), {}
        for path, value in leaves(body, ()):
            if written := read(value, (*start, *path), place, self.report):
                found[path] = written
                self.check_field(entry, path, written, collections)
        hazards.check_keys(body, start, self.report)
        self.check_identity(entry, found)
        return [*found.values()]

    def check_field(
        self, entry: Entry, path: Steps, written: Written, collections: set[str]
    ) -> None:
        root: Type = entry.type
        if entry.selects and path[1:2] == ("selector",) and self.report.kro_version >= (0, 9, 4):
            root, path = selector_type(path[2:]), path[2:]
        fits = check_result(
            written,
            root,
            path,
            self.report,
            in_collection=entry.is_collection,
            from_collection=not collections.isdisjoint(written.names),
        )
        if fits and written.type:
            hazards.check_value(written, self.report, in_status=False)

    def check_identity(self, entry: Entry, found: Mapping[Steps, Written]) -> None:
        namespaced = entry.kind is None or entry.kind.namespaced
        needs_namespace = self.cluster_scoped and entry.kind and namespaced
        for path in (_NAME, _NAMESPACE) if needs_namespace else (_NAME,):
            if (written := found.get(path)) and written.type and written.calls("omit"):
                message = f"this object must have a {path[-1]}"
                self.report.error("OMIT_NOT_ALLOWED", written.steps, message, "give it a fallback")
        identity = [
            found[x] for x in ((_NAME, _NAMESPACE) if namespaced else (_NAME,)) if x in found
        ]
        if entry.key == "template" and all(each.type for each in identity):
            used = {name for each in identity for name in each.names}
            for name in (name for _, name, _ in entry.iterators if name not in used):
                message = f"the iterator `{name}` is in no part of the object's identity"
                fix = f"use it in `metadata.name`{' or `metadata.namespace`' * namespaced}"
                steps = (*entry.steps, "template", *_NAME)
                self.report.error("COLLECTION_NAME", steps, message, fix)
