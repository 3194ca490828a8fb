"""`krender expand`: the objects that kro will create for each instance."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from krender.cli.output import print_remarks, print_result, read_input
from krender.cli.rendering import render_options, render_paths
from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Object, dig, group_kind, is_rgd, labels
from krender.core.options import Rendered
from krender.core.yamlio import dump_all, load_objects
from krender.expr.values import Unknown
from krender.load.imports import MANIFEST_SUFFIXES
from krender.load.settings import load_settings

if TYPE_CHECKING:
    from krender.rgd.expansion import Child, Expansion

_HIDDEN = "<hidden>"
_SECRET_FIELDS = ("data", "stringData")


@click.command()
@click.argument("path", default=".", type=click.Path(path_type=Path, allow_dash=True))
@render_options
@click.option(
    "--observed",
    multiple=True,
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help="Live objects, as `kubectl get -o yaml` prints them, for run-time values. Repeatable.",
)
@click.option("--show-secrets", is_flag=True, help="Print the values of Secrets.")
def expand(path: Path, observed: tuple[Path, ...], show_secrets: bool, **options: Any) -> None:
    """Print the objects that kro will create. PATH may also be rendered YAML, or - for stdin."""
    from krender.rgd.kinds import catalog_of, rgds_by_kind
    from krender.rgd.nested import expand_all
    from krender.rgd.observed import Observed

    if options.get("mode") == "direct":
        raise click.UsageError("--mode direct has no instances; `render` prints its objects")
    if [path, *observed].count(Path("-")) > 1:
        raise click.UsageError("only one input can come from stdin")
    rendered = rendered_input(path, options)
    settings = load_settings(path, kro_version=options.get("kro_version"))
    live = [obj for file in observed for obj in _load(file)]
    # An RGD that another Application renders can be taken from the cluster.
    objects = [*filter(is_rgd, live), *rendered.objects]
    cluster = Observed(live if show_secrets else [*map(_sealed, live)])
    catalog = catalog_of([*live, *objects], settings.crds)
    problems, expansions = Problems(), []
    with problems.collecting(Location(str(path)) if path.is_file() else None):
        expansions = expand_all(objects, cluster, catalog, settings.kro_version)
        found = [x.diagnostic(each.instance) for each in expansions for x in each.problems]
        if found := [*found, *_without_rgd(rendered.objects, rgds_by_kind(objects))]:
            raise RenderError(*found)
    problems.raise_errors()
    text = "---\n".join(x for each in expansions for x in _documents(each, show_secrets))
    print_remarks(rendered)
    if not expansions:
        click.echo("There is no instance to expand.", err=True)
    print_result(text)


def rendered_input(path: Path, options: dict[str, Any]) -> Rendered:
    """A YAML file or stdin as it is, and anything else rendered."""
    if path == Path("-") or (path.suffix in MANIFEST_SUFFIXES and not path.is_dir()):
        return Rendered(tuple(_load(path)))
    return render_paths([path], **options)


def _load(file: Path) -> list[Object]:
    text = read_input(file)
    return [obj for obj, _ in load_objects(text, "stdin" if file == Path("-") else str(file))]


def _without_rgd(objects: Sequence[Object], kinds: Container[object]) -> Iterator[Diagnostic]:
    for obj in objects:
        if keys.RGD_NAME in labels(obj) and not is_rgd(obj) and group_kind(obj) not in kinds:
            name = dig(obj, "metadata", "name")
            message = f"{obj['kind']} {name} cannot be expanded: its RGD is rendered elsewhere"
            fix = "render the file that defines it, and pass the result with --observed"
            yield Diagnostic("RGD_NOT_AT_HAND", message, fix)


def _sealed(obj: Object) -> Object:
    """A live Secret whose values are unknown, so that no field that copies one can show it."""
    name = dig(obj, "metadata", "name")
    return _with_secret_values(obj, Unknown((f"a hidden value of the Secret {name}",)))


def _with_secret_values(obj: Object, stand_in: object) -> Object:
    if group_kind(obj) != ("", "Secret"):
        return obj
    changed = dict(obj)
    for field in _SECRET_FIELDS:
        if isinstance(obj.get(field), dict):
            changed[field] = dict.fromkeys(obj[field], stand_in)
    return changed


def _documents(expansion: Expansion, show_secrets: bool) -> list[str]:
    documents = []
    for child in expansion.children:
        obj = child.object if show_secrets else _with_secret_values(child.object, _HIDDEN)
        documents.append(_comment(_about_child(child)) + dump_all([_marked(obj)]))
    summary = _comment("\n".join(_about_instance(expansion)))
    return [f"{summary}\n{documents[0]}", *documents[1:]] if documents else [summary]


def _about_instance(expansion: Expansion) -> Iterator[str]:
    instance, ready = expansion.instance, expansion.ready
    metadata = instance["metadata"]
    name = "/".join(str(metadata[part]) for part in ("namespace", "name") if part in metadata)
    yield f"{instance['kind']} {name}"
    yield f"  ready: {ready if isinstance(ready, Unknown) else 'yes' if ready else 'not yet'}"
    for id, cause in expansion.excluded.items():
        why = "its includeWhen is false" if cause == id else f"it depends on {cause}, which is too"
        yield f"  {id} is left out: {why}"
    for id in expansion.turned_off:
        yield f"  {id} is left out: its condition is false"
    for each in expansion.undecided:
        yield f"  {each.id} ({each.kind}): {each.path} is {Unknown(each.references)}"
    if expansion.status:
        yield textwrap.indent(dump_all([{"status": _marked(expansion.status)}]), "  ")


def _about_child(child: Child) -> str:
    remarks = [child.id if child.index is None else f"{child.id}[{child.index}]"]
    if child.dependencies:
        remarks.append(f"after {', '.join(child.dependencies)}")
    if child.waiting_for:
        remarks.append(f"waiting for {', '.join(child.waiting_for)}")
    if child.included is not True:
        remarks.append(f"only if {child.included}")
    return "; ".join(remarks)


def _comment(text: str) -> str:
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
    return "".join(f"# {line}\n" for line in printable.splitlines())


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return str(value) if isinstance(value, Unknown) else value
