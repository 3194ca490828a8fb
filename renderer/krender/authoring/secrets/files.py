"""Committed SopsSecret and SealedSecret files: checked against the binding, and passed through."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from krender.authoring.declarations import collector
from krender.authoring.secrets.backends import Backend, Wanted, listed
from krender.core import keys
from krender.core.diagnostics import Location, Problems, RenderError, refuse
from krender.core.objects import Object, dig, group_kind
from krender.core.text import read_bytes
from krender.core.yamlio import load_objects
from krender.trace.reading import narrow
from krender.trace.values import running
from krender.validation import ciphertext

_SCOPE = "sealedsecrets.bitnami.com/"


class _Committed(Backend):
    kind: tuple[str, str]

    def __init__(self, name: Any, path: Any) -> None:
        super().__init__(name)
        if not isinstance(path := narrow(path), str | os.PathLike):
            message = "the file is read now, so its path must be a constant"
            fix = "choose between backends instead, as in `sops(a) if spec.prod else sops(b)`"
            raise refuse("INVALID_BINDING", message, fix=fix)
        base = os.path.dirname(self.location.file) if self.location else ""
        self.file = os.path.join(base, path)
        self._claim()  # now, so that the file of a tier that is not chosen stays out too

    def _claim(self) -> Path:
        """Keeps the file from being passed through as well. Gives the root that it must be in."""
        file = Path(os.path.realpath(self.file))
        if (declarations := collector()) is None:
            return Path(file.anchor)
        declarations.yaml_read.add(file)
        return declarations.settings.root

    @property
    def shown_file(self) -> str:
        return Location(os.path.normpath(self.file)).shown_file

    def manifest(self, wanted: Wanted, problems: Problems) -> Object:
        obj, where = self._read(wanted)
        if faults := list(ciphertext.ciphertext_problems(obj, where)):
            raise RenderError(*faults)
        obj["metadata"] = obj.get("metadata") or {}
        self.fit(obj, wanted)
        return obj

    def fit(self, obj: Object, wanted: Wanted) -> None:
        raise NotImplementedError

    def _read(self, wanted: Wanted) -> tuple[Object, Location]:
        root, kind = self._claim(), self.kind[1]
        if not os.path.lexists(self.file):
            message = f"there is no file {self.shown_file} for {wanted}"
            fix = f"commit the {kind} there; the path starts at the file that names it"
            raise self.refusal("SECRET_SOURCE_MISSING", message, fix, wanted)
        try:
            found = load_objects(read_bytes(Path(self.file), root), os.path.normpath(self.file))
        except RenderError as error:
            raise RenderError(*(replace(x, sensitive=True) for x in error.diagnostics)) from None
        if [group_kind(obj) for obj, _ in found] == [self.kind]:
            return found[0]
        message = f"{self.shown_file} must hold one {kind}, and holds {len(found)} objects"
        fix = "split it, or include it with `yaml_file` and bind to `secrets.existing()`"
        if len(found) == 1:
            encrypted = ciphertext.plaintext_size(other := found[0][0]["kind"]) is not None
            message = f"{self.shown_file} holds no {kind} but a {other}"
            fix = f"use the backend of that kind, or commit a {kind} of {self.kind[0]}"
            if encrypted:
                message = f"even the kind of {self.shown_file} is encrypted"
                fix = "encrypt it with `--encrypted-suffix Templates`, which leaves that readable"
        raise self.refusal("SECRET_FILE_INVALID", message, fix, wanted)

    def check_keys(self, held: Collection[str], wanted: Wanted) -> None:
        if missing := _missing(held, wanted):
            message = (
                f"{self.shown_file} lacks {listed(missing)} for {wanted}; "
                f"it has {listed(sorted(held)) or 'no key'}"
            )
            fix = "add the key to the file, or correct the member's `keys`"
            raise self.refusal("MISSING_KEY", message, fix, wanted)

    def mismatch(self, obj: Object, name: Any, wanted: Wanted, what: str) -> RenderError:
        own = "/".join(map(str, filter(None, (obj["metadata"].get("namespace"), name))))
        message = f"{self.shown_file} is for {own}, and is bound to {wanted}"
        return self.refusal(
            "SECRET_IDENTITY", message, ciphertext.how_to_move(self.kind, what), wanted
        )

    def place(self, obj: Object, name: Any, wanted: Wanted, *, movable: bool) -> None:
        metadata, namespace = obj["metadata"], wanted.namespace
        if (own := metadata.get("namespace")) and not movable:
            if isinstance(namespace, str) and namespace != own:
                raise self.mismatch(obj, name, wanted, "namespace")
            if running.trace is None:
                return
            if not isinstance(namespace, str):  # each instance is held to it
                notes = _dict(metadata.get("annotations"))
                metadata["annotations"] = {**notes, keys.ENCRYPTED_FOR: own}
        metadata["namespace"] = namespace


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _missing(held: Collection[str], wanted: Wanted) -> list[str]:
    return [key for key, required in wanted.keys.items() if required and key not in held]


def _is_named(name: Any, wanted: Wanted) -> bool:
    """An encrypted name may be any of its length."""
    if not isinstance(wanted.name, str):
        return False
    return name == wanted.name or ciphertext.plaintext_size(name) == len(wanted.name)


class Sops(_Committed):
    """The operator checks each value's own tag and not the file's MAC, so labels may be added.

    A name or a namespace that the MAC covers is still what its author signed, and is kept.
    """

    kind = ciphertext.SOPS_SECRET

    def fit(self, obj: Object, wanted: Wanted) -> None:
        movable = dig(obj, "sops", "mac_only_encrypted") is True
        templates = dig(obj, "spec", "secretTemplates")
        if not isinstance(templates, list) or not templates or not all(map(_dict, templates)):
            message = f"{self.shown_file} has no list of Secrets under `spec.secretTemplates`"
            raise self.refusal("SECRET_FILE_INVALID", message, "add one, and encrypt it", wanted)
        if not (fitting := [each for each in templates if _is_named(each.get("name"), wanted)]):
            fitting = [self._renamed(obj, templates, wanted, movable)]
        held = [[k for f in ciphertext.VALUE_FIELDS for k in _dict(x.get(f))] for x in fitting]
        self.check_keys(min(held, key=lambda each: len(_missing(each, wanted))), wanted)
        self.place(
            obj, wanted.name if isinstance(wanted.name, str) else "", wanted, movable=movable
        )

    def _renamed(self, obj: Object, templates: list[Object], wanted: Wanted, movable: bool) -> Any:
        names = [each.get("name") for each in templates]
        if any(ciphertext.plaintext_size(name) is not None for name in names):
            message = f"no Secret in {self.shown_file} can be {wanted}: the names are encrypted, "
            message += "and none has that length"
            fix = "give the member the name that `sops decrypt` shows, or use another file"
            raise self.refusal("SECRET_IDENTITY", message, fix, wanted)
        if not movable or len(names) > 1:
            raise self.mismatch(obj, " and ".join(map(str, names)), wanted, "name")
        obj["metadata"]["name"] = templates[0]["name"] = wanted.name
        return templates[0]


class Sealed(_Committed):
    """The scope says which of its name and its namespace went into the ciphertext."""

    kind = ciphertext.SEALED_SECRET

    def fit(self, obj: Object, wanted: Wanted) -> None:
        metadata, template = obj["metadata"], _dict(dig(obj, "spec", "template"))
        anywhere, any_name = (
            dig(metadata, "annotations", _SCOPE + scope) == "true"
            for scope in ("cluster-wide", "namespace-wide")
        )
        name = metadata.get("name")
        if not (anywhere or any_name or _is_named(name, wanted)):
            raise self.mismatch(obj, name, wanted, "name")
        self.place(obj, name, wanted, movable=anywhere)
        metadata["name"] = wanted.name
        for field in ("name", "namespace"):  # the controller ignores these, and they would mislead
            _dict(template.get("metadata")).pop(field, None)
        if dig(obj, "spec", "data") is None:  # the old form hides its keys
            sealed = _dict(dig(obj, "spec", "encryptedData"))
            self.check_keys({*sealed, *_dict(template.get("data"))}, wanted)
