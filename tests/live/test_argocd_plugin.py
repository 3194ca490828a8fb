"""Discovery and parameters, through the shipped plugin.yaml on the real Argo CD."""

from tests.cluster import unique

SETTINGS = """
    from krender import manifest, parameter

    manifest({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "settings"},
        "data": {"text": parameter("text", "default")},
    })
"""
PLAIN = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"


def seen(status):
    assert not status.get("conditions")
    return status["sourceType"], sorted(each["name"] for each in status["resources"])


def test_discovery_takes_over_a_folder_of_yaml_only_for_a_composition(argocd):
    repository = argocd.repository({"plain.yaml": PLAIN, "tool.py": "raise SystemExit(1)"})
    app = argocd.application(repository)
    app.patch({"spec": {"source": {"plugin": None}}})
    assert seen(app.refresh(hard=True)) == ("Directory", ["plain"])
    repository.commit({"settings.py": SETTINGS})
    assert seen(app.refresh()) == ("Plugin", ["plain", "settings"])
    repository.commit({"kustomization.yaml": "resources: [plain.yaml]"})
    assert seen(app.refresh()) == ("Kustomize", ["plain"])


def test_a_folder_of_folders_needs_recursive(argocd):
    app = argocd.application(argocd.repository({"team/settings.py": SETTINGS}))
    assert [each["type"] for each in app.refresh()["conditions"]] == ["ComparisonError"]
    app.set_parameters({"recursive": "true"})
    assert seen(app.refresh()) == ("Plugin", ["settings"])


def test_parameters_arrive_unchanged(argocd):
    namespace = argocd.cluster.create_namespace(unique("parameters"))
    app = argocd.application(argocd.repository({"settings.py": SETTINGS}), namespace=namespace)

    def synced_text():
        app.sync()
        return argocd.cluster.get("v1", "ConfigMap", "settings", namespace)["data"]["text"]

    assert synced_text() == "default"
    awkward = 'a=b=c $HOME ${x} "é"\n0o17'
    app.set_parameters({"parameters": {"text": awkward}, "kro-version": "0.9.4"})
    assert synced_text() == awkward
    app.set_parameters({})
    assert synced_text() == "default"
    app.set_parameters({"stric": "true"})
    assert "did you mean `strict`?" in app.refresh()["conditions"][0]["message"]
    argocd.cluster.delete("v1", "Namespace", namespace)
