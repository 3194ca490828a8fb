"""kubectl and kustomize decide what YAML means."""

import json
import subprocess

import pytest

from krender.core.yamlio import dump_all, load_objects
from tests.cluster.tools import tool
from tests.yaml_cases import BARE, number_lookalikes, odd_strings

pytestmark = pytest.mark.live
HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n"


def read_by_kubectl(text):
    command = [tool("kubectl"), "patch", "--local", "-f-", "--type=merge", "-p{}", "-ojson"]
    done = subprocess.run(
        command, input=text.encode(), capture_output=True, env={"KUBECONFIG": "/dev/null"}
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["spec"]


def sample(spec):
    return {"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "a"}} | {
        "spec": spec
    }


def differences(texts, ours, theirs):
    rows = zip(texts, ours, theirs, strict=True)
    return [(text, a, b) for text, a, b in rows if a != b or (a is True) != (b is True)]


def test_kubectl_reads_back_every_string_key_and_number():
    texts = [*odd_strings(6000), *number_lookalikes()]
    numbers = [0.1, 1e-7, 1.5e300, 5e-324, 1e22, -2.5, 2**63 - 1, -(2**63)]
    spec = {"values": texts, "keys": dict.fromkeys([*texts, "<<"], 1), "numbers": numbers}
    assert read_by_kubectl(dump_all([sample(spec)])) == spec


def test_text_survives_kustomize(tmp_path):
    # kustomize itself fails on these three, or changes them, however they are written.
    texts = [text for text in odd_strings(3000) if not {*"\x7f\x85\uffff"} & {*text}]
    (tmp_path / "a.yaml").write_bytes(dump_all([sample(texts)]).encode())
    (tmp_path / "kustomization.yaml").write_text("resources: [a.yaml]")
    built = subprocess.run([tool("kustomize"), "build", tmp_path], capture_output=True)
    assert built.returncode == 0, built.stderr
    [(ours, _)] = load_objects(built.stdout, "built")
    assert differences(texts, texts, read_by_kubectl(built.stdout.decode())) == []
    assert ours["spec"] == texts


def test_bare_scalars_get_kubectls_types():
    tagged = ["!!str 1", "!!int '1'", "!!float 1", "!!bool yes", "!!binary aGk=", "!Ref 1", "! 1"]
    texts = [*BARE, *tagged, *number_lookalikes()]
    text = HEAD + "spec:\n" + "".join(f"- {each}\n" for each in texts)
    [(ours, _)] = load_objects(text, "a.yaml")
    assert differences(texts, ours["spec"], read_by_kubectl(text)) == []


def test_keys_and_merges_mean_what_they_do_to_kubectl():
    text = HEAD + (
        "spec:\n"
        "  keys: {on: a, N: b, 0x10: c, 010: d, 1.10: e, 1e6: f, 2.0: g, 2024-01-01: h, '<<': i}\n"
        "  one: &one {a: 1, b: 1}\n"
        "  two: &two {b: 2, c: 2}\n"
        "  after: {<<: *one, a: 9}\n"
        "  before: {a: 9, <<: *one}\n"
        "  both: {<<: [*one, *two]}\n"
        "  twice: {<<: *one, <<: *two}\n"
    )
    [(ours, _)] = load_objects(text, "a.yaml")
    assert ours["spec"] == read_by_kubectl(text)
