"""Checks hand-written RGDs in this process, and reads kro's own samples."""

import json

import yaml

from krender.core.diagnostics import RenderError
from krender.schemas.catalog import Catalog
from tests.support import render_folder


def diagnostics(folder, objects, **settings):
    """Of a folder that holds these objects, or this text, and nothing else."""
    text = objects if isinstance(objects, str) else "\n---\n".join(map(json.dumps, objects))
    (folder / "rgd.yaml").write_text(text, encoding="utf-8")
    try:
        return list(render_folder(folder, **settings).warnings)
    except RenderError as error:
        return list(error.diagnostics)


def errors(folder, objects, **settings):
    return [x for x in diagnostics(folder, objects, **settings) if x.severity == "error"]


def samples(shared_data):
    """The file of each of kro's samples, and whether kro accepts it."""
    rows = (shared_data / "kro" / "verdicts.tsv").read_text().splitlines()[1:]
    cells = [row.split("\t") for row in rows]
    return {shared_data / "kro" / "rgds" / row[0]: row[1] == "accepted" for row in cells}


def accepted_samples(shared_data):
    files = (file for file, accepted in samples(shared_data).items() if accepted)
    return {
        str(file.relative_to(shared_data / "kro" / "rgds")): next(
            filter(None, yaml.load_all(file.read_text(), yaml.CSafeLoader))
        )
        for file in files
    }


def stand_ins(rgds):
    """A CRD with no fields for each kind that these use and Kubernetes lacks."""
    entries = (each for rgd in rgds for each in rgd["spec"].get("resources") or ())
    bodies = [each.get("template") or each["externalRef"] for each in entries]
    kinds = {(each["apiVersion"], each["kind"]) for each in bodies}
    versions = {}
    for api_version, kind in sorted(x for x in kinds if not Catalog().find(*x)):
        group, version = api_version.split("/")
        versions.setdefault((group, kind), []).append(version)
    return [_stand_in(*name, served) for name, served in versions.items()]


def _stand_in(group, kind, versions):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.lower()}s.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [
                {"name": name, "served": True, "storage": name == versions[0], "schema": schema}
                for name in versions
            ],
        },
    }
