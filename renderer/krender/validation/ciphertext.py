"""What claims to be encrypted must be. Only the form is looked at, and no value is ever shown."""

from __future__ import annotations

import binascii
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location
from krender.core.objects import Object, Steps, dig, group_kind, resources_of
from krender.expr.access import step

SOPS_SECRET = ("isindir.github.com", "SopsSecret")
SEALED_SECRET = ("bitnami.com", "SealedSecret")
VALUE_FIELDS = ("data", "stringData")
_BASE64 = "[A-Za-z0-9+/]+=*"
_SOPS_VALUE = rf"ENC\[AES256_GCM,data:({_BASE64}),iv:{_BASE64},tag:{_BASE64},type:(\w+)\]"
_ENCRYPTED_NAME = r".*[.](enc|encrypted|sops|sealed)[.](ya?ml|json)"
_RSA_BYTES, _TAG_BYTES = range(64, 2049), 16
_ENCRYPT = "run `sops encrypt --encrypted-suffix Templates` on the file"
_ROTATE = "if it was committed, change the secret too"

_Fault = tuple[str, Steps, str, str]  # code, field, message, fix


def ciphertext_problems(
    obj: Object, where: Location | None, parent: Steps = ()
) -> Iterator[Diagnostic]:
    """A leaf that is not JSON stands for a value that is not known yet, and passes."""
    kind = group_kind(obj)
    if kind == SOPS_SECRET:
        faults = _of_sops_secret(obj)
    elif kind == SEALED_SECRET:
        faults = _of_sealed_secret(obj)
    elif kind == ("", "Secret") and ("sops" in obj or _is_named_as_encrypted(where)):
        faults = _of_values(obj, ())  # as Flux decrypts it
    else:
        return
    for code, steps, message, fix in faults:
        yield _problem(code, message, fix, where, (*parent, *steps))


def template_problems(
    rgd: Object, where: Location | None, lines: Mapping[str, Location | None]
) -> Iterator[Diagnostic]:
    """`lines` has the place of each id, where the RGD itself is in no file."""
    for number, entry in enumerate(resources_of(rgd)):
        template = dig(entry, "template")
        kind, version = dig(template, "kind"), dig(template, "apiVersion")
        literal = isinstance(kind, str) and isinstance(version, str) and "${" not in kind + version
        if literal and kind.endswith("Secret"):
            own = lines.get(str(entry.get("id")))
            parent = () if own else ("spec", "resources", number, "template")
            yield from ciphertext_problems(_without_expressions(template), own or where, parent)


def _without_expressions(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_expressions(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_without_expressions, value)]
    return ... if isinstance(value, str) and "${" in value else value


def child_problems(obj: Object, where: Location | None, placed: bool) -> Iterator[Diagnostic]:
    """Of what the instance at `where` makes. Unless that is `placed`, `default` is a guess."""
    for each in ciphertext_problems(obj, None):
        yield replace(each, location=where, path=f"{obj['kind']}.{each.path}")
    wanted = dig(obj, "metadata", "annotations", keys.ENCRYPTED_FOR)
    found, name = dig(obj, "metadata", "namespace"), dig(obj, "metadata", "name")
    if isinstance(wanted, str) and isinstance(found, str) and found != wanted:
        if found == "default" and not placed:
            return
        message = f"the {obj['kind']} is for {wanted}/{name}, and is bound to {found}/{name}"
        fix = how_to_move(group_kind(obj), "namespace")
        yield Diagnostic("SECRET_IDENTITY", message, fix, where, sensitive=True)


def how_to_move(kind: tuple[str, str], what: str) -> str:
    scope = "cluster-wide" if what == "namespace" else "namespace-wide"
    flag = f"kubeseal --scope {scope}" if kind == SEALED_SECRET else "sops --mac-only-encrypted"
    return f"use a file that is made for this {what}, or make one with `{flag}`, which fits any"


