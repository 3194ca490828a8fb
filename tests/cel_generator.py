"""Seeded random CEL expressions over the spec of cel_cases, well typed unless asked otherwise."""

import re

_STRINGS = ('""', '"a"', '"a,b"', '" é "', r'"q\"\\"', '"${x}"', '"}"', '"12"', '"😀\\n"')
_LEAVES = {
    "int": ("0", "1", "2", "-3", "10", "9223372036854775807", "-9223372036854775808", "S.n"),
    "double": ("0.0", "-2.5", "1e6", "0.1", "1234567.5", "1e-7", "S.fs[1]"),
    "bool": ("true", "false", "S.b", "has(S.o)", "has(S.m.a)"),
    "string": (*_STRINGS, "S.s", "S.s", "S.m.a", "S.o"),
    "ints": ("[]", "[0, -1]", "S.ns"),
    "strings": ("[]", '["a", ""]', "S.l"),
    "map": ("{}", '{"a": "1"}', "S.m"),
    "maybe": ("S.?o", "S.?s", "optional.none()"),
}
# <type> is an operand. <type:v=int> is one that may read a variable.
_FORMS = {
    "int": (
        *(f"<int> {operator} <int>" for operator in "+-*/%"),
        *("-<int>", "size(<string>)", "size(<ints>)", "<map>.size()", "<ints>[<int>]"),
        *("int(<double>)", "int(<string>)", "<string>.indexOf(<string>)", "<ints>.max()"),
        *("<ints>[?<int>].orValue(<int>)", "cel.bind(v, <int>, <int:v=int>)"),
    ),
    "double": (*(f"<double> {operator} <double>" for operator in "+-*"), "double(<int>)"),
    "bool": (
        *(f"<{x}> {op} <{x}>" for x in ("int", "string", "double") for op in ("==", "<", ">=")),
        *("<bool> && <bool>", "<bool> || <bool>") * 3,
        *("!<bool>", "<ints> == <ints>", "<map> != <map>", "dyn(<int>) == dyn(<string>)"),
        *("<int> in <ints>", "<string> in <map>", "<maybe>.hasValue()"),
        *("<string>.contains(<string>)", "<string>.startsWith(<string>)"),
        *("<ints>.all(v, <bool:v=int>)", "<strings>.exists(w, <bool:w=string>)"),
        *("<ints>.exists_one(v, <bool:v=int>)", '<string>.matches("^[a-z]*,?\\\\w$")'),
    ),
    "string": (
        *("<string> + <string>", "string(<int>)", "string(<bool>)", "<maybe>.orValue(<string>)"),
        *("<string>.upperAscii()", "<string>.trim()", '<string>.replace("a", <string>)'),
        *("<string>.substring(<int>)", "<strings>.join(<string>)", "<map>[<string>]"),
        *("<strings>[<int>]", "base64.encode(bytes(<string>))", '"%d|%s".format([<int>, <bool>])'),
    ),
    "ints": (
        *("[<int>, <int>]", "<ints> + <ints>", "<ints>.sort()", "<ints>.distinct()"),
        *("<ints>.filter(v, <bool:v=int>)", "<strings>.map(w, <int:w=string>)"),
        *("<ints>.slice(<int>, <int>)", "<strings>.transformList(v, w, <int:v=int>)"),
    ),
    "strings": (
        *("[<string>, ?<maybe>]", '<string>.split(",")', "<strings>.reverse()"),
        *("<map>.map(w, w).sort()", "<ints>.map(v, <bool:v=int>, <string:v=int>)"),
    ),
    "map": ('{"k": <string>, ?"a": <maybe>}', "{<string>: <string>}", "<map>.merge(<map>)"),
    "maybe": (
        *("<map>[?<string>]", "<strings>[?<int>]", "optional.of(<string>)", "<maybe>.or(<maybe>)"),
        *("<maybe>.optMap(w, <string:w=string>)", "optional.ofNonZeroValue(<string>)"),
    ),
}
_OPERAND = re.compile(r"<(\w+)(?::(\w)=(\w+))?>")


def expression(rng, kind=None, depth=3, variables=(), slips=0.0):
    """With `slips`, that share of the operands is of another type."""
    if kind is None or rng.random() < slips:
        kind = rng.choice(list(_LEAVES))
    if depth == 0 or rng.random() < 0.15:
        names = [name for name, its_kind in variables if its_kind == kind]
        return rng.choice(names if names and rng.random() < 0.7 else _LEAVES[kind])

    def operand(match):
        inner = (*variables, match.group(2, 3)) if match[2] else variables
        return f"({expression(rng, match[1], depth - 1, inner, slips)})"

    return _OPERAND.sub(operand, rng.choice((*_FORMS[kind], f"<bool> ? <{kind}> : <{kind}>")))
