"""Runs the expressions of cel_cases through krender."""

import json
from functools import cache

from krender.core.simpleschema import to_openapi
from krender.expr.checker import check
from krender.expr.evaluator import EvaluationError, Missing, evaluate
from krender.expr.parser import parse
from krender.schemas.catalog import Catalog
from krender.schemas.openapi import resource_type
from tests.cel_cases import FIELDS, SECRET, SPEC, TYPES, written

_CREATED = {"metadata": {"creationTimestamp": "2024-01-01T00:00:00Z"}}
VARIABLES = {"schema": {"spec": SPEC}, "sec": SECRET | _CREATED}


@cache
def scope():
    return {
        "schema": resource_type({"properties": {"spec": to_openapi(FIELDS, TYPES)}}, "Cases"),
        "sec": Catalog().find("v1", "Secret").type,
        "pod": Catalog().find("v1", "Pod").type,
    }


def checked(case, kro_version=(0, 9, 3)):
    return check(parse(written(case)), scope(), kro_version=kro_version)


def outcome(case, kro_version=(0, 9, 3)):
    """The value after a trip through JSON, as kro's is seen, or else the kind of error."""
    try:
        return json.loads(evaluate(checked(f"json.marshal({case})", kro_version), VARIABLES))
    except Missing:
        return Missing
    except EvaluationError:
        return EvaluationError


def same(left, right):
    """Equal, where True is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)
