"""An object on its way out, with what is known of where it came from."""

from __future__ import annotations

from typing import Any

from krender.core.diagnostics import Location
from krender.core.frozen import changed, frozen
from krender.core.objects import Object, dig


@frozen
class Output:
    object: Object
    location: Location | None
    wave: int | None = None  # the author's
    generated: bool = False  # an RGD or an instance that krender answers for
    # In direct mode, the objects that a child reads. Its wave follows from theirs.
    reads: tuple[Object, ...] | None = None

    def with_metadata(self, field: str, values: dict[str, Any]) -> Output:
        """With more labels or annotations."""
        metadata = self.object["metadata"]
        merged = {**(dig(metadata, field) or {}), **values}
        ordered = {key: metadata[key] for key in ("name", "namespace", "labels") if key in metadata}
        whole = {**ordered, **metadata, field: merged}
        return changed(self, object={**self.object, "metadata": whole})
