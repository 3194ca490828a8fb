"""kro checks `readyWhen` against the kind's schema, and then runs it on plain JSON."""

from __future__ import annotations

from dataclasses import replace

from krender.compile.static_types import statically
from krender.expr.nodes import Call, Has, Index, Node, Select, Var, map_children, walk
from krender.expr.types import BOOL, DOUBLE, DYN, STRING, TIMESTAMP
from krender.trace import build
from krender.trace.graph import SELF, unwrapped
from krender.trace.session import Session

# The short forms share their tests. Each is held, so that its id stays its own.
_COMPILED: dict[object, tuple[Node, Node]] = {}


def ready_when(run: Session, test: Node, subject: Var) -> Node:
    """The traced test, for the variable that kro gives it."""
    key = id(test), subject, run.settings.kro_version
    if key not in _COMPILED:
        if len(_COMPILED) > 1024:
            _COMPILED.clear()
        own = unwrapped(build.substitute(test, {SELF: subject}))
        _COMPILED[key] = statically(run, _on_plain_json(own), BOOL), test
    return _COMPILED[key][0]


def _on_plain_json(node: Node) -> Node:
    """The test in a form that means the same to both."""
    names = (each.name for each in walk(node) if isinstance(each, Select | Has))
    converted = _converted(node)
    return _untyped(converted) if any(_is_escaped(name) for name in names) else converted


def _is_escaped(name: str) -> bool:
    return not name.isidentifier() or "__" in name or name == "in"


def _converted(node: Node) -> Node:
    match node:
        case Call("base64.encode", (Select() | Index() as held,)):  # it is base64 text already
            return build.call("string", STRING, build.dyn(held))
        case Call("string", (held,)) if held.type == TIMESTAMP:
            return build.call("string", STRING, build.dyn(held))
        case Select() | Index() if node.type == DOUBLE:  # a whole one arrives as an int
            return build.call("double", DOUBLE, build.dyn(node))
    return map_children(node, _converted)


def _untyped(node: Node) -> Node:
    """With no struct in sight, a field is asked for by its own name and not an escaped one."""
    bare = replace(map_children(node, _untyped), type=DYN)
    return build.dyn(bare) if isinstance(node, Var) else bare
