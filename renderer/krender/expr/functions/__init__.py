"""The functions and operators of kro's CEL. Each module declares its own on import."""

from krender.expr.functions import conversions, lists, operators, optionals, strings, times
from krender.expr.functions.registry import call, overloads_of

__all__ = [
    "call",
    "conversions",
    "lists",
    "operators",
    "optionals",
    "overloads_of",
    "strings",
    "times",
]
