"""A second CEL, independent of krender's: cel-cpp, with as much of kro as it can be given."""

import hashlib
import re
from decimal import Decimal
from functools import cache, lru_cache

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_encoders, ext_lists, ext_optional, ext_strings

T = cel.Type
OMITTED = object()  # the result of an expression that is `omit()` as a whole
_OMIT_MARK = b"\xffomit"
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_ABSENT = re.compile(
    r"\b(json\.\w+|random\.\w+|runtime\.\w+|hash\.fnv64a|lists\.\w+AtIndex|deepMerge"
    r"|(is)?(url|quantity|ip|cidr|semver)|isCanonical|unwrap\w*)\(",
    re.IGNORECASE,
)


class CelError(Exception):
    """cel-cpp refused the expression, or evaluated it to an error."""


class Unsupported(Exception):
    """The expression needs a part of kro that cel-cpp lacks."""


def cel_cpp(text, variables=None):
    """The value as kro hands it on: an empty optional is None, and `omit()` drops its place."""
    if found := _ABSENT.search(_blank_strings(text)):
        raise Unsupported(f"cel-cpp has no {found[1]}")
    text = _without_map_transforms(text).replace('"%s".format(', "goText(")
    try:
        return _without_omitted(_run(text, variables or {}))
    except Unsupported:  # its Python binding cannot return an optional
        return _without_omitted(_run(f"({text}).orValue(null)", variables or {}, retry=True))


def _run(text, variables, retry=False):
    program = _compile(text)
    try:
        result = program.eval(data=variables)
        value = result.plain_value()
    except (RuntimeError, SystemError) as error:
        raise Unsupported(f"{text}: {error}") from None
    if result.type() == T.ERROR:
        lacking = retry or re.search(r"\(list\)\.(lastI|i)ndexOf", value)
        raise (Unsupported if lacking else CelError)(f"{text}: {value}")
    return value


@lru_cache(maxsize=4096)
def _compile(text):
    try:
        return _environment().compile(text, disable_check=True)
    except RuntimeError as error:
        raise CelError(str(error)) from None


def _without_omitted(value):
    if isinstance(value, dict):
        return {key: _without_omitted(item) for key, item in value.items() if item != _OMIT_MARK}
    if isinstance(value, list):
        return [_without_omitted(item) for item in value if item != _OMIT_MARK]
    if isinstance(value, bytearray):
        return OMITTED if value == _OMIT_MARK else bytes(value)
    return value


def _go_text(values):
    """`"%s".format([x])`, where cel-cpp gives a double an exponent and cel-go does not."""
    if isinstance(values[0], float):
        return f"{Decimal(repr(values[0])).normalize():f}"
    return cel_cpp('("%s").format(values)', {"values": values})


def _sum(items):
    total = items[0] if items else 0
    for item in items[1:]:
        total = cel_cpp("a + b", {"a": total, "b": item})
    return total


def _find_all(text, pattern):
    return [match[0] for match in re.finditer(pattern, text)]


def _find(text, pattern):
    return next(iter(_find_all(text, pattern)), "")


def _join_maps(maps):
    joined = {key: value for entries in maps for key, value in entries.items()}
    if len(joined) < sum(map(len, maps)):
        raise KeyError("insert failed")
    return joined


def _without_map_transforms(text):
    """cel-cpp parses transformMap and transformMapEntry, but runs only transformList."""
    while found := re.search(r"\.transformMap(Entry)?\(", _blank_strings(text)):
        args, end = _arguments(text, found.end())
        if not found[1]:
            args[-1] = f"{{{args[0]}: {args[-1]}}}"
        text = f"{text[: found.start()]}.transformList({','.join(args)}).joinMaps(){text[end:]}"
    return text


def _arguments(text, start):
    args, depth = [], 0
    for at, character in enumerate(_blank_strings(text)[start:], start):
        if depth == 0 and character in ",)":
            args.append(text[start:at])
            start = at + 1
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            return args, start
    raise CelError(f"{text}: unbalanced")


def _blank_strings(text):
    return _STRING.sub(lambda match: " " * len(match[0]), text)


def _function(name, parameters, run, member=False):
    return cel.FunctionDecl(name, [cel.Overload(f"kro_{name}", T.DYN, parameters, member, run)])


@cache
def _environment():
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml("extensions:\n- name: two-var-comprehensions\n"),
        extensions=[
            ext_bindings.ExtBindings(),
            ext_encoders.ExtEncoders(),
            ext_lists.ExtLists(),
            ext_optional.ExtOptional(),
            ext_strings.ExtStrings(),
        ],
        functions=[
            _function("merge", [T.MAP, T.MAP], lambda left, right: left | right, member=True),
            _function("joinMaps", [T.LIST], _join_maps, member=True),
            _function("sum", [T.LIST], _sum, member=True),
            _function("min", [T.LIST], min, member=True),
            _function("max", [T.LIST], max, member=True),
            _function("isSorted", [T.LIST], lambda items: items == sorted(items), member=True),
            _function("find", [T.STRING, T.STRING], _find, member=True),
            _function("findAll", [T.STRING, T.STRING], _find_all, member=True),
            _function("omit", [], lambda: _OMIT_MARK),
            _function("goText", [T.LIST], _go_text),
            _function("hash.sha256", [T.STRING], lambda s: hashlib.sha256(s.encode()).digest()),
            _function("hash.md5", [T.STRING], lambda s: hashlib.md5(s.encode()).digest()),
        ],
    )
