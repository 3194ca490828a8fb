"""`krender fn`: krender as a KRM function, and as a legacy kustomize plugin."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from krender.cli.output import print_remarks, print_result
from krender.cli.rendering import render_paths
from krender.core.diagnostics import Diagnostic, RenderError, suggest
from krender.core.objects import Object, dig
from krender.core.options import Rendered
from krender.core.yamlio import dump_all, load_documents
from krender.load.flags import FLAGS, Flag, read_options
from krender.load.pass_through import GENERATOR_TYPE

_PATH = Flag("path", "path", "string", "The file or folder to render.", parse=str)
_CONFIG_KEYS = ("apiVersion", "kind", "metadata", "spec")
_CONFIG_FIX = "list a file with `apiVersion: {}`, `kind: {}` and a `spec` under `generators:`"


@click.command()
@click.option(
    "--legacy",
    type=click.File("rb"),
    metavar="FILE",
    help="Read the Render object from FILE and print plain YAML, as a legacy plugin does.",
)
def fn(legacy: BinaryIO | None) -> None:
    """For kustomize: read a ResourceList, and print it with the render added."""
    if legacy:
        rendered = _render(_only_mapping(legacy.read(), "the plugin's config"))
        print_result(dump_all(rendered.objects))
    else:
        request = _resource_list()
        rendered = _render(request.get("functionConfig"))
        # Under `transformers:` an item that is not given back is deleted.
        kept = [item for item in request.get("items") or () if not _is_config(item)]
        reply = {"apiVersion": request["apiVersion"], "kind": "ResourceList"}
        print_result(dump_all([reply | {"items": [*kept, *rendered.objects]}]))
    print_remarks(rendered)


def generator_options(config: Any) -> dict[str, Any]:
    """The `path` and the options of `render_paths`, from a Render object."""
    if not _is_config(config) or not isinstance(config.get("spec"), dict | None):
        raise _bad_input(
            "the function's config is not a Render", _CONFIG_FIX.format(*GENERATOR_TYPE)
        )
    known = {flag.field: flag for flag in (_PATH, *FLAGS)}
    for key in sorted(config.keys() - _CONFIG_KEYS):
        fix = "move it under `spec`" if key in known else suggest(key, _CONFIG_KEYS)
        raise RenderError(Diagnostic("OPTION_UNKNOWN", f"a Render has no `{key}`", fix))
    return {"path": "."} | read_options((config.get("spec") or {}).items(), known, "field", None)


def _render(config: Any) -> Rendered:
    options = generator_options(config)
    return render_paths([Path(options.pop("path"))], **options)


def _is_config(value: Any) -> bool:
    return (dig(value, "apiVersion"), dig(value, "kind")) == GENERATOR_TYPE


def _resource_list() -> Object:
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("kustomize runs this command, with a ResourceList on stdin")
    request = _only_mapping(sys.stdin.buffer.read(), "stdin")
    is_list = request.get("kind") == "ResourceList" and "apiVersion" in request
    if not is_list or not isinstance(request.get("items"), list | None):
        raise _bad_input("stdin is not a ResourceList", "let kustomize run this, or use `render`")
    return request


def _only_mapping(data: bytes, name: str) -> Object:
    documents = [value for value, _ in load_documents(data, name)]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise _bad_input(f"{name} must hold one object", "let kustomize run this, or use `render`")
    return documents[0]


def _bad_input(message: str, fix: str) -> RenderError:
    return RenderError(Diagnostic("FUNCTION_INPUT", message, fix))
