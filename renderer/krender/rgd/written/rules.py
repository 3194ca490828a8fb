"""The `validation` and `immutable` markers, which the API server compiles with the CRD."""

from __future__ import annotations

import json
from collections.abc import Iterator
from zlib import crc32

from krender.core.diagnostics import RenderError
from krender.core.simpleschema import IMMUTABLE_RULE, VALIDATIONS, Schema
from krender.rgd.written.values import RULES
from krender.schemas.openapi import to_type
from krender.validation.rule_cel import compile_rule
from krender.validation.rule_cost import Extent, certainly_too_costly


def compile_rules(
    schema: Schema, repeats: int | None, *, has_old_value: bool
) -> Iterator[tuple[str, str]]:
    """Keeps the rules in the schema, and gives the cause and the fix of each refusal."""
    # Compiled rules are cached by the name of their type.
    name = f"{crc32(json.dumps(schema, default=lambda _: None).encode())}.self"
    for text in (each["rule"] for each in schema[VALIDATIONS]):
        what = "`immutable`" if text == IMMUTABLE_RULE else f"the rule `{text}`"
        try:
            rule = schema.setdefault(RULES, {})[text] = compile_rule(text, to_type(schema, name))
        except RenderError as error:
            yield from ((f"{what} does not compile: {x.message}", x.fix) for x in error.diagnostics)
            continue
        if rule.reads_old_value and not has_old_value:
            fix = "give the list `listType=map` and a `listMapKey`, or put the rule on the list"
            yield f"{what} needs the old value, which cannot be found in a plain list", fix
        elif rule.node and certainly_too_costly(rule.node, _extent(schema), repeats):
            fix = "give its strings a `maxLength`, and the lists in and round it a `maxItems`"
            yield f"{what} may cost more than is allowed", fix


def _extent(schema: Schema) -> Extent:
    item = schema.get("items") or schema.get("additionalProperties")
    members = schema.get("properties", {})
    return Extent(
        to_type(schema, "self"),
        schema.get("maxLength", schema.get("maxItems")),
        _extent(item) if item else None,
        {name: _extent(each) for name, each in members.items()},
        [name for name in schema.get("required", ()) if "default" not in members[name]],
    )
