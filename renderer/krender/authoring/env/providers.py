"""The Secrets of one binding: each has one provider, and its object is declared once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from krender.authoring import declarations
from krender.authoring.env.members import Member
from krender.authoring.plain import as_json
from krender.authoring.resources import resource
from krender.authoring.secrets.backends import Backend, Wanted
from krender.core.diagnostics import Diagnostic, Problems, refuse
from krender.core.objects import Object
from krender.expr.nodes import Node
from krender.load.hook import loading_file
from krender.trace import build, logic
from krender.trace.graph import Resource
from krender.trace.reading import narrow
from krender.trace.session import Session, session
from krender.trace.state import assuming
from krender.trace.values import Sym, running

# The ids that bindings have declared. No handle on them exists, so their conditions may change.
_declared: WeakKeyDictionary[Session, set[str]] = WeakKeyDictionary()


class Use(NamedTuple):
    path: str  # of the member, from its outermost contract
    member: Member
    backend: Backend
    name: Any  # of the Secret
    condition: Node  # under which the member has this backend


def facts_here() -> Node:
    return build.every(*running.trace.facts()) if running.trace else build.TRUE


def can_meet(first: Node, second: Node) -> bool:
    """Whether some instance may be under both conditions."""
    return logic.decide(build.every(first, second), []) is not False


def report(problems: Problems) -> None:
    """A composition goes on, so that one run finds all its problems."""
    if running.trace is not None:
        running.trace.problems.add(*problems.found)
        return
    problems.raise_errors()
    if (collector := declarations.collector()) is not None:
        collector.warnings.extend(problems.found)


def provide(uses: Sequence[Use], id_: str, namespace: Any, problems: Problems) -> None:
    made: list[tuple[Use, Any]] = []
    for use in uses:
        sharing = [x for x in uses if _is_one_secret(x, use)]
        keys: dict[str, bool] = {}
        for each in sharing:
            for key, _ in each.member.keys:
                keys[key] = keys.get(key, False) or each.member.optional is not True

        with _assuming(use.condition), problems.collecting(use.backend.location):
            wanted = Wanted(use.path, narrow(use.name), narrow(namespace), keys)
            obj = use.backend.manifest(wanted, problems)
            content = obj and _declare(obj, id_, use)
            for other, theirs in made:
                if _is_one_secret(other, use) and (found := _conflict(other, theirs, use, content)):
                    problems.add(_twice(found, other, use, wanted))
            made.append((use, content))


def _assuming(condition: Node) -> Any:
    """Only what the binding's own choices add to the branches round it."""
    if running.trace is None:
        return nullcontext()
    test = logic.simplify(condition, running.trace.facts())
    return nullcontext() if test == build.TRUE else assuming(test)


def _is_one_secret(first: Use, second: Use) -> bool:
    names = [x._node if isinstance(x, Sym) else x for x in (first.name, second.name)]
    alike = first is second or names[0] is names[1]
    alike = alike or (all(isinstance(x, str | Node) for x in names) and names[0] == names[1])
    return alike and can_meet(first.condition, second.condition)


def _conflict(first: Use, one: Any, second: Use, other: Any) -> str | None:
    """Two members may share a backend, and one may give the values of the other's Secret."""
    backends = first.backend, second.backend
    if one is not None and other is not None:
        return "is" if one != other else None
    have_values = all(each.source is not None for each in backends)
    return "has its values" if have_values and backends[0] is not backends[1] else None


def _twice(verb: str, first: Use, second: Use, wanted: Wanted) -> Diagnostic:
    message = f"the Secret {wanted} {verb} provided twice, by `{first.path}` and `{second.path}`"
    fix = "give both the same backend, or bind one of them to `secrets.existing()`"
    where = second.backend.location
    return Diagnostic("SECRET_PROVIDED_TWICE", message, fix, where, second.path, sensitive=True)


def _declare(obj: Object, prefix: str, use: Use) -> Any:
    """Gives the object as it is rendered. One that an earlier binding made alike is shared."""
    where = use.backend.location
    if running.trace is None:
        item = declarations.Plain(as_json(obj), where)
        collector = declarations.collector()
        earlier = (
            x for file, x in (collector.items if collector else ()) if file == loading_file()
        )
        if not any(getattr(each, "object", None) == item.object for each in earlier):
            declarations.declare("a binding", item)
        return item.object
    run = session("`bind`")
    id_, rival = _free_id(run, prefix, use.path)
    resource(id_, obj)
    new = replace(run.effects.pop(), location=where)
    if not _shared(run, new):
        if rival is not None:
            message = f"the id `{rival.id}` is already used at {rival.location}"
            raise refuse("DUPLICATE_ID", message, fix="give each `bind` its own `id=`")
        run.effects.append(new)
        _declared.setdefault(run, set()).add(new.id)
    return new.template


def _shared(run: Session, new: Resource) -> bool:
    """Whether an earlier binding's object serves, if need be under either's condition."""
    for number, earlier in enumerate(run.effects):
        if earlier.id not in _declared.get(run, ()) or earlier.template != new.template:
            continue
        if new.scopes[: len(earlier.scopes)] == earlier.scopes:
            return True
        if not (earlier.loops or new.loops) and can_meet(earlier.condition, new.condition):
            either = logic.simplify(build.some(earlier.condition, new.condition), [])
            run.effects[number] = replace(earlier, scopes=(either,) * (either != build.TRUE))
            return True
    return False


def _free_id(run: Session, prefix: str, path: str) -> tuple[str, Resource | None]:
    """A member's backends in different branches are numbered. Also gives what else has its id."""
    run.full_id(prefix)
    words = path.partition(".")[2].replace("_", ".").split(".")
    id_ = first = prefix + "".join(word[:1].upper() + word[1:] for word in words)
    number, rival = 1, None
    while (taken := run.find(run.full_id(id_))) is not None:
        rival = taken if can_meet(facts_here(), taken.exists) else rival
        id_ = f"{first}{(number := number + 1)}"
    return id_, rival
