"""The real API server refuses what the checks say it would, and takes every near miss."""

import pytest

from tests.checks.cases import LEGAL, MISTAKES
from tests.cluster import unique
from tests.cluster.api import ApiError, reference

pytestmark = pytest.mark.live


def refusal(cluster, namespace, objects):
    for obj in objects:
        if "." in (group := obj["apiVersion"].partition("/")[0]) and not group.endswith(".k8s.io"):
            continue  # its CRD is not installed
        placed = {"namespace": namespace} if "namespace" in obj["metadata"] else {}
        obj = {**obj, "metadata": obj["metadata"] | placed}
        try:
            cluster.request("GET", f"/api{'s' * ('/' in obj['apiVersion'])}/{obj['apiVersion']}")
            cluster.apply(obj, dry_run=True)
        except ApiError as error:
            return str(error)
    return None


def test_the_api_server_agrees(cluster):
    cluster.apply(reference("v1", "Namespace", namespace := unique("checks")))
    wrong = {}
    for name, (case, objects) in MISTAKES.items():
        why = refusal(cluster, namespace, objects)
        if bool(why) != ("api" in case.verdict.split()):
            wrong[f"mistake {name}"] = why
    for name, (_, objects) in LEGAL.items():
        if why := refusal(cluster, namespace, objects):
            wrong[f"near miss {name}"] = why
    assert wrong == {}
