"""Asks the real kro what it makes of RGDs."""

import copy
import json
import re
import time

from krender.core.objects import dig, served_kind
from krender.core.simpleschema import spec_schema
from tests.cluster.api import ApiError, condition, reference, unique, wait_until
from tests.live.kro_support import remove, rgd_refusal

_AT_ONCE = 16
_PATIENCE = 20  # seconds; a status comes in well under one


def serve(kro, crds):
    """Install the CRDs, and wait until kro can see their schemas."""
    if not crds:
        return
    kro.install_crds(crds)
    references = [
        {"apiVersion": f"{spec['group']}/{version['name']}", "kind": spec["names"]["kind"]}
        for spec in (each["spec"] for each in crds)
        for version in spec["versions"]
    ]
    name = unique("probe")
    resources = [
        {"id": f"r{at}", "externalRef": each | {"metadata": {"selector": {}}}}
        for at, each in enumerate(references)
    ]
    schema = {"apiVersion": "v1", "kind": "Probe", "group": f"{name}.example.com"}
    rgd = {"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition"}
    rgd |= {"metadata": {"name": name}, "spec": {"schema": schema, "resources": resources}}
    kro.wait_ready(kro.create(rgd))
    discard(kro, rgd)


def verdicts(kro, rgds):
    """For each, None if it becomes Ready, or else why admission or kro refuses it."""
    for start in range(0, len(rgds), _AT_ONCE):
        batch = rgds[start : start + _AT_ONCE]
        admission = [_refusal_at_admission(kro, each) for each in batch]
        for rgd, refusal in zip(batch, admission, strict=True):
            yield refusal or rgd_refusal(kro, rgd)
            discard(kro, rgd)


def failure_of_an_instance(kro, rgd):
    """Create the RGD and an instance with every field set. None if kro makes it all."""
    name = unique("try")
    group, kind = served_kind(rgd)
    kro.create(reference("v1", "Namespace", name))
    kro.wait_ready(kro.create(rgd))
    schema = rgd["spec"]["schema"]
    home = None if schema.get("scope") == "Cluster" else name
    instance = reference(f"{group}/{schema['apiVersion']}", kind, name, home)
    kro.create(instance | {"spec": _filled(spec_schema(rgd), name)})
    deadline = time.monotonic() + _PATIENCE

    def outcome():
        live = kro.get(instance)
        if dig(live, "status", "state") == "ERROR":
            return condition(live, "Ready").get("message")
        if "status" not in live:  # where writing it fails, kro says nothing anywhere
            return time.monotonic() > deadline and "no status is written"
        return live["status"].get("state") == "ACTIVE" and "ACTIVE"

    try:
        found = wait_until(outcome, what=lambda: kro.get(instance), timeout=60)
    finally:
        remove(kro, [instance], [rgd])
        discard(kro, rgd)
    return None if found == "ACTIVE" else found.replace(name, "NAME")


def _filled(schema, word):
    if "default" in schema and schema["default"] not in ({}, ""):
        return schema["default"]
    if "properties" in schema:
        return {name: _filled(each, word) for name, each in schema["properties"].items()}
    if "items" in schema:
        return [_filled(schema["items"], word)]
    plain = {"string": word, "boolean": True, "object": {}}
    return schema.get("enum", [plain.get(schema["type"], schema.get("minimum", 1))])[0]


def cut_down(rgd, id, stand_ins):
    """Only that resource and what it reads, with nothing for which kro would wait."""
    rgd = copy.deepcopy(rgd)
    rgd["spec"]["schema"].pop("status", None)
    resources = {each["id"]: each for each in rgd["spec"]["resources"]}
    kinds, kept = {each["spec"]["names"]["kind"] for each in stand_ins}, [id]
    for resource in (resources[each] for each in kept):
        resource.pop("readyWhen", None)
        resource.pop("includeWhen", None)
        expressions = " ".join(re.findall(r"\$\{.*?\}", json.dumps(resource)))
        for other, path in re.findall(r"(?<![\w.])(\w+)((?:\.\??\w+)+)", expressions):
            if other in resources:
                kept += [other] if other not in kept else []
                template = resources[other].get("template", {})
                if path.startswith(".status.") and template.get("kind") in kinds:
                    _put(template, re.findall(r"\w+", path))  # no controller will
    rgd["spec"]["resources"] = [resources[each] for each in kept]
    return rgd


def _put(holder, names):
    for name in names[:-1]:
        holder = holder.setdefault(name, {})
    holder.setdefault(names[-1], "a")


def discard(kro, rgd):
    """With its CRD, since each of those slows the API server."""
    if kro.get(rgd):
        kro.delete(rgd)
        owner = f"kro.run/resource-graph-definition-name={rgd['metadata']['name'][:63]}"
        for crd in kro.list("apiextensions.k8s.io/v1", "CustomResourceDefinition", labels=owner):
            kro.delete(crd)


def _refusal_at_admission(kro, rgd):
    try:
        kro.create(rgd)
    except ApiError as error:
        if error.status not in (400, 422):
            raise
        return str(error)
    return None
