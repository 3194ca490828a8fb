"""Binding a contract: its variables, in their order, and what its members leave wrong."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from krender.authoring.env import Contract
from krender.authoring.env.members import Member, name_fault
from krender.authoring.env.providers import Use, can_meet, facts_here, provide, report
from krender.authoring.secrets.backends import CHOICES, Backend, listed
from krender.core.diagnostics import Diagnostic, Location, Problems
from krender.expr.nodes import Node
from krender.expr.types import BOOL, BYTES, Dyn, Scalar
from krender.trace import comparisons, runs, text
from krender.trace.places import choose, or_default
from krender.trace.reading import cases, plain, type_name, type_of
from krender.trace.values import NOTHING, Choice, Sym, has_runs


class _Claim(NamedTuple):
    path: str
    location: Location | None
    condition: Node


def bind(contract: Contract, id_: str, namespace: Any) -> list[Any]:
    binding = _Binding(contract)
    entries = binding.contract(contract, type(contract).__name__)
    binding.problems.add(*binding.collisions())
    provide(binding.uses, id_, namespace, binding.problems)
    report(binding.problems)
    return entries


def _is_contract(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Contract)


def _secret_members(cls: Any, path: str, outer: tuple[type, ...] = ()) -> Iterator[str]:
    for name, member in cls._members.items() if cls not in outer else ():
        if member.keys:
            yield f"{path}.{name}"
        for inner in filter(_is_contract, member.contracts()):
            yield from _secret_members(inner, f"{path}.{name}", (*outer, cls))


class _Binding:
    """Each method gives the entries of one value, and runs once for each case of a choice."""

    def __init__(self, root: Contract) -> None:
        self.root, self.problems = root, Problems()
        self.uses: list[Use] = []
        self.claims: dict[str, list[_Claim]] = {}
        self.open: list[type] = []

    def contract(self, contract: Contract, parent: str) -> list[Any]:
        entries = []
        self.open.append(type(contract))
        for name, member in contract._members.items():
            one = self.secret if member.keys else self.variable if member.variable else self.nested
            each_case = partial(one, member, f"{parent}.{name}", contract._location)
            value = vars(contract).get(name, member)  # a dataclass's default is the member too
            entries += _merged(
                cases(each_case, member.default if value is member else value, none=True)
            )
        self.open.pop()
        return entries

    def nested(self, member: Member, path: str, where: Location | None, value: Any) -> list[Any]:
        allowed = member.contracts()
        classes = tuple(filter(_is_contract, allowed))
        if isinstance(value, Contract) and (isinstance(value, classes) or not classes):
            return self.contract(value, path)
        if allowed and not classes:
            message = f"{path} is no contract, and names no variable"
            fix = "give it `= env.literal(...)`, `env.secret(...)` or `env.downward(...)`"
            return self.refuse("INVALID_CONTRACT", message, fix, member.location, path)
        if value is None and (type(None) in allowed or not allowed):
            return []
        if value is NOTHING and len(allowed) == 1 and classes[0] not in self.open:
            unbound = classes[0]()  # which is enough, if it has a default for everything
            unbound._location = where
            return self.contract(unbound, path)
        fix = f"give it {' or '.join(f'`{x.__name__}(...)`' for x in classes) or 'a contract'}"
        if value is NOTHING:
            return self.refuse("UNBOUND_MEMBER", f"{path} is not bound", fix, where, path)
        message = f"{path} takes a contract, and is given {_a(value)}"
        return self.refuse("INVALID_BINDING", message, fix, where, path)

    def secret(self, member: Member, path: str, where: Location | None, value: Any) -> list[Any]:
        for key, variable in member.keys:
            self.claim(variable, f"{path}[{key!r}]", member)
        if value is NOTHING:
            every = _secret_members(type(self.root), type(self.root).__name__)
            message = f"{path} has no backend; the secret members are {', '.join(every) or path}"
            return self.refuse("UNBOUND_MEMBER", message, CHOICES, where, path)
        if not isinstance(value, Backend):
            message = f"{path} takes a backend, and is given {_a(value)}"
            return self.refuse("INVALID_BINDING", message, CHOICES, where, path)
        name = or_default(value.name, member.secret)
        if fault := name_fault(name):
            return self.refuse("INVALID_BINDING", *fault, value.location, path)
        self.uses.append(Use(path, member, value, name, facts_here()))
        optional = {} if member.optional is False else {"optional": member.optional}
        return [
            {
                "name": variable,
                "valueFrom": {"secretKeyRef": {"name": name, "key": key, **optional}},
            }
            for key, variable in member.keys
        ]

    def variable(self, member: Member, path: str, where: Location | None, value: Any) -> list[Any]:
        name = member.variable
        self.claim(name, path, member)
        if member.value_from is not None:
            return [{"name": name, "valueFrom": {k: dict(v) for k, v in member.value_from.items()}}]
        if value is NOTHING:
            message, fix = f"{path} has no value for {name}", "give it one, or a `default=`"
            return self.refuse("UNBOUND_MEMBER", message, fix, where, path)
        if value is None:
            return []
        value = plain(value.value if isinstance(value, enum.Enum) else value)
        if not isinstance(type_of(value), Scalar | Dyn) or type_of(value) == BYTES:
            message = f"{path} takes a str, a number or a bool, and is given {_a(value)}"
            fix = "make a str of it, or declare the member with `env.secret`"
            return self.refuse("INVALID_BINDING", message, fix, where, path)
        return [{"name": name, "value": _as_text(value)}]

    def claim(self, variable: str, path: str, member: Member) -> None:
        self.claims.setdefault(variable, []).append(_Claim(path, member.location, facts_here()))

    def collisions(self) -> Iterator[Diagnostic]:
        for variable, claims in self.claims.items():
            rivals = [
                one
                for one in claims
                if any(x is not one and can_meet(one.condition, x.condition) for x in claims)
            ]
            if rivals:
                paths = listed(dict.fromkeys(each.path for each in rivals))
                message = f"the variable {variable} is claimed more than once, by {paths}"
                fix = "rename it in one member, or keep only one"
                yield Diagnostic(
                    "DUPLICATE_ENV", message, fix, rivals[-1].location, rivals[-1].path
                )

    def refuse(
        self, code: str, message: str, fix: str, where: Location | None, path: str
    ) -> list[Any]:
        self.problems.add(Diagnostic(code, message, fix, where, path, sensitive=True))
        return []


def _merged(entries: Any) -> list[Any]:
    """A choice between lists of one length as one list, which keeps the template readable."""
    if isinstance(entries, Choice):
        then, otherwise = entries._then, entries._otherwise
        is_plain = all(isinstance(each, list) and not has_runs(each) for each in (then, otherwise))
        if is_plain and len(then) == len(otherwise):
            return [choose(entries._test, *pair) for pair in zip(then, otherwise, strict=True)]
    return runs.parts_of(entries)


def _a(value: Any) -> str:
    if isinstance(value, type) or (callable(value) and not isinstance(value, Sym)):
        return f"`{getattr(value, '__name__', 'a function')}` without its brackets"
    kind = "Backend" if isinstance(value, Backend) else type_name(value)
    return "None" if value is None else f"a value of type {kind}"


def _as_text(value: Any) -> Any:
    """A bool is `true` or `false`, as programs in most languages expect."""
    if type_of(value) == BOOL:
        return choose(comparisons.truth(value), "true", "false")
    return text.formatted(value, "s") if isinstance(value, Sym) else str(value)
