"""Renders Python text in this process."""

import textwrap

import pytest

from krender.core.diagnostics import RenderError
from krender.core.objects import is_rgd
from krender.load.discovery import find_sources
from krender.load.settings import load_settings
from krender.pipeline import render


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
