"""The Argo CD fixture itself, on plain YAML."""

import pytest

from tests.cluster import unique
from tests.cluster.network import only_loopback

HOOK = """
    apiVersion: batch/v1
    kind: Job
    metadata: {name: hook, annotations: {argocd.argoproj.io/hook: Sync}}
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}
"""


@pytest.mark.parametrize(("succeeds", "phase"), [(True, "Succeeded"), (False, "Failed")])
def test_a_played_hook_decides_the_sync(argocd, succeeds, phase):
    assert only_loopback()
    namespace = argocd.cluster.create_namespace(unique("hook"))
    app = argocd.application(argocd.repository({"hook.yaml": HOOK}), namespace=namespace)
    app.patch({"spec": {"source": {"plugin": None}}})
    app.start_sync()
    app.play_hook(namespace, lambda job: succeeds)
    assert app.wait_sync()["phase"] == phase
