"""An object's labels and annotations, without those that its tools put on it."""

from __future__ import annotations

from krender.expr.nodes import Node
from krender.expr.types import BOOL, STRING
from krender.trace import build
from krender.trace.reading import filled
from krender.trace.values import Sym

# Copied into a selector they would match no Pod, and copied to a child they would mislead kro.
_ADDED_BY_TOOLS = (
    r"^((internal[.])?kro[.]run|applyset[.]kubernetes[.]io|krender[.]dev|typekro[.]io"
    r"|argocd[.]argoproj[.]io|kubectl[.]kubernetes[.]io)/|^app[.]kubernetes[.]io/managed-by$"
)


class AuthorsEntries(Sym):
    """As a whole, the author's entries. Asked for a key, it has them all."""

    __slots__ = ("_all",)

    def __init__(self, everything: Node) -> None:
        self._all = Sym(everything, observed=True)
        key, value = build.fresh(STRING), build.fresh(STRING)
        kept = build.negate(build.method(key, "matches", BOOL, _ADDED_BY_TOOLS))
        source = filled(self._all)
        super().__init__(
            build.macro("transformMap", source, (key, value), source.type, kept, value)
        )
