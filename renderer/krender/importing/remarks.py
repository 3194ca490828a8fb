"""What the person who imports must know before the result is applied."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import annotations as annotations_of
from krender.core.objects import dig, identity, is_rgd
from krender.importing.documents import Document, written_secrets
from krender.importing.module import Rgd
from krender.importing.trial import Trial
from krender.importing.typekro import recorded_namespaces


def about_input(document: Document) -> Iterator[Diagnostic]:
    """For an object that is known to be well formed, as it was written."""
    obj = document.object
    yield from _secrets(document, written_secrets(obj))
    if not is_rgd(obj):
        return
    if dig(obj, "spec", "schema", "status", "state") is not None:
        message = "`status.state` is left out, since kro overwrites it with its own"
        fix, steps = "add it under another name", ("spec", "schema", "status", "state")
        yield document.warning("IMPORT_LEFT_OUT", message, fix, steps)
    if keys.ALLOW_BREAKING_CHANGES in annotations_of(obj):
        message = f"`{keys.ALLOW_BREAKING_CHANGES}` is left out, since it turns off kro's guard"
        yield document.warning("IMPORT_LEFT_OUT", message, "use `--allow-breaking` when it is due")
    for position, entry in enumerate(obj["spec"].get("resources") or ()):
        template, at = entry.get("template") or {}, ("spec", "resources", position)
        yield from _secrets(document, written_secrets(template), at)
        if (template.get("apiVersion"), template.get("kind")) == ("v1", "Namespace"):
            message = (
                f"the Namespace `{entry['id']}` is now rendered beside the RGD. Where instances "
                "exist, applying the new RGD makes kro delete that Namespace and all in it"
            )
            fix = "run `krender-job adopt` on the render before anything applies it"
            yield document.warning("IMPORT_HOISTS_NAMESPACE", message, fix, at)


def _secrets(
    document: Document, names: Sequence[str], at: Sequence[str | int] = ()
) -> Iterator[Diagnostic]:
    if names:
        message = f"the Python holds a Secret's values as plain text: {', '.join(sorted(names))}"
        fix = "before you commit it, replace the Secret with one of `krender.secrets`"
        yield document.warning("IMPORT_HOLDS_SECRET", message, fix, at)


def about_records(rgd: Rgd, trial: Trial) -> Iterator[Diagnostic]:
    for each in rgd.instances:
        kept = recorded_namespaces(trial.objects[identity(each.object)])
        if lost := [name for name in recorded_namespaces(each.object) if name not in kept]:
            message = f"it no longer records {', '.join(lost)} among its Namespaces"
            fix = "declare each in the composition, as `simple.Namespace(id=, name=spec....)`"
            yield each.warning("IMPORT_LEFT_OUT", message, fix)
