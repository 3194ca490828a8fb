"""`krender health`: the Argo CD health checks for a project, as a patch of `argocd-cm`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from krender.core import keys
from krender.core.objects import Object, dig, group_kind, is_crd, is_rgd, labels, served_kind

GroupKind = tuple[str, str]

_GROUP = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+")

# Argo CD gives these scripts no `string` library, and a script that returns nothing stalls a sync.
_READY = """\
local status = obj.status or {}
local ready = nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then ready = condition end
end
local current = ready ~= nil and ready.observedGeneration == obj.metadata.generation
"""

# `status.state` is not read: it stays Active while a changed RGD compiles.
_RGD = f"""{_READY}\
if current and ready.status == "True" then
  return {{status = "Healthy"}}
elseif current and ready.status == "False" then
  return {{status = "Degraded", message = ready.message}}
end
return {{status = "Progressing", message = "Waiting for kro"}}
"""

# Ready=False is normal while children start. An author's conditions replace Ready.
_INSTANCE = f"""{_READY}\
local reconcile = (obj.metadata.annotations or {{}})["kro.run/reconcile"]
if reconcile == "suspended" or reconcile == "disabled" then
  return {{status = "Suspended", message = "kro.run/reconcile is " .. reconcile}}
elseif ready ~= nil and not current then
  return {{status = "Progressing", message = "Waiting for kro"}}
end
local message = ready and ready.message
if status.state == "ERROR" then
  return {{status = "Degraded", message = message}}
elseif (current and ready.status == "True") or (ready == nil and status.state == "ACTIVE") then
  return {{status = "Healthy"}}
end
return {{status = "Progressing", message = message or "Waiting for kro"}}
"""

# "0" follows "/", so the range holds exactly the keys that start with "kro.run/".
_NAMESPACE = """\
for key in pairs(obj.metadata.labels or {}) do
  if key == "applyset.kubernetes.io/part-of" or (key >= "kro.run/" and key < "kro.run0") then
    return {
      status = "Degraded",
      message = "PRE_HOIST_NAMESPACE_CONFLICT: kro manages this Namespace, and would delete " ..
        "it under an RGD without it. Keep it with `krender-job adopt -f FILE`.",
    }
  end
end
return {status = "Healthy"}
"""

# A child's own health is Healthy when its render fails, and while objects are still missing.
_APPLICATION = """\
local status = obj.status or {}
local health = (status.health or {}).status
if obj.operation ~= nil then
  return {status = "Progressing", message = "Syncing"}
end
for _, condition in ipairs(status.conditions or {}) do
  local name = condition.type
  if name == "ComparisonError" or name == "InvalidSpecError" or name == "SyncError" then
    return {status = "Degraded", message = condition.message}
  end
end
if health == "Degraded" or health == "Suspended" then
  return {status = health, message = status.health.message}
elseif health == "Healthy" and (status.sync or {}).status == "Synced" then
  return {status = "Healthy"}
end
return {status = "Progressing", message = "Waiting to be Synced and Healthy"}
"""


def health_patch(groups: Iterable[str] = (), kinds: Iterable[GroupKind] = ()) -> str:
    """The checks that every project needs, and the instance check for these groups and kinds."""
    entries = {
        "resource.customizations.health.Namespace": _NAMESPACE,
        "resource.customizations.health.argoproj.io_Application": _APPLICATION,
        f"resource.customizations.health.kro.run_{keys.RGD_KIND}": _RGD,
    }
    for group, kind in sorted(set(kinds)):
        entries[f"resource.customizations.health.{group}_{kind}"] = _INSTANCE
    # A ConfigMap key cannot hold `*`, so every wildcard shares this one key.
    if wildcards := [
        f"{group}/*:\n  health.lua: |\n{indent(_INSTANCE, '    ')}" for group in sorted(set(groups))
    ]:
        entries["resource.customizations"] = "".join(wildcards)
    data = "".join(f"  {key}: |\n{indent(text, '    ')}" for key, text in entries.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: argocd-cm\ndata:\n{data}"


def _instance_kinds(objects: Sequence[Object]) -> set[GroupKind]:
    served = {served_kind(obj) for obj in objects if is_rgd(obj)}
    return served | {group_kind(obj) for obj in objects if keys.RGD_NAME in labels(obj)}


def _mixed_groups(objects: Sequence[Object], instance_kinds: set[GroupKind]) -> set[str]:
    """Groups with kinds that kro does not serve, which a wildcard would leave Progressing."""
    kinds = {group_kind(obj) for obj in objects if not is_rgd(obj)}
    kinds |= {
        (dig(obj, "spec", "group"), dig(obj, "spec", "names", "kind"))
        for obj in objects
        if is_crd(obj)
    }
    return {group for group, _ in kinds - instance_kinds}


def _check_groups(_: click.Context, __: click.Parameter, groups: Sequence[str]) -> Sequence[str]:
    for group in groups:
        if not _GROUP.fullmatch(group):
            raise click.BadParameter(f"{group!r} is not an API group, such as example.com")
    return groups
