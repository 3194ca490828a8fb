"""Nasty strings, through the real kubectl, kro, Argo CD and kustomize."""

import subprocess

import pytest

from krender.core.objects import is_crd, is_rgd
from krender.core.yamlio import dump_all
from tests.cli_support import objects_in, write
from tests.cluster import unique
from tests.cluster.tools import path_with_krender, tool
from tests.live.kro_support import remove, rgd_refusal
from tests.support import render_folder
from tests.text_cases import (
    NASTY,
    PARAMETERS,
    assert_unchanged,
    mixtures,
    named,
    write_project,
)

pytestmark = pytest.mark.live
TEXTS = [*NASTY, *mixtures(1, 30)]


def test_in_every_place_of_a_composition(kro_default, tmp_path):
    kro, name = kro_default, unique("text")
    objects = render_folder(write_project(tmp_path, TEXTS, name)).objects
    (rgd,), (instance,) = filter(is_rgd, objects), (x for x in objects if x["kind"] == "Text")
    kro.install_crds([*filter(is_crd, objects)])
    try:
        kro.kubectl("apply", "--server-side", "-f-", input=dump_all([rgd]))  # as Argo CD does
        assert rgd_refusal(kro, rgd, passing="schema not found") is None
        kro.kubectl("apply", "-f-", input=dump_all(x for x in objects if x is not rgd))
        status = kro.wait_ready(instance)["status"]

        def find(kind, called):
            version = "v1" if kind == "ConfigMap" else instance["apiVersion"]
            return kro.get(version, kind, called, "default")

        assert_unchanged(TEXTS, find, status, name)
    finally:
        remove(kro, [instance], [rgd])


def test_in_an_applications_parameters(argocd):
    # Argo CD puts each value in an environment variable, and fails on NUL.
    values = named([each for each in TEXTS if "\0" not in each])
    namespace = argocd.cluster.create_namespace(unique("text"))
    repository = argocd.repository({"app.py": PARAMETERS % len(values)})
    app = argocd.application(repository, namespace=namespace)
    app.set_parameters({"parameters": values})
    app.sync()
    assert argocd.cluster.get("v1", "ConfigMap", "texts", namespace)["data"] == values


def test_in_a_kustomize_generators_parameters(tmp_path):
    values = named(TEXTS)
    notes = {"config.kubernetes.io/function": "exec: {path: krender, args: [fn]}"}
    config = {"apiVersion": "krender.dev/v1alpha1", "kind": "Render"}
    config |= {"metadata": {"name": "a", "annotations": notes}, "spec": {"parameters": values}}
    files = {"app.py": PARAMETERS % len(values), "render.yaml": dump_all([config])}
    write(tmp_path, files | {"kustomization.yaml": "generators: [render.yaml]"})
    command = [tool("kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", tmp_path]
    (built,) = objects_in(subprocess.check_output(command, env={"PATH": path_with_krender()}))
    assert built["data"] == values
