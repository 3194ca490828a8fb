"""RGDs of seeded random expressions, in every place where one can stand."""

import random
import re

from krender.core.diagnostics import RenderError
from krender.core.yamlio import dump_all
from krender.load.settings import load_settings
from krender.rgd.written import written_graph
from krender.schemas.catalog import Catalog
from tests.cel_generator import expression
from tests.importing.support import SAMPLES
from tests.rgd_support import config_map, obj, rgd

SPEC = {
    "n": "integer | default=2",
    "b": "boolean | default=true",
    "s": "string | default=a",
    "o": "string",
    "l": '[]string | default=["a"]',
    "ns": "[]integer | default=[1]",
    "fs": "[]float | default=[0.5,1.5]",
    "m": 'map[string]string | default={"a":"b"}',
}


def generated_rgd(seed, size):
    """Without the entries that kro refuses."""
    rng, settings = random.Random(seed), load_settings(SAMPLES)

    def drawn(kind=None):
        text = expression(rng, kind, depth=rng.choice([1, 2, 2, 3]))
        return "${" + re.sub(r"\bS\.", "schema.spec.", text) + "}"

    resources, status = [config_map("first")], {}
    for n in range(size):
        thing = obj("Thing", f"t{n}", api_version="example.org/v1", spec={"value": drawn()})
        place = n % 5
        entry = {"id": f"t{n}", "template": thing}
        if place == 1:
            thing["spec"]["value"] = f"a {drawn('string')} b"
        elif place == 2:
            entry["includeWhen"] = [drawn("bool")]
        elif place == 3:
            entry["forEach"] = [{"one": drawn("strings")}]
            thing["metadata"]["name"] += "-${one}"
        field = {f"f{n}": drawn()} if place == 4 else {}
        try:
            written_graph(rgd(entry, spec=SPEC, status=field), None, Catalog(), settings)
        except RenderError:
            continue
        resources.append(entry)
        status |= field
    return dump_all([rgd(*resources, spec=SPEC, status=status)])
