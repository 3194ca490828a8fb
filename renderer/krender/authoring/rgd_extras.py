"""What `@composition` may say of the RGD's own metadata, and of the CRD that kro generates."""

from __future__ import annotations

from typing import Any

from krender.authoring.declarations import collector
from krender.authoring.plain import as_json
from krender.core import keys
from krender.core.diagnostics import refuse, suggest

_SINCE = {
    "metadata": (0, 9, 2),
    "shortNames": (0, 9, 4),
    "categories": (0, 9, 4),
    "plural": (0, 10, 0),
}


def checked_extras(labels: Any, annotations: Any, crd: Any) -> dict[str, Any]:
    given = {"labels": labels, "annotations": annotations, "crd": crd}
    extras: dict[str, Any] = as_json({key: value for key, value in given.items() if value})
    for field in ("labels", "annotations"):
        _require(_is_of_text(extras.get(field, {}), dict), field, "a dict of str")
    if keys.ALLOW_BREAKING_CHANGES in extras.get("annotations", ()):
        message = f"`{keys.ALLOW_BREAKING_CHANGES}` would turn off kro's guard for good"
        raise refuse("RESERVED_KEY", message, fix="render once with `--allow-breaking`")
    _require(isinstance(extras.get("crd", {}), dict), "crd", "a dict")
    for key, value in extras.get("crd", {}).items():
        _check_crd_option(key, value)
    return extras


def _check_crd_option(key: str, value: Any) -> None:
    if key not in _SINCE:
        raise refuse("UNKNOWN_ARGUMENT", f"`crd` has no `{key}`", fix=suggest(key, _SINCE))
    if (render := collector()) and render.settings.kro_version < _SINCE[key]:
        version = ".".join(map(str, _SINCE[key]))
        fix = f'remove it, or set `kro_version = "{version}"`'
        raise refuse("KRO_TOO_OLD", f"`{key}` needs kro {version}", fix=fix)
    if key == "metadata":
        known = isinstance(value, dict) and value.keys() <= {"labels", "annotations"}
        fits = known and all(_is_of_text(each, dict) for each in value.values())
        _require(fits, key, "`labels` and `annotations`, each a dict of str")
    elif key == "plural":
        _require(isinstance(value, str), key, "a str")
    else:
        _require(_is_of_text(value, list), key, "a list of str")


def _is_of_text(value: Any, shape: type[Any]) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, shape) and all(isinstance(each, str) for each in items)


def _require(holds: bool, name: str, wanted: str) -> None:
    if not holds:
        raise refuse("INVALID_COMPOSITION", f"`{name}` takes {wanted}", fix=f"correct `{name}`")
