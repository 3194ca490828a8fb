"""Small projects, and two ways to run a command on them."""

import os
import subprocess
import sysconfig
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from krender.cli.commands import krender
from krender.core.yamlio import load_objects

SCRIPTS = Path(sysconfig.get_path("scripts"))
BOUND_RGD = """
from krender import Model, artifact, composition, resource

class Spec(Model):
    name: str

@composition(api_version="example.com/v1alpha1", kind="Bound")
def bound(spec: Spec) -> None:
    resource("cm", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": spec.name},
                    "data": {"image": artifact("build").output("image")}})
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def contents(folder):
    """Every file and folder below, hidden ones too."""
    paths = sorted(folder.rglob("*"))
    return {str(p.relative_to(folder)): p.read_bytes() if p.is_file() else None for p in paths}


def config_map(name, **data):
    metadata = {"name": name, "namespace": "default"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def config_map_yaml(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\n"


def config_map_py(name, value="'v'"):
    """A composition file whose one object holds the value of an expression."""
    return (
        "from krender import manifest, parameter\n"
        f"manifest({{**{config_map(name)!r}, 'data': {{'k': {value}}}}})\n"
    )


def objects_in(output):
    return [obj for obj, _ in load_objects(output, "stdout")]


def names_in(output):
    return [obj["metadata"]["name"] for obj in objects_in(output)]


def invoke(*args, **options):
    """Run `krender`, with the pipeline in this process, which saves a child's start."""
    from krender.pipeline import render

    def in_process(sources, settings, **_):
        return render(sources, settings)

    with mock.patch("krender.cli.rendering.render_isolated", in_process):
        return CliRunner().invoke(krender, [*map(str, args)], catch_exceptions=False, **options)


def start(script, *args, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([SCRIPTS / script, *args], env=os.environ | (env or {}), **options)


def run(script, *args, **options):
    """Run an installed script. Gives its exit code, stdout and stderr."""
    process = start(script, *args, **options)
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err.decode()
