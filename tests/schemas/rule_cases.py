"""Rules with the API server's verdict on the CRD. A live test holds the verdicts to the server."""

from typing import Annotated, Any

import pydantic

from krender.authoring.models import Field, Model


class Range(Model):
    low: int = 1
    high_end: int = 5
    note: str | None = None


class Keyed(Model):
    key: str
    size: int = Field(immutable=True)


class LongText(Model):
    key: str
    text: str = Field(immutable=True)


class ShortText(Model):
    key: str
    text: str = Field(immutable=True, max_length=63)


def spec_with(annotation, **options):
    return pydantic.create_model("Spec", __base__=Model, x=(annotation, Field(**options)))


Short = Annotated[str, Field(max_length=63)]
BY_KEY = {"list_type": "map", "list_map_keys": "key"}
EACH_MATCHES = "self.all(x, x.matches('^[a-z]+$'))"

ACCEPTED = {
    "int": spec_with(int, validation="self % 2 == 0"),
    "float against int": spec_with(float, validation="self > 0"),
    "string": spec_with(str, validation=["self.startsWith('a')", 'self != "a\\\\"']),
    "model": spec_with(Range, validation="self.low <= self.highEnd"),
    "optional model": spec_with(Range | None, default=None, validation="self.low > 0"),
    "models": spec_with(list[Annotated[Range, Field(validation="self.low > 0")]], max_length=9),
    "sets": spec_with(list[int], max_length=9, validation="sets.contains([1, 2], self)"),
    "format": spec_with(Short, validation="!format.dns1123Label().validate(self).hasValue()"),
    "quantity": spec_with(Short, validation="isQuantity(self)"),
    "growing": spec_with(int, default=1, validation="self >= oldSelf"),
    "immutable free-form": spec_with(dict[str, Any], immutable=True),
    "immutable list": spec_with(list[str], immutable=True),
    "immutable in a keyed list": spec_with(list[Keyed], max_length=99, **BY_KEY),
    "immutable short text": spec_with(list[ShortText], max_length=99, **BY_KEY),
    "each of any ints": spec_with(list[int], validation="self.all(x, x > 0)"),
    "each of few matches": spec_with(list[Short], max_length=999, validation=EACH_MATCHES),
    "few long texts": spec_with(list[LongText], max_length=31, **BY_KEY),
}

# With the code of krender's refusal.
REFUSED = {
    "syntax": (spec_with(int, validation="self >"), "CEL_SYNTAX"),
    "python spelling": (spec_with(Range, validation="self.high_end > 0"), "CEL_UNKNOWN_FIELD"),
    "string against int": (spec_with(str, validation="self > 0"), "CEL_TYPE"),
    "no bool": (spec_with(int, validation="self + 1"), "MODEL_INVALID_RULE"),
    "kro's function": (spec_with(int, validation="json.marshal(self) != ''"), "MODEL_INVALID_RULE"),
    "bind": (spec_with(int, validation="cel.bind(a, self, a > 0)"), "MODEL_INVALID_RULE"),
    "free-form": (spec_with(dict[str, Any], validation="has(self.a)"), "MODEL_INVALID_RULE"),
    "immutable in a list": (spec_with(list[Keyed], max_length=9), "MODEL_INVALID_RULE"),
    "many long texts": (spec_with(list[LongText], max_length=32, **BY_KEY), "MODEL_INVALID_RULE"),
    "any long texts": (spec_with(dict[str, LongText]), "MODEL_INVALID_RULE"),
    "each of any matches": (spec_with(list[Short], validation=EACH_MATCHES), "MODEL_INVALID_RULE"),
    "default": (spec_with(int, default=1, validation="self > 1"), "MODEL_INVALID_DEFAULT"),
    "default as old": (
        spec_with(int, default=1, validation="self > oldSelf"),
        "MODEL_INVALID_DEFAULT",
    ),
    "default lacks a key": (
        spec_with(Range, default=Range(), validation="self.note != ''"),
        "MODEL_INVALID_DEFAULT",
    ),
}
