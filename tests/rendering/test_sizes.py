"""Objects that the API server would refuse for their size."""

import pytest

from krender.checks.sizes import DATA_BYTES, STORED_BYTES
from krender.core.diagnostics import RenderError
from tests.support import composed, render_folder, write

HALF = STORED_BYTES // 2
SERVER_SIDE = {"annotations": {"argocd.argoproj.io/sync-options": "ServerSideApply=true"}}


def plain(kind, fields, **metadata):
    head = {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": "a", "namespace": "a"} | metadata,
    }
    return f"import krender\nkrender.manifest({head} | {fields})"


def nested(depth):
    spec = f"functools.reduce(lambda x, _: [x], range({depth}), 1)"
    head = "'apiVersion': 'a.example/v1', 'kind': 'A', 'metadata': {'name': 'a'}"
    return f"import functools, krender\nkrender.manifest({{{head}, 'spec': {spec}}})"


def two_maps(text):
    return composed(f"config('a', {{'k': {text}}}); config('b', {{'k': {text} + 'b'}})")


CASES = {
    "an RGD that any apply takes": (two_maps("'a' * 129_000"), None),
    "an RGD for server-side apply": (two_maps("'a' * 131_000"), "NEEDS_SERVER_SIDE_APPLY"),
    "Go escapes <": (two_maps("'<' * 22_000"), "NEEDS_SERVER_SIDE_APPLY"),
    "an RGD that etcd takes": (two_maps(f"'a' * {HALF - 2000}"), "NEEDS_SERVER_SIDE_APPLY"),
    "an RGD that it does not": (two_maps(f"'a' * {HALF}"), "OBJECT_TOO_LARGE"),
    "a child": (composed(f"config('a', {{'k': 'a' * {DATA_BYTES + 1}}})"), "OBJECT_TOO_LARGE"),
    "an instance": (
        composed(
            "config('a')", after="instance(app, 'a', namespace='a', spec={'name': 'a' * 2**18})"
        ),
        "OBJECT_TOO_LARGE",
    ),
    "a plain object": (
        plain("ConfigMap", "{'data': {'k': 'a' * 2**18}}"),
        "NEEDS_SERVER_SIDE_APPLY",
    ),
    "a full ConfigMap": (plain("ConfigMap", "{'data': {'k': '<' * 2**20}}", **SERVER_SIDE), None),
    "one byte more": (
        plain("ConfigMap", "{'data': {'k': 'a' * 2**20, 'l': 'a'}}", **SERVER_SIDE),
        "OBJECT_TOO_LARGE",
    ),
    "base64": (plain("ConfigMap", "{'binaryData': {'k': 'aaaa' * 349_525}}", **SERVER_SIDE), None),
    "deep": (nested(199), None),
    "too deep": (nested(200), "OBJECT_TOO_DEEP"),
}


@pytest.mark.parametrize("name", CASES)
def test_size(tmp_path, name):
    source, code = CASES[name]
    try:
        found = render_folder(write(tmp_path, {"app.py": source})).warnings
    except RenderError as error:
        found = error.diagnostics
    ours = [
        x for x in found if x.code.startswith(("OBJECT_TOO", "NEEDS_S")) or x.severity == "error"
    ]
    assert [(each.code, each.location.line > 1) for each in ours] == (
        [(code, True)] if code else []
    )
