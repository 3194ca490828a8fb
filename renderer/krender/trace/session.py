"""The run of one composition: its graph so far, and what it is being rendered for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from krender.core.assumed import Assumed
from krender.core.diagnostics import Location, Problems, RenderError, refuse
from krender.core.options import Settings
from krender.expr.nodes import Node, Var
from krender.schemas.catalog import Catalog
from krender.trace.graph import Resource
from krender.trace.guards import is_read_unguarded
from krender.trace.state import Trace
from krender.trace.values import running
from krender.validation.names import LONGEST_LABEL, RESERVED_IDS, as_id

_ID = re.compile(r"[a-z][a-zA-Z0-9]*")


class Session(Trace):
    effects: list[Resource]

    def __init__(self, settings: Settings, catalog: Catalog, schema: Var, namespaced: bool) -> None:
        super().__init__(Problems())
        self.settings, self.catalog = settings, catalog
        self.schema, self.namespaced = schema, namespaced
        self.prefix = ""  # of the ids of a composition that is called inside this one
        self.callers: list[object] = []  # the compositions under way, outermost first
        self.nested: list[Any] = []  # the compositions whose instances are resources here
        self.artifacts: dict[tuple[str, str], None] = {}
        self.assumed: list[Assumed] = []  # what it declares to exist
        self.made_at: dict[type, Location | None] = {}  # where each model was last made
        self.doubtful_reads: dict[str, RenderError] = {}  # by id: read where it may not exist
        self.deferred: list[Callable[[], None]] = []  # checks that need the whole graph

    @property
    def can_omit(self) -> bool:
        return self.settings.mode == "direct" or "CELOmitFunction" in self.settings.feature_gates

    def full_id(self, id_: Any) -> str:
        if not isinstance(id_, str):
            raise refuse(
                "INVALID_ID",
                "an id must be a constant str, the same for every instance",
                fix="give the loop one constant id, and put the item in the object's name",
            )
        if not _ID.fullmatch(id_):
            raise refuse(
                "INVALID_ID",
                f"kro takes only letters and digits in an id, with a lower-case one first: `{id_}`",
                fix=f"write `{as_id(id_)}`",
            )
        return self.prefix + id_[0].upper() + id_[1:] if self.prefix else id_

    def new_id(self, given: Any) -> str:
        id_ = self.full_id(given)
        later = id_ == "graphengine" and self.settings.kro_version >= (0, 10, 0)
        if id_ in RESERVED_IDS or later:
            fix = f"choose another, such as `app{id_[0].upper()}{id_[1:]}`"
            raise refuse("RESERVED_ID", f"kro keeps the id `{id_}` for itself", fix=fix)
        if len(id_) > LONGEST_LABEL:
            message = f"kro puts an id in a label, and `{id_}` is over {LONGEST_LABEL} characters"
            raise refuse("ID_TOO_LONG", message, fix="shorten it")
        if (first := self.find(id_)) is not None:
            raise refuse(
                "DUPLICATE_ID",
                f"the id `{id_}` is already used at {first.location}",
                fix='give each resource its own id; in a loop over constants, write `id=f"x{n}"`, '
                "and give a composition that is called twice an `id=` each time",
            )
        return id_

    def check_reads(self, node: Node, facts: Sequence[Node]) -> None:
        for id_, refusal in self.doubtful_reads.items():
            if (read := self.find(id_)) and is_read_unguarded(node, facts, id_, read.condition):
                raise refusal

    def find(self, id_: str) -> Resource | None:
        return next((each for each in self.effects if each.id == id_), None)


def session(what: str) -> Session:
    if not isinstance(running.trace, Session):
        raise refuse(
            "OUTSIDE_COMPOSITION",
            f"{what} works only while a composition is being rendered",
            fix="move it into a `@composition` function; `manifest({...})` makes a plain object, "
            "and `krender.testing.expand` runs a composition in a test",
        )
    return running.trace
