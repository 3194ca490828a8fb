"""Whether a folder is krender's. Argo CD asks this of every team's folders, so it is quick."""

import os

from krender.load.imports import KUSTOMIZATIONS, ImportGraph, is_entry_name, project_root


def print_claim(folder: str) -> None:
    """Argo CD takes exit 0 with any output for a yes."""
    if claims(folder, os.environ.get("ARGOCD_APP_PARAMETERS", "")):
        print("krender", flush=True)


def claims(folder: str, application_parameters: str) -> bool:
    if _asks_for_recursive(application_parameters):
        return True
    folder = os.path.realpath(folder)
    names = os.listdir(folder)
    if not {*KUSTOMIZATIONS, "Chart.yaml"}.isdisjoint(names):
        return False
    graph = ImportGraph(_read, project_root(folder))
    entries = (
        os.path.join(folder, name)
        for name in sorted(names)
        if is_entry_name(name[:-2] + name[-2:].lower())
    )
    return any(map(graph.is_composition, entries))


def _read(file: str) -> bytes:
    """Links are followed: it is the render that refuses one, where the message is seen."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return b""
    with open(file, "rb") as stream:
        return stream.read()


def _asks_for_recursive(parameters: str) -> bool:
    if "recursive" not in parameters:
        return False
    import json

    try:
        values = [p.get("string") for p in json.loads(parameters) if p["name"] == "recursive"]
    except (ValueError, TypeError, KeyError, AttributeError):
        return False
    # A misspelt value is claimed too, so that `generate` gets to refuse it.
    return any(str(value or "false").lower() != "false" for value in values)
