"""Renders Python text in this process."""

import textwrap

import pytest

from krender.core.diagnostics import RenderError
from krender.core.objects import is_rgd
from krender.load.discovery import find_sources
from krender.load.settings import load_settings
from krender.pipeline import render
from krender.rgd.kinds import catalog_of
from krender.rgd.nested import expand_all
from krender.rgd.observed import Observed


def render_folder(folder, *, recursive=False, **settings):
    known = load_settings(folder, **settings)
    return render(find_sources(folder, known.root, recursive=recursive)[0], known)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return folder


def render_text(tmp_path, source, **settings):
    return list(render_folder(write(tmp_path, {"app.py": source}), **settings).objects)


def refusals(tmp_path, source, **settings):
    with pytest.raises(RenderError) as caught:
        render_text(tmp_path, source, **settings)
    return [each for each in caught.value.diagnostics if each.severity == "error"]


def rgd_in(objects):
    return next(each for each in objects if is_rgd(each))


def resources_in(objects):
    return {each["id"]: each for each in rgd_in(objects)["spec"]["resources"]}


_COMPOSITION = """\
import contextlib, dataclasses, enum, functools, itertools, json, os, re
from typing import Any, Literal
from krender import *
{before}
class Port(Model):
    name: str
    number: int = 80
    note: str | None = None
    hosts: list[str] = Field(default_factory=list)

class Spec(Model):
    name: str = "app"
    on: bool = False
    count: int = 2
    size: Literal["s", "l"] = "s"
    host: str | None = None
    limit: int | None = None
    names: list[str] = Field(default_factory=list)
    labels: dict[str, str] = Field(default_factory=dict)
    ports: list[Port] = Field(default_factory=list)
    main: Port | None = None
    values: dict[str, Any] = Field(default_factory=dict)

class Status(Model):
    {status}

def config(id, data=None, name=None, **options):
    return simple.ConfigMap(id=id, name=id.lower() if name is None else name, data=data, **options)

def pod(id="app", **more):
    return simple.Deployment(id=id, **{{"name": "app", "image": "i", **more}})

@composition(api_version="example.com/v1", kind="App"{options})
def app(spec: Spec, meta: Metadata) -> {returns}:
{body}

{after}
"""


def composed(body, *, status=None, spec=None, before="", after=None, options=""):
    """A file with one composition round the body, and one instance."""
    one = f'instance(app, "one", namespace="home", spec={spec or {}!r})'
    return _COMPOSITION.format(
        before=textwrap.dedent(before),
        status=status or "pass",
        returns="Status" if status else "None",
        options=f", {options}" if options else "",
        body=textwrap.indent(textwrap.dedent(body).strip("\n"), "    "),
        after=one if after is None else textwrap.dedent(after),
    )


def expansion_of(objects, observed=()):
    return expand_all(objects, Observed(observed), catalog_of(objects))[0]


def children_in(objects):
    """By id: the objects that kro makes for the first instance."""
    made = {}
    for child in expansion_of(objects).children:
        made.setdefault(child.id, []).append(child.object)
    return made


def container_of(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]
