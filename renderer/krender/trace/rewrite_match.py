"""A `match` pattern as a test that works on symbolic values too."""

from __future__ import annotations

import ast
import copy

from krender.trace.rewrite_expressions import load, runtime


def pattern_test(pattern: ast.pattern, subject: ast.expr) -> ast.expr:
    """Plain Python, still to be rewritten, that is true where the pattern matches."""
    subject, pattern = copy.deepcopy((subject, pattern))  # the rewriter changes nodes in place
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchSingleton(constant):
            return ast.Compare(subject, [ast.Is()], [ast.Constant(constant)])
        case ast.MatchOr(options):
            return ast.BoolOp(ast.Or(), [pattern_test(each, subject) for each in options])
        case ast.MatchAs(inner, name):
            test = pattern_test(inner, subject) if inner else ast.Constant(True)
            if name is None:
                return test
            capture = ast.Tuple([ast.NamedExpr(ast.Name(name, ast.Store()), subject)], ast.Load())
            return ast.BoolOp(ast.And(), [test, capture])
        case ast.MatchSequence(items) if not any(isinstance(i, ast.MatchStar) for i in items):
            tests = [
                pattern_test(item, ast.Subscript(subject, ast.Constant(number), ast.Load()))
                for number, item in enumerate(items)
            ]
            sized = runtime("is_sequence_of", subject, len(items))
            return ast.BoolOp(ast.And(), [sized, *tests]) if tests else sized
        case ast.MatchClass(cls, [], names, items):
            tests = [
                pattern_test(item, ast.Attribute(subject, name, ast.Load()))
                for name, item in zip(names, items, strict=True)
            ]
            typed = ast.Call(load("isinstance"), [subject, cls], [])
            return ast.BoolOp(ast.And(), [typed, *tests]) if tests else typed
    return runtime("unmatchable")
