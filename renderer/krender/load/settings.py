"""krender.toml: where the project starts, and what it renders for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from krender.core.assumed import Assumed, fault_of, parse_assumed
from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError, suggest
from krender.core.options import KroVersion, Lifecycle, Settings, dotted
from krender.core.text import decode, paste_damage, read_bytes
from krender.load.imports import SETTINGS_FILE, project_root

OLDEST_KRO = (0, 9, 2)
FEATURE_GATES = (
    "CELOmitFunction",
    "ConservativeCRDComparison",
    "DeletionPolicy",
    "GraphKind",
    "InstanceConditionEvents",
    "InstanceConditionMetrics",
)


class BadValue(ValueError):
    """Worded to follow the name of a key, a flag or a parameter."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; {fix}")
        self.cause, self.fix = cause, fix


def load_settings(path: Path, **overrides: Any) -> Settings:
    """The settings for PATH. Overrides are fields of Settings; None leaves a field alone.

    `feature_gates` add to the file's, and `kro_version` may be text.
    """
    root = Path(project_root(str(folder_of(path))))
    file = root / SETTINGS_FILE
    settings = Settings(root, **(_read(file) if file.is_symlink() or file.exists() else {}))
    given = {name: value for name, value in overrides.items() if value is not None}
    given["feature_gates"] = settings.feature_gates.union(given.get("feature_gates", ()))
    if isinstance(given.get("kro_version"), str):
        given["kro_version"] = kro_version(given["kro_version"])
    if "root_in_repository" not in given:
        top = next((x for x in (root, *root.parents) if os.path.lexists(x / ".git")), root)
        given["root_in_repository"] = root.relative_to(top).as_posix()
    return replace(settings, **given)


def folder_of(path: Path) -> Path:
    """PATH or, for a file, its folder; absolute and with no symbolic link in it."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve()


def kro_version(text: str) -> KroVersion:
    match = re.fullmatch(r"v?([0-9]{1,6})\.([0-9]{1,6})\.([0-9]{1,6})", text)
    if not match:
        raise BadValue(f"cannot be `{text}`", "write three numbers, such as 0.9.3")
    version = int(match[1]), int(match[2]), int(match[3])
    if version < OLDEST_KRO:
        oldest = dotted(OLDEST_KRO)
        raise BadValue(f"is {text}, which krender does not support", f"use kro {oldest} or later")
    return version


def one_of(known: Collection[str]) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text not in known:
            raise BadValue(f"cannot be `{text}`", suggest(text, known))
        return text

    return check


def one_word(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise BadValue("must be one word of ASCII", "remove spaces and other characters")
    return text


def _read(file: Path) -> dict[str, Any]:
    text = decode(read_bytes(file, file.parent), str(file))
    problems, fields = Problems(), {}
    readers = _readers(file.parent)
    for key, value in _parse(text, file).items():
        where = Location(str(file), _line_of(key, text))
        if key not in readers:
            fix = suggest(key, readers)
            if isinstance(value, dict) and value.keys() & readers.keys():
                fix = "remove this heading: the keys stand at the top of the file"
            problems.add(Diagnostic("SETTING_UNKNOWN", f"`{key}` is not a setting", fix, where))
            continue
        try:
            fields["silenced" if key == "silence" else key] = readers[key](value)
        except BadValue as bad:
            problems.add(Diagnostic("SETTING_INVALID", f"`{key}` {bad.cause}", bad.fix, where))
    problems.raise_errors()
    return fields


def _readers(root: Path) -> dict[str, Callable[[Any], Any]]:
    return {
        "kro_version": lambda value: kro_version(_text(value)),
        "feature_gates": lambda value: frozenset(map(one_of(FEATURE_GATES), _texts(value))),
        "crds": lambda value: tuple(_inside(root, each) for each in _texts(value)),
        "lifecycle": lambda value: one_of(get_args(Lifecycle))(_text(value)),
        "job_image": lambda value: one_word(_text(value)),
        "external": lambda value: tuple(map(_external, _texts(value))),
        "silence": lambda value: frozenset(map(_code, _texts(value))),
    }


def _parse(text: str, file: Path) -> dict[str, Any]:
    import tomllib  # slow to import, and many projects have no such file

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        where = Location(str(file), int(line[1]) if line else 0)
        message = f"this is not valid TOML: {error}"
        fix = 'write each setting once, as key = "text" or key = ["text"]'
        fix = paste_damage(text, where.line) or fix
        raise RenderError(Diagnostic("SETTINGS_SYNTAX", message, fix, where)) from None


def _line_of(key: str, text: str) -> int:
    match = re.search(rf"""^[ \t\["']*{re.escape(key)}["' \t]*[=.\]]""", text, re.MULTILINE)
    return text.count("\n", 0, match.start()) + 1 if match else 0


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise BadValue("must be a string", "write one value in double quotes")
    return value


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise BadValue("must be a list of strings", 'write it as ["one", "another"]')
    return value


def _inside(root: Path, relative: str) -> Path:
    fix = f"name a file or a folder of the project, relative to {SETTINGS_FILE}"
    try:
        path = (root / relative).resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise BadValue(f"names `{relative}`, which does not exist", fix) from None
    if not path.is_relative_to(root):
        raise BadValue(f"names `{relative}`, which is outside the project", fix)
    return path


def _external(text: str) -> Assumed:
    if fault := fault_of(assumed := parse_assumed(text)):
        fix = 'write "Secret shop/db", or "Secret db" for any namespace, or "Pod app=db"'
        raise BadValue(f"holds `{text}`, and {fault[0]}", fix)
    return assumed


def _code(text: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)*", text):
        raise BadValue(f"holds `{text}`, which is no code", "write it as the warning does: IN_CAPS")
    return text