def _problem(code: str, message: str, fix: str, where: Location | None, steps: Steps) -> Diagnostic:
    if where is not None and not where.file.endswith(".py"):
        from krender.core.yaml_lines import field_line

        where = field_line(where, steps)
    path = reduce(step, steps, "")
    return Diagnostic(code, message, fix, where, path or None, sensitive=True)


def plaintext_size(value: Any) -> int | None:
    """In bytes, of what sops has encrypted, since its cipher adds none. None for other text."""
    found = re.fullmatch(_SOPS_VALUE, value) if isinstance(value, str) else None
    return len(found[1].rstrip("=")) * 3 // 4 if found else None


def _is_named_as_encrypted(where: Location | None) -> bool:
    return where is not None and bool(re.fullmatch(_ENCRYPTED_NAME, os.path.basename(where.file)))


def _is_known(value: Any) -> bool:
    return value is None or type(value) in (str, int, float, bool, list, dict)


def _entries(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    """sops leaves an empty value as it is. What is no map is one value."""
    found = value.items() if isinstance(value, dict) else [(None, value)]
    for key, each in found:
        if _is_known(each) and each not in (None, ""):
            yield steps if key is None else (*steps, key), each


def _of_sops_secret(obj: Object) -> Iterator[_Fault]:
    block, templates = obj.get("sops"), dig(obj, "spec", "secretTemplates")
    if _is_known(block) and not dig(block, "mac"):
        message = "this SopsSecret has no `sops` block with a `mac`, so it is not encrypted"
        yield "SECRET_NOT_ENCRYPTED", ("sops",), message, f"{_ENCRYPT}; {_ROTATE}"
        return
    for number, template in enumerate(templates if isinstance(templates, list) else ()):
        steps = ("spec", "secretTemplates", number)
        if isinstance(template, dict):
            yield from _of_values(template, steps)
        elif plaintext_size(template) is not None:
            message = "sops has made an entry of a comment, and the API server will refuse it"
            yield "SECRET_FILE_INVALID", steps, message, "remove the comment with `sops edit`"


def _of_values(holder: Object, parent: Steps) -> Iterator[_Fault]:
    for field in VALUE_FIELDS:
        for steps, value in _entries(holder.get(field), (*parent, field)):
            if plaintext_size(value) is None:
                message = f"the value of `{steps[-1]}` is not encrypted"
                fix = f"encrypt the file with a rule that covers `{field}`; {_ROTATE}"
                yield "SECRET_NOT_ENCRYPTED", steps, message, fix
            elif value.endswith((":int]", ":float]", ":bool]")):
                message = (
                    f"`{steps[-1]}` decrypts to a number or a boolean, and a Secret holds text"
                )
                yield "SECRET_FILE_INVALID", steps, message, "quote the value with `sops edit`"


def _of_sealed_secret(obj: Object) -> Iterator[_Fault]:
    fix = f"make the file with `kubeseal`; {_ROTATE}"
    for field in ("encryptedData", "data"):  # the second is the old form, sealed as a whole
        for steps, value in _entries(dig(obj, "spec", field), ("spec", field)):
            if not _is_sealed(value):
                yield (
                    "SECRET_NOT_ENCRYPTED",
                    steps,
                    f"the value of `{steps[-1]}` is not sealed",
                    fix,
                )
    # What is left where only the kind of a Secret was changed.
    for place in (("data",), ("stringData",), ("spec", "stringData")):
        for steps, _ in _entries(dig(obj, *place), place):
            yield "SECRET_NOT_ENCRYPTED", steps, f"the value of `{steps[-1]}` is not sealed", fix


def _is_sealed(value: Any) -> bool:
    """Two bytes give the size of an RSA block. It follows, then the value and its tag."""
    try:
        raw = binascii.a2b_base64(value.replace("\n", "").replace("\r", ""), strict_mode=True)
    except (AttributeError, ValueError):
        return False
    size = int.from_bytes(raw[:2])
    return size in _RSA_BYTES and len(raw) >= 2 + size + _TAG_BYTES
