"""The ids of objects from YAML. Each comes from its own file, so no other file can change it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

from krender.core.diagnostics import Diagnostic, Location, RenderError, refuse, suggest
from krender.core.objects import dig
from krender.load.kustomization import Document

Named = tuple[str, Document]
_ID_ANNOTATION = "krender.dev/id"
_DIGEST = 8


class YamlHandles(dict[str, Any]):
    """The handles of what `yaml_file` declared, by id."""

    waiting: Sequence[str] = ()

    def __missing__(self, id_: str) -> NoReturn:
        if id_ in self.waiting:
            message = f"`{id_}` is not declared yet, since its own override is a function"
            raise refuse("UNKNOWN_YAML_ID", message, fix="put its override before this one")
        raise _unknown_id(id_, list(self))


def with_ids(documents: Sequence[Document]) -> list[Named]:
    """The kind and the name. Where one file has them twice, the namespace too."""
    short = [(each.location.file, _short_id(each)) for each in documents]
    # An object that two overlays build counts once, or a further overlay would change its id.
    places = [x.location.line if x.is_built else number for number, x in enumerate(documents)]
    counts, named = Counter(key for key, _ in set(zip(short, places, strict=True))), []
    for each, (file, id_) in zip(documents, short, strict=True):
        is_ambiguous = counts[file, id_] > 1 and _chosen_id(each) is None
        if is_ambiguous and (namespace := each.metadata.get("namespace")):
            id_ = f"{id_}In{_camel(str(namespace))}"
        named.append((id_, _unannotated(each)))
    return named


def check_names_one(id_: str, named: Sequence[Named]) -> None:
    found = [document for each, document in named if each == id_]
    if not found:
        raise _unknown_id(id_, [each for each, _ in named])
    if len(found) > 1:
        raise duplicate_id(id_, found[0].location, found[1])


def duplicate_id(id_: str, first: Location | None, document: Document) -> RenderError:
    where = document.location
    if first and (first.file, first.line) == (where.file, where.line) and not document.is_built:
        message = f"this reads {where} a second time, so the id `{id_}` is already used"
        return refuse("DUPLICATE_ID", message, fix="give this call an `id=`, or `exclude=` it")
    message = f"the id `{id_}` is already used at {first}"
    fix = f"annotate this object with `{_ID_ANNOTATION}: anotherId`, or read it in a `yaml_file` "
    fix += "of its own, with `id=`"
    return RenderError(Diagnostic("DUPLICATE_ID", message, fix, where))


def _unknown_id(id_: object, known: Sequence[str]) -> RenderError:
    fix = suggest(str(id_), known) if known else "only a composition's `yaml_file` has handles"
    return refuse("UNKNOWN_YAML_ID", f"this YAML has no object with the id `{id_}`", fix=fix)


def _camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", text))


def shortened(id_: str, excess: int) -> str:
    if excess <= 0:
        return id_
    from hashlib import sha256

    return id_[: max(len(id_) - excess - _DIGEST, 1)] + sha256(id_.encode()).hexdigest()[:_DIGEST]


def _chosen_id(document: Document) -> object:
    return dig(document.object, "metadata", "annotations", _ID_ANNOTATION)


def _unannotated(document: Document) -> Document:
    if _chosen_id(document) is None:
        return document
    metadata = dict(document.metadata)
    notes = {k: v for k, v in metadata["annotations"].items() if k != _ID_ANNOTATION}
    if notes:
        metadata["annotations"] = notes
    else:
        del metadata["annotations"]
    return document.with_metadata(metadata)


def _short_id(document: Document) -> str:
    if (chosen := _chosen_id(document)) is not None:
        return str(chosen)
    kind = _camel(document.object["kind"]).lstrip("0123456789") or "Object"
    return kind[0].lower() + kind[1:] + _camel(document.name)
