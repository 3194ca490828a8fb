"""Runs krender as Argo CD and kustomize do: as a program, found on PATH."""

import os
import subprocess

import yaml

from tests.cluster.tools import ROOT, path_with_krender

PLUGIN = yaml.safe_load((ROOT / "plugin.yaml").read_text())
WEBAPP = ROOT / "compositions" / "webapp"


def run(*command, cwd=ROOT, input="", **env):
    env = os.environ | {"PATH": path_with_krender()} | {k: str(v) for k, v in env.items()}
    return subprocess.run(command, cwd=cwd, env=env, input=input, capture_output=True, text=True)


def printed_objects(done):
    __tracebackhide__ = True
    assert done.returncode == 0, done.stderr
    return list(yaml.load_all(done.stdout, yaml.CSafeLoader))


def generate(folder, **env):
    """What the shipped plugin's own command prints for that folder."""
    return printed_objects(run(*PLUGIN["spec"]["generate"]["command"], cwd=folder, **env))
