"""Collects the problems of one hand-written object, each at its own line."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import Object, Steps, dig
from krender.core.options import KroVersion, Settings, dotted
from krender.core.yaml_lines import field_line
from krender.expr.access import step

RESOURCES: Steps = ("spec", "resources")
SCHEMA: Steps = ("spec", "schema")


class Report:
    def __init__(self, obj: Object, location: Location | None, settings: Settings) -> None:
        self.obj, self.location, self.settings = obj, location, settings
        self.kro_version = settings.kro_version
        self.found: list[Diagnostic] = []
        self.faulty: set[Steps] = set()  # the resources, and the parts of the schema, with errors
        self.mistyped: set[Steps] = set()  # literals, of whose types no more need be said

    def error(
        self, code: str, steps: Steps, message: str, fix: str, *, sensitive: bool = False
    ) -> None:
        self.add(Diagnostic(code, message, fix, sensitive=sensitive), steps)

    def warn(self, code: str, steps: Steps, message: str, fix: str) -> None:
        self.add(Diagnostic(code, message, fix, severity="warning"), steps)

    def error_from(self, version: KroVersion, code: str, steps: Steps, what: str, fix: str) -> None:
        """A warning while the target is older. `what` follows the words `kro VERSION`."""
        if self.kro_version >= version:
            self.error(code, steps, f"kro {dotted(self.kro_version)} {what}", fix)
        else:
            message = f"kro {dotted(self.kro_version)} takes this, but {dotted(version)} {what}"
            self.warn("LATER_KRO_BREAKS", steps, message, fix)

    @contextmanager
    def collecting(self, steps: Steps, lines_in: int = 0) -> Iterator[None]:
        try:
            yield
        except RenderError as error:
            for each in error.diagnostics:
                self.add(each, steps, lines_in)

    def add(self, found: Diagnostic, steps: Steps, lines_in: int = 0) -> None:
        """`lines_in` counts from the key of a block of text, such as a script, to the fault."""
        where = self.location
        if where and not where.file.endswith(".py"):
            where = field_line(where, steps)
            if lines_in and where.text().partition(" #")[0].rstrip("+-0123456789 \r\n")[-1:] == "|":
                where = Location(where.file, where.line + lines_in)
        self.faulty |= {steps[:3]} if found.severity == "error" else set()
        entry = self._entry(steps)
        kind = str(dig(entry, "template", "kind"))
        # An env entry's name, which says whether it is a secret, is on another line.
        hidden = found.sensitive or kind.endswith("Secret") or steps[-1:] == ("value",)
        path = self._path(steps, dig(entry, "id"))
        self.found.append(replace(found, location=where, path=path, sensitive=hidden))

    def in_order(self) -> list[Diagnostic]:
        return sorted(self.found, key=lambda each: each.location.line if each.location else 0)

    @property
    def has_errors(self) -> bool:
        return bool(self.faulty)

    def _entry(self, steps: Steps) -> object:
        inside = steps[:2] == RESOURCES and len(steps) > 2 and isinstance(steps[2], int)
        return self.obj["spec"]["resources"][steps[2]] if inside else None

    def _path(self, steps: Steps, id: object) -> str | None:
        """A resource goes by its id, and the schema by the name that expressions give it."""
        if isinstance(id, str) and id:
            in_template = steps[3:4] == ("template",) and len(steps) > 4
            return reduce(step, steps[4 if in_template else 3 :], id)
        return reduce(step, steps[1:] if steps[:2] == SCHEMA else steps, "") or None
