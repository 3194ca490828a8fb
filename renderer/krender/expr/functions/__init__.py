"""The functions and operators of kro's CEL. Each module declares its own on import."""

from krender.expr.functions import (
    conversions,
    formatting,
    kro,
    lists,
    network,
    operators,
    optionals,
    quantities,
    regex,
    strings,
    times,
)
from krender.expr.functions.registry import FUNCTIONS, call

__all__ = [
    "FUNCTIONS",
    "call",
    "conversions",
    "formatting",
    "kro",
    "lists",
    "network",
    "operators",
    "optionals",
    "quantities",
    "regex",
    "strings",
    "times",
]
