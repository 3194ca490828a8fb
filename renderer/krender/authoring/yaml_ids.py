"""The ids of objects from YAML. Each comes from its own file, so no other file can change it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from krender.core.objects import dig
from krender.core.yaml_lines import Layered
from krender.load.kustomization import Document

ID_ANNOTATION = "krender.dev/id"
_DIGEST = 8


def ids_of(documents: Sequence[Document]) -> list[str]:
    """The kind and the name. Where one file has them twice, the namespace too."""
    short = [(each.location.file, _short_id(each)) for each in documents]
    counts = Counter(short)
    return [
        f"{id_}In{camel(namespace)}" if counts[file, id_] > 1 and namespace else id_
        for each, (file, id_) in zip(documents, short, strict=True)
        for namespace in [_telling_namespace(each)]
    ]


def camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", text))


def shortened(id_: str, excess: int) -> str:
    if excess <= 0:
        return id_
    from hashlib import sha256

    return id_[: max(len(id_) - excess - _DIGEST, 1)] + sha256(id_.encode()).hexdigest()[:_DIGEST]


def _chosen_id(document: Document) -> object:
    return dig(document.object, "metadata", "annotations", ID_ANNOTATION)


def _short_id(document: Document) -> str:
    if (chosen := _chosen_id(document)) is not None:
        return str(chosen)
    kind = camel(document.object["kind"]).lstrip("0123456789") or "Object"
    return kind[0].lower() + kind[1:] + camel(document.name)


def _telling_namespace(document: Document) -> str:
    """What kustomize builds comes from many files, and a further overlay would change the ids."""
    if isinstance(document.location, Layered) or _chosen_id(document) is not None:
        return ""
    return str(dig(document.object, "metadata", "namespace") or "")
