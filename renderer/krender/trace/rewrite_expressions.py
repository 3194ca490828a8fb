"""Turns the operators that Python cannot overload into calls of the runtime. It infers nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from krender.trace.syntax import Transformer, below

RUNTIME = "@krender"  # no identifier, so no name of the user's can clash with it

# A str, a dict or a view would settle these by itself, without asking a symbolic operand.
_NOT_LEFT_TO_OPERANDS = (ast.Mod, ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_LOAD = ast.Load()
_N = TypeVar("_N", bound=ast.AST)
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
SIGNS: dict[type[ast.AST], str] = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<",
    ast.RShift: ">>", ast.MatMult: "@",
}  # fmt: skip


def at(place: ast.AST, node: _N) -> _N:
    """The node, with the parts of it that are new standing at `place` in tracebacks."""
    if "lineno" in node.__dict__ or "lineno" not in (given := place.__dict__):
        return node
    line, column = given["lineno"], given["col_offset"]
    start = {"lineno": line, "col_offset": column, "end_lineno": line, "end_col_offset": column}
    span = start | {name: given.get(name) for name in ("end_lineno", "end_col_offset")}
    pending: list[Any] = [node]
    for each in pending:
        if isinstance(each, ast.AST) and "lineno" not in each.__dict__:
            if each._attributes:  # a method's call is reported where its name ends
                each.__dict__.update(start if type(each) is ast.Attribute else span)
            pending += below(each)
    return node


def load(name: str) -> ast.expr:
    return ast.Name(name, _LOAD)


def member(owner: ast.expr, name: str) -> ast.expr:
    return ast.Attribute(owner, name, _LOAD)


def method(owner: ast.expr, name: str, *args: object) -> ast.Call:
    given = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in args]  # type: ignore[arg-type]
    return ast.Call(member(owner, name), given, [])


def runtime(name: str, *args: object) -> ast.Call:
    return method(load(RUNTIME), name, *args)


def closure(body: Iterable[ast.expr]) -> ast.expr:
    nothing = ast.arguments([], [], None, [], [], None, [])
    return ast.Lambda(nothing, ast.Tuple(list(body), ast.Load()))


def variables(names: Iterable[str]) -> ast.expr:
    """A closure that makes cells of the variables, through which a branch can be undone."""
    listed = sorted(set(names))
    return closure(map(load, listed)) if listed else ast.Constant(None)


def shape_of(target: ast.expr) -> object:
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(map(shape_of, target.elts))
    return "*" if isinstance(target, ast.Starred) else None


def _walrus_names(node: ast.AST) -> ast.expr:
    return variables(n.target.id for n in ast.walk(node) if isinstance(n, ast.NamedExpr))


def _gated(step: ast.expr, operands: Sequence[ast.expr]) -> ast.expr:
    for operand in operands:
        step = ast.Compare(member(load(RUNTIME), "GATE"), [ast.Lt(), ast.Lt()], [step, operand])
    return method(step, "result")


class Expressions(Transformer):
    def __init__(self) -> None:
        self.helpers = 0

    def helper_name(self) -> str:
        self.helpers += 1
        return f"@{self.helpers}"

    def rewritten(self, node: ast.expr) -> ast.expr:
        return self.visit(node)  # type: ignore[no-any-return]

    def test(self, node: ast.expr) -> ast.expr:
        """The truth of the node, asking each operand for its own just once, as Python does."""
        match node:
            case ast.BoolOp():
                return self.short_circuit(node, self.test)
            case ast.UnaryOp(ast.Not(), operand):
                return at(node, runtime("negation", self.test(operand)))
        return at(node, runtime("truth", self.rewritten(node)))

    def short_circuit(self, node: ast.BoolOp, each: Callable[[ast.expr], ast.expr]) -> ast.expr:
        assigned = _walrus_names(node)
        first, *others = map(each, node.values)
        step = runtime("ShortCircuit", first, isinstance(node.op, ast.Or), assigned)
        return at(node, _gated(step, others))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return self.short_circuit(node, self.rewritten)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self.test(node) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        assigned = _walrus_names(node)
        step = runtime("Conditional", self.test(node.test), assigned)
        return at(node, _gated(step, [self.rewritten(node.body), self.rewritten(node.orelse)]))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        assigned = _walrus_names(node)
        signs = tuple(SIGNS[type(operator)] for operator in node.ops)
        left, right, *others = map(self.rewritten, [node.left, *node.comparators])
        if not others:
            return at(node, runtime("compare", signs[0], left, right))
        return at(node, _gated(runtime("Chain", signs, assigned, left, right), others))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, _NOT_LEFT_TO_OPERANDS):
            return node
        return at(node, runtime("binary", SIGNS[type(node.op)], node.left, node.right))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return at(node, runtime("getitem", node.value, node.slice))
        node.value = at(node.value, runtime("items_of", node.value))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = self.visit(node.value)
        if not isinstance(node.ctx, ast.Load):
            node.value = at(node.value, runtime("fields_of", node.value))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if type(node.func) is ast.Attribute and getattr(node.func.value, "id", "") == RUNTIME:
            node.args[:] = map(self.rewritten, node.args)
            return node
        function = self.rewritten(node.func)
        args = [self.argument(each) for each in node.args]
        for keyword in node.keywords:
            value = self.rewritten(keyword.value)
            keyword.value = value if keyword.arg else at(value, runtime("keywords", value))
        prepared = runtime("call", function, *args)
        prepared.keywords = node.keywords
        return at(_as_reported(node), ast.Call(prepared, [], []))

    def argument(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.Starred):
            return self.rewritten(node)
        node.value = at(node, runtime("arguments", self.rewritten(node.value)))
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = at(node, runtime("spread", node.value))
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        node.elts = [self.argument(each) for each in node.elts]
        return at(node, runtime("made", node))

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        if all(isinstance(key, ast.Constant) for key in node.keys):
            return node
        entries = [
            ast.Tuple([key, value] if key else [at(value, runtime("entries", value))], ast.Load())
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return at(node, runtime("mapping", *entries))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return at(node, runtime("joined", *map(self.rewritten, node.values)))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        conversion = chr(node.conversion) if node.conversion > 0 else ""
        spec = self.rewritten(node.format_spec) if node.format_spec else ""
        return at(node, runtime("formatted", self.rewritten(node.value), conversion, spec))

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        node.value = at(node, runtime("delegated", self.rewritten(node.value)))
        return node

    def comprehension(self, node: _Comprehension) -> ast.expr:
        if any(clause.is_async for clause in node.generators):
            return self.generic_visit(node)  # type: ignore[no-any-return]
        name, assigned = self.helper_name(), _walrus_names(node)
        own, clauses = load(name), []

        def clause(target: str | ast.expr, iterable: ast.expr) -> None:
            stored = ast.Name(target, ast.Store()) if isinstance(target, str) else target
            clauses.append(ast.comprehension(stored, iterable, [], 0))

        for number, given in enumerate(node.generators):
            iterable, shape = self.rewritten(given.iter), shape_of(given.target)
            if number == 0:
                clause(name, runtime("comprehension", iterable, assigned, shape))
            items = method(own, "over", number, iterable, shape) if number else member(own, "first")
            clause(self.rewritten(given.target), items)
            for condition in given.ifs:  # a `for` clause, so that the runtime sees the item end
                clauses[-1].ifs.append(method(own, "keeps", self.test(condition)))
                clause(f"{name}_", method(own, "kept"))
        value = member(own, "value")
        if isinstance(node, ast.DictComp):
            pair = self.rewritten(node.key), self.rewritten(node.value)
            clauses[-1].ifs.append(method(own, "put_pair", *pair))
            sides = (ast.Subscript(value, ast.Constant(n), ast.Load()) for n in (0, 1))
            return at(node, ast.DictComp(next(sides), next(sides), clauses))
        clauses[-1].ifs.append(method(own, "put", self.rewritten(node.elt)))
        finish = "listed" if isinstance(node, ast.ListComp) else "made"
        return at(node, runtime(finish, type(node)(value, clauses)))

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = comprehension


def _as_reported(call: ast.Call) -> ast.AST:
    """Python reports a method call that spans lines at the line of the method's name."""
    name = call.func
    if not isinstance(name, ast.Attribute) or name.end_lineno in (None, call.lineno):
        return call
    starred = any(isinstance(a, ast.Starred) for a in call.args)
    if starred or any(keyword.arg is None for keyword in call.keywords):
        return call
    place = ast.copy_location(ast.Pass(), call)
    place.lineno = name.end_lineno or call.lineno
    place.col_offset = max((name.end_col_offset or 0) - len(name.attr), 0)
    return place
