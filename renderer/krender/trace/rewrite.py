"""Rewrites the functions of a module so that they can run on symbolic values.

Statements keep their frame, order and line, so ordinary values behave as in the original.
Top-level code has only its sets sorted, since no composition runs there.
"""

from __future__ import annotations

import ast
import copy
import os
import sys
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

from krender.core.frozen import changed, frozen
from krender.trace.rewrite_expressions import (
    SIGNS,
    Expressions,
    at,
    closure,
    load,
    member,
    method,
    runtime,
    shape_of,
    variables,
)
from krender.trace.rewrite_match import pattern_test
from krender.trace.rewrite_sets import sort_sets
from krender.trace.syntax import LEAVES, below

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Block = list[ast.stmt]
_DEFINITIONS = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
_CLOSED = {*_DEFINITIONS, ast.Lambda, *LEAVES}
_NAMING = {*_DEFINITIONS, ast.MatchAs, ast.MatchStar, ast.MatchMapping, ast.ExceptHandler}
_CALLS_TO_REWRITE = 3000  # each `+` of a long sum is a level, and takes three


def compile_module(module: ast.Module, source: str | bytes, file: str) -> CodeType:
    """Changes the tree. A syntax error is the one that the original has."""
    text = os.fsencode(source)
    if b"case" in text or b":=" in text:  # rewriting could hide an error in these
        compile(module, file, "exec", dont_inherit=True)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _CALLS_TO_REWRITE)
    try:
        sort_sets(module)
        _rewrite_functions(module)
        return compile(module, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        failure = error
    finally:
        sys.setrecursionlimit(limit)
    compile(source, file, "exec", dont_inherit=True)
    raise failure


def _rewrite_functions(module: ast.Module) -> None:
    pending: list[Any] = [module]
    for node in pending:
        if type(node) in LEAVES:
            continue
        if isinstance(node, _Function):
            node.body = _Statements().function_body(node)
        elif isinstance(node, ast.Lambda):
            node.body = _Statements().rewritten(node.body)
        else:
            pending += below(node)


def _own_nodes(nodes: Sequence[ast.AST]) -> list[ast.AST]:
    """The nodes and all below them, short of the bodies of functions and classes."""
    found: list[Any] = [*nodes]
    for node in found:
        if type(node) is ast.comprehension:  # its targets are its own
            found += [node.iter, *node.ifs]
        elif type(node) not in _CLOSED:
            found += below(node)
    return found


def _assigned(nodes: Sequence[ast.AST]) -> set[str]:
    return _bound_by(_own_nodes(nodes))


def _bound_by(nodes: Sequence[Any]) -> set[str]:
    names = set()
    for node in nodes:
        if (kind := type(node)) is ast.Name:
            if type(node.ctx) is not ast.Load:
                names.add(node.id)
        elif kind is ast.alias:
            names.add(node.asname or node.name.partition(".")[0])
        elif kind in _NAMING:
            names.add(node.rest if kind is ast.MatchMapping else node.name)
    return {name for name in names if name}


def _may_leave(body: _Block) -> bool:
    """Only such a block needs a `with`, of which Python allows few inside each other."""
    return not {ast.Return, ast.Continue, ast.Break}.isdisjoint(map(type, _own_nodes(body)))


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _within(manager: ast.expr, body: _Block) -> ast.stmt:
    return ast.With([ast.withitem(manager)], body)


class _Arm(NamedTuple):
    place: ast.AST
    before: _Block  # runs just before the test, and is already rewritten
    test: ast.expr
    body: _Block


@frozen
class _Context:
    """Where a statement stands. The names are those of the runtime's regions."""

    can_fork: bool = False  # not in a generator or a class body, which cannot be run twice over
    function: str | None = None
    loop: str | None = None
    return_guarded: bool = False  # by a `with` or a `finally`
    continue_guarded: bool = False
    outer_names: frozenset[str] = frozenset()
    global_names: frozenset[str] = frozenset()

    @property
    def region(self) -> ast.expr:
        return load(name) if (name := self.loop or self.function) else ast.Constant(None)


class _Statements(Expressions):
    context = _Context()

    def block(self, statements: _Block, **changes: Any) -> _Block:
        outer, self.context = self.context, changed(self.context, **changes)
        rewritten: _Block = []
        for statement in statements:
            made = [*self.before(statement), self.visit(statement)]
            made[-1:] = made[-1] if isinstance(made[-1], list) else made[-1:]
            rewritten.extend(at(statement, each) for each in made)
        self.context = outer
        return rewritten

    def before(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        if not self.context.outer_names and not self.context.global_names:
            return
        if outer := _assigned([statement]) & self.context.outer_names:
            yield ast.Expr(runtime("assigning_outer", variables(outer)))
        header = [n for n in ast.iter_child_nodes(statement) if not isinstance(n, ast.stmt)]
        for name in sorted(_assigned(header) & self.context.global_names):
            yield ast.Expr(runtime("assigning_global", name))

    def function_body(self, node: _Function) -> _Block:
        own = _own_nodes(node.body)
        suspends = not {ast.Yield, ast.YieldFrom}.isdisjoint(map(type, own))
        can_fork = isinstance(node, ast.FunctionDef) and not suspends
        returns = any(type(n) is ast.Return and n not in node.body for n in own)
        region = self.helper_name() if can_fork and returns else None
        declared = [n for n in own if type(n) is ast.Global or type(n) is ast.Nonlocal]
        context = _Context(
            can_fork,
            region,
            outer_names=frozenset(n for d in declared if type(d) is ast.Nonlocal for n in d.names),
            global_names=frozenset(n for d in declared if type(d) is ast.Global for n in d.names),
        )
        start = 0 if ast.get_docstring(node, clean=False) is None else 1
        assigned, first, last = region and variables(_bound_by(own)), node.body[0], node.body[-1]
        body = self.block(node.body[start:], **vars(context))
        if node.args.args and any("cached_property" in ast.dump(d) for d in node.decorator_list):
            body.insert(0, at(first, ast.Expr(runtime("caching", load(node.args.args[0].arg)))))
        if region is not None:
            opened = _assign(region, runtime("Function", assigned))
            result = at(last, ast.Return(member(load(region), "value")))
            body = [at(first, opened), at(first, _within(load(region), body)), result]
        return [*node.body[:start], *body]

    def visit_FunctionDef(self, node: _Function) -> ast.AST:
        node.decorator_list = [*map(self.rewritten, node.decorator_list)]
        node.args.defaults = [*map(self.rewritten, node.args.defaults)]
        node.args.kw_defaults = [each and self.rewritten(each) for each in node.args.kw_defaults]
        node.body = self.function_body(node)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.body = self.block(node.body, **vars(_Context()))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is not None:
            node.target, node.value = self.visit(node.target), self.rewritten(node.value)
        return node

    def visit_TypeAlias(self, node: ast.AST) -> ast.AST:
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        shapes = {shape_of(target) for target in node.targets}
        if len(shapes) == 1 and (shape := shapes.pop()) is not None:
            node.value = at(node.value, runtime("unpack", node.value, shape))
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not self.context.can_fork and not isinstance(node.target, ast.Name):
            return node
        held: _Block = []
        for part in ("value", "slice"):  # each is evaluated once, and then read and written
            if operand := getattr(node.target, part, None):
                held.append(_assign(name := self.helper_name(), self.rewritten(operand)))
                setattr(node.target, part, at(operand, load(name)))
        old = copy.copy(node.target)
        old.ctx = ast.Load()
        operands = self.rewritten(old), self.rewritten(node.value)
        result = runtime("in_place", SIGNS[type(node.op)], *operands)
        return [*held, ast.Assign([self.rewritten(node.target)], result)]

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.test = at(node.test, runtime("certain", self.test(node.test), "assert"))
        node.msg = node.msg and self.rewritten(node.msg)
        return node

    def visit_If(self, node: ast.If) -> Any:
        if not self.context.can_fork:
            return ast.If(self.test(node.test), self.block(node.body), self.block(node.orelse))
        assigned, arms, rest = _assigned([node]), [], [node]
        while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
            arms.append(_Arm(arm, [], arm.test, arm.body))
            rest = arm.orelse  # type: ignore[assignment]
        if rest:
            arms.append(_Arm(rest[0], [], ast.Constant(True), list(rest)))
        return self.branches(assigned, arms)

    def branches(self, assigned: set[str], arms: list[_Arm]) -> _Block:
        """Side by side, since Python limits how deep `with` blocks nest."""
        own = load(name := self.helper_name())
        made = [_assign(name, runtime("Branches", variables(assigned), self.context.region))]
        for place, before, test, body in arms:
            enters = method(own, "enter", self.test(at(place, test)))
            leaves, block = _may_leave(body), self.block(body)
            ended = [_within(own, block)] if leaves else [*block, ast.Expr(method(own, "leave"))]
            taken = ast.If(enters, ended, [])
            made.append(at(place, ast.If(member(own, "undecided"), [*before, taken], [])))
        return [*made, ast.Expr(method(own, "join"))]

    def visit_Match(self, node: ast.Match) -> Any:
        assigned, node.subject = _assigned([node]), self.rewritten(node.subject)
        if not self.context.can_fork:
            for case in node.cases:
                case.guard, case.body = case.guard and self.test(case.guard), self.block(case.body)
            return node
        subject, matched = self.helper_name(), self.helper_name()
        arms = []
        for case in node.cases:
            # Python's own `match` tries the pattern on an ordinary subject.
            only = ast.match_case(case.pattern, None, [_assign(matched, ast.Constant(True))])
            natively = [_assign(matched, ast.Constant(False)), ast.Match(load(subject), [only])]
            test = self.test(at(case.pattern, pattern_test(case.pattern, load(subject))))
            tried = ast.If(
                runtime("is_ordinary", load(subject)), natively, [_assign(matched, test)]
            )
            both = case.guard and ast.BoolOp(ast.And(), [load(matched), case.guard])
            arms.append(_Arm(case.pattern, [tried], both or load(matched), case.body))
        return [_assign(subject, node.subject), *self.branches(assigned, arms)]

    def loop_body(self, node: ast.For | ast.While, kind: str) -> tuple[ast.stmt, str]:
        name, assigned = self.helper_name(), variables(_assigned([node]))
        if _may_leave(node.body):
            body = self.block(node.body, loop=name, continue_guarded=False)
            node.body = [at(node, _within(load(name), body))]
        else:
            node.body = self.block(node.body)
        node.orelse = self.block(node.orelse)
        return _assign(name, runtime(kind, assigned, self.context.region)), name

    def visit_For(self, node: ast.For) -> Any:
        if not self.context.can_fork:
            node.iter = at(node.iter, runtime("one_by_one", self.rewritten(node.iter)))
            node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            return node
        opened, name = self.loop_body(node, "For")
        items = method(load(name), "over", self.rewritten(node.iter), shape_of(node.target))
        node.iter, node.target = at(node.iter, items), self.rewritten(node.target)
        return [opened, node]

    def visit_AsyncFor(self, node: ast.AsyncFor) -> ast.AST:
        node.iter = self.rewritten(node.iter)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return node

    def visit_While(self, node: ast.While) -> Any:
        if self.context.can_fork:
            opened = [self.loop_body(node, "Turn")[0]]
        else:
            opened, node.body, node.orelse = [], self.block(node.body), self.block(node.orelse)
        node.test = at(node.test, runtime("certain", self.test(node.test), "while"))
        return [*opened, node]

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if (function := self.context.function) is not None:
            guarded = self.context.return_guarded
            node.value = at(node, method(load(function), "leave_early", node.value, guarded))
        return node

    def visit_Continue(self, node: ast.Continue) -> Any:
        if (loop := self.context.loop) is None:
            return node
        return [
            ast.Expr(method(load(loop), "leave_early", None, self.context.continue_guarded)),
            node,
        ]

    def visit_Break(self, node: ast.Break) -> Any:
        loop = self.context.loop
        return [ast.Expr(method(load(loop), "stop")), node] if loop else node

    def watched(self, body: _Block, caught: list[ast.expr], *, guarded: bool) -> _Block:
        guards = {"return_guarded": True, "continue_guarded": True} if guarded else {}
        rewritten = self.block(body, **guards)
        if not self.context.can_fork:
            return rewritten
        return [at(body[0], _within(runtime("Attempt", closure(caught)), rewritten))]

    def visit_With(self, node: ast.With | ast.AsyncWith) -> ast.AST:
        node.items = [*map(self.visit, node.items)]
        node.body = self.watched(node.body, [], guarded=True)
        return node

    visit_AsyncWith = visit_With

    def visit_Try(self, node: ast.Try | ast.TryStar) -> ast.AST:
        guards = {"return_guarded": True, "continue_guarded": True} if node.finalbody else {}
        caught = [copy.deepcopy(each.type) or load("BaseException") for each in node.handlers]
        node.body = self.watched(node.body, caught, guarded=bool(guards))
        for handler in node.handlers:
            first = at(handler, ast.Expr(runtime("handling")))
            handler.body = [first, *self.block(handler.body, **guards)]
        node.orelse, node.finalbody = self.block(node.orelse, **guards), self.block(node.finalbody)
        return node

    visit_TryStar = visit_Try
