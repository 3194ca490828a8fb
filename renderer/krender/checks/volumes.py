"""Volumes, mounts and claims."""

from __future__ import annotations

from typing import Any

from krender.checks.naming import check_label_name
from krender.checks.quantities import check_resources
from krender.checks.references import needs, reads
from krender.checks.subjects import Subject
from krender.checks.values import all_of, at, correction, entries, is_text, listing, repeats
from krender.checks.variables import check_field_path
from krender.core.objects import Object, Steps

ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")


def check_volumes(subject: Subject, volumes: Any, steps: Steps) -> None:
    for n, volume in entries(volumes):
        here, name = (*steps, n), volume.get("name")
        of = f"the volume `{name}` of "
        check_label_name(subject, name, (*here, "name"), "a volume")
        claim = at(volume, "persistentVolumeClaim", "claimName")
        place = (*here, "persistentVolumeClaim", "claimName")
        needs(subject, "PersistentVolumeClaim", claim, place, of)
        _check_source(subject, volume, here, of, "secretName")
        for m, source in entries(at(volume, "projected", "sources")):
            _check_source(subject, source, (*here, "projected", "sources", m), of, "name")
        if (template := at(volume, "ephemeral", "volumeClaimTemplate")) is not None:
            check_claim(subject, template, (*here, "ephemeral", "volumeClaimTemplate"))
    for name, places in repeats(((*steps, n, "name"), x.get("name")) for n, x in entries(volumes)):
        message = f"{subject} has {len(places)} volumes named `{name}`"
        subject.error("DUPLICATE_VOLUME", places[1], message, "rename or remove one", name)


def _check_source(subject: Subject, source: Any, steps: Steps, of: str, secret_field: str) -> None:
    reads(subject, "ConfigMap", source.get("configMap"), (*steps, "configMap"), of)
    reads(subject, "Secret", source.get("secret"), (*steps, "secret"), of, secret_field)
    for n, item in entries(at(source, "downwardAPI", "items")):
        check_field_path(subject, item, (*steps, "downwardAPI", "items", n), of, in_volume=True)


def volume_names(volumes: Any, claim_templates: Any) -> list[str] | None:
    """What a pod's containers may mount. None unless all are known."""
    if isinstance(claim_templates, list):
        claim_templates = [at(each, "metadata") for each in claim_templates]
    own, claimed = all_of(volumes), all_of(claim_templates)
    return None if own is None or claimed is None else [*map(str, own + claimed)]


def check_mounts(
    subject: Subject, container: dict[str, Any], steps: Steps, of: str, declared: list[str] | None
) -> None:
    for field in ("volumeMounts", "volumeDevices"):
        for n, mount in entries(container.get(field)):
            if declared is not None and is_text(name := mount.get("name")) and name not in declared:
                message = (
                    f"{of}{subject} mounts `{name}`, and the pod's volumes are: {listing(declared)}"
                )
                fix = correction(name, declared, f"add a volume named `{name}`")
                subject.error("UNKNOWN_VOLUME", (*steps, field, n, "name"), message, fix, name)
    mounts = entries(container.get("volumeMounts"))
    paths = (((*steps, "volumeMounts", n, "mountPath"), x.get("mountPath")) for n, x in mounts)
    for path, places in repeats(paths):
        message = f"{of}{subject} has {len(places)} mounts at `{path}`"
        fix = "give each its own path, or join them in a `projected` volume"
        subject.error("DUPLICATE_MOUNT", places[1], message, fix, path)


def check_claim(subject: Subject, claim: Any, steps: Steps = ()) -> None:
    _check_storage(subject, claim, steps, ("resources", "requests", "storage"))
    check_resources(subject, at(claim, "spec", "resources"), (*steps, "spec", "resources"), "")


def check_persistent_volume(subject: Subject, obj: Object) -> None:
    _check_storage(subject, obj, (), ("capacity", "storage"))


def _check_storage(subject: Subject, obj: Any, steps: Steps, size: tuple[str, ...]) -> None:
    if at(obj, "spec", "accessModes") in (None, []):
        fix = f"give a list with one of: {', '.join(ACCESS_MODES)}"
        message = f"{subject} lacks `accessModes`"
        subject.error("MISSING_FIELD", (*steps, "spec", "accessModes"), message, fix)
    if at(obj, "spec", *size) is None:
        message, fix = f"{subject} lacks `{'.'.join(size)}`", "give a size, such as `1Gi`"
        subject.error("MISSING_FIELD", (*steps, "spec", *size), message, fix)
