"""RoleBindings and ClusterRoleBindings."""

from __future__ import annotations

from krender.checks.references import Reference, needs, resolve
from krender.checks.subjects import Subject
from krender.checks.values import at, entries, is_name, is_text
from krender.core.objects import Object


def check_binding(subject: Subject, obj: Object) -> None:
    kind, name, steps = at(obj, "roleRef", "kind"), at(obj, "roleRef", "name"), ("roleRef", "name")
    if kind == "Role" and subject.kind == "RoleBinding":
        needs(subject, kind, name, steps)
    elif kind == "ClusterRole" and is_text(name):
        subject.later(resolve, Reference(kind, None, name, steps, ""))
    for n, each in entries(obj.get("subjects")):
        if each.get("kind") != "ServiceAccount":
            continue
        name, namespace = each.get("name"), each.get("namespace")
        place = ("subjects", n, "name")
        if subject.kind == "RoleBinding":
            if namespace in (None, "", subject.namespace):
                needs(subject, "ServiceAccount", name, place)
        elif namespace in (None, ""):
            message = f"{subject} names the ServiceAccount `{name}` with no namespace"
            fix = "give the subject its `namespace`"
            subject.error("MISSING_FIELD", ("subjects", n, "namespace"), message, fix)
        elif is_name(namespace) and is_text(name):
            subject.later(_check_account, Reference("ServiceAccount", namespace, name, place, ""))


def _check_account(subject: Subject, wanted: Reference) -> None:
    """A namespace where this render has nothing is another's business."""
    if wanted.namespace in subject.world.namespaces:
        resolve(subject, wanted)
