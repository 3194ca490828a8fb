"""Strings that some layer might read as code, and a project that puts them in every place."""

import json
import random
import re

from tests.support import write

NASTY = [
    *["${x}", "$${", "$${x}", "${", "$", "a$", "}", '${"${"}', "${schema.spec.name}", "${'}'}"],
    *['"', "'", '"""', "\\", "\\\\", '\\"', "a\\", "\\n", "\\u0041", "`", "|", "a | default=b"],
    *["\n", "a\n", "a\n\n b", "\r", "a\r\nb", "\t", "\0", "a\0b", "\x1b[0m", "\u2028", "\u2029"],
    *["\ufeff", "\xa0", "\xe9", "e\u0301", "\U0001f600", "\U0010ffff", "<a>&", "%s", "%%", "{0}"],
    *["yes", "n", "null", "~", "1e3", "0o7", "0644", "1.10", "2024-01-01", "=", "<<", "a=b", "a,b"],
    *["$(x)", "$VAR", "$$", "; x", "*", "&a", "!a", "# a", "- a", "a: b", "---", "[a]", "{}"],
    *["", " ", " a", "a ", "a  b", "a.b", 'a."b', "a[0]", "-p", "//"],
]
UNCARRIED = ["\x85", "\x7f", "\x9f", "\ufffe", "\uffff"]  # by kro and by Argo CD
PLACES = """\
import json, pathlib
from typing import Any
from krender import Field, Model, cel, composition, instance, manifest, resource, simple, yaml_file

TEXTS = json.loads(pathlib.Path(__file__).with_name("texts.txt").read_text())
NAMED = {f"k{n}": text for n, text in enumerate(TEXTS)}
KEYED = {text: "v" for text in TEXTS}

class Defaults(Model):
FIELDS

class Spec(Model):
    word: str = "w"
    on: bool = True
    unset: str | None = None
    defaults: Defaults = Defaults()
    listed: list[str] = TEXTS
    mapped: dict[str, str] = NAMED | KEYED
    given: dict[str, str]

class Status(Model):
    texts: list[str]

def each(make):
    return {name: make(text) for name, text in NAMED.items()}

@composition(api_version="GROUP/v1", kind="Text", name="NAME")
def text(spec: Spec) -> Status:
    own = simple.ConfigMap(id="own", name="NAME", data=NAMED, annotations=NAMED)
    yaml_file("m/included.json")
    places = {
        "joined": each(lambda text: f"{text}{spec.word}{text}{spec.word}{text}"),
        "chosen": each(lambda text: text if spec.on else "other"),
        "pattern": each(lambda text: cel.template(text.replace("%", "%%") + "%s", spec.word)),
        "filled": each(lambda text: cel.template("%s%s", spec.word, text)),
        "inExpression": {**NAMED, **KEYED, "unset": spec.unset},
        "keys": KEYED,
        "keysOfExpressions": [{text: spec.word} for text in TEXTS],
        "defaults": {name: getattr(spec.defaults, name) for name in NAMED},
        "listed": spec.listed,
        "mapped": spec.mapped,
        "given": spec.given,
        "read": {name: own.data[name] for name in NAMED},
    }
    head = {"apiVersion": "GROUP/v1", "kind": "Bag", "metadata": {"name": "NAME"}}
    resource("bag", {**head, "spec": places})
    return Status(texts=[own.metadata.name + text for text in TEXTS])

instance(text, "NAME", namespace="default", spec={"given": NAMED | KEYED}, annotations=NAMED)
plain = {"name": "NAME-plain", "namespace": "default", "annotations": NAMED}
manifest({"apiVersion": "v1", "kind": "ConfigMap", "metadata": plain, "data": NAMED})
"""
PARAMETERS = """\
from krender import manifest, parameter
data = {f"k{n}": parameter(f"k{n}", "unset") for n in range(%d)}
manifest({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "texts"}, "data": data})
"""


def mixtures(seed, count):
    chance = random.Random(seed)
    return ["".join(chance.choices(NASTY, k=chance.randint(2, 5))) for _ in range(count)]


def named(texts):
    return {f"k{n}": text for n, text in enumerate(texts)}


def write_project(folder, texts, name="texts"):
    group = f"{name}.example.com"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    crd["metadata"] = {"name": f"bags.{group}"}
    crd["spec"] = {"group": group, "scope": "Namespaced", "versions": [version]}
    crd["spec"]["names"] = {"kind": "Bag", "plural": "bags"}
    included = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"{name}-included"}}
    fields = (
        f"    {k}: str = Field(default={v!a}, description={v!a})" for k, v in named(texts).items()
    )
    words = {"FIELDS": "\n".join(fields), "GROUP": group, "NAME": name}
    files = {
        "app.py": re.sub(r"\b(FIELDS|GROUP|NAME)\b", lambda word: words[word[0]], PLACES),
        "texts.txt": json.dumps(texts),
        "crd.json": json.dumps(crd),
        "m/included.json": json.dumps(included | {"data": named(texts)}),
    }
    return write(folder, files)


def assert_unchanged(texts, find, status, name="texts"):
    """`find(kind, name)` gives an object as the cluster has it."""
    by_name, keyed = named(texts), dict.fromkeys(texts, "v")
    for kind, suffix in (("ConfigMap", ""), ("ConfigMap", "-plain"), ("Text", "")):
        assert find(kind, name + suffix)["metadata"]["annotations"].items() >= by_name.items()
    for suffix in ("", "-plain", "-included"):
        assert find("ConfigMap", name + suffix)["data"] == by_name
    wanted = {
        "joined": named(f"{text}w{text}w{text}" for text in texts),
        "pattern": named(f"{text}w" for text in texts),
        "filled": named(f"w{text}" for text in texts),
        "keys": keyed,
        "keysOfExpressions": [{text: "w"} for text in texts],
        "listed": texts,
        **dict.fromkeys(("chosen", "defaults", "read"), by_name),
        **dict.fromkeys(("inExpression", "mapped", "given"), by_name | keyed),
    }
    places = find("Bag", name)["spec"]
    for place, value in wanted.items():
        assert places[place] == value, place
    assert status["texts"] == [name + text for text in texts]
