"""What a render can be asked for, said once for flags, Argo CD and kustomize."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from krender.core.diagnostics import Diagnostic, Location, Problems, suggest
from krender.core.options import Lifecycle, Mode
from krender.load.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from krender.load.settings import FEATURE_GATES, BadValue, kro_version, one_of, one_word

Shape = Literal["switch", "number", "string", "array", "map"]


class Flag(NamedTuple):
    name: str  # of the Application parameter
    option: str  # the keyword of `render_paths`
    shape: Shape
    help: str
    metavar: str | None = None
    parse: Callable[[str], Any] = one_word  # one value
    spellings: tuple[str, ...] = ()  # on the command line, where that is not just --name
    choices: tuple[str, ...] = ()  # for a shell to complete

    @property
    def command_line(self) -> tuple[str, ...]:
        return self.spellings or (f"--{self.name}",)

    @property
    def repeats(self) -> bool:
        return self.shape in ("array", "map")

    @property
    def field(self) -> str:
        """The name in the kustomize generator's spec."""
        first, *rest = self.name.split("-")
        return first + "".join(word.capitalize() for word in rest)

    @property
    def collection_type(self) -> str:
        """As plugin.yaml announces it. Argo CD has no booleans or numbers."""
        return "string" if self.shape in ("switch", "number") else self.shape

    def read(self, value: Any) -> Any:
        """The option for a value from any of the three places. Raises BadValue."""
        if self.shape == "switch":
            return one_of(("true", "false"))(str(value).lower()) == "true"
        if self.shape == "number":
            return self.parse(str(value))
        if self.shape == "string":
            return self.parse(_string(value))
        if self.shape == "map" and isinstance(value, dict):
            return {name: _string(text, f"has a `{name}` that ") for name, text in value.items()}
        items = map(_string, value if isinstance(value, (list, tuple)) else [value])
        return _assignments(items) if self.shape == "map" else tuple(map(self.parse, items))


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= 86_400:
            return float(text)
    except ValueError:
        pass
    raise BadValue(f"cannot be `{text}`", "give a number of seconds above 0, and at most 86400")


def _mebibytes(text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 8 and int(text) >= 64:
        return int(text)
    raise BadValue(f"cannot be `{text}`", "give a whole number of MiB, at least 64")


FLAGS = (
    Flag(
        "recursive",
        "recursive",
        "switch",
        "Also render each subfolder that has composition files.",
        spellings=("-R", "--recursive"),
    ),
    Flag(
        "parameters",
        "parameters",
        "map",
        "A value for parameter(NAME).",
        "NAME=VALUE",
        spellings=("-p", "--parameter"),
    ),
    Flag(
        "mode",
        "mode",
        "string",
        "kro, the default, renders RGDs and instances; direct renders their children.",
        "kro|direct",
        one_of(get_args(Mode)),
        choices=get_args(Mode),
    ),
    Flag(
        "kro-version",
        "kro_version",
        "string",
        "The cluster's kro, which decides what is refused.",
        "VERSION",
        kro_version,
    ),
    Flag(
        "feature-gate",
        "feature_gates",
        "array",
        "A feature gate that is on in the cluster's kro.",
        "GATE",
        one_of(FEATURE_GATES),
        choices=tuple(FEATURE_GATES),
    ),
    Flag(
        "lifecycle",
        "lifecycle",
        "string",
        "managed adds the record and the claim hook of krender-job.",
        "plain|managed",
        one_of(get_args(Lifecycle)),
        choices=get_args(Lifecycle),
    ),
    Flag("app", "app", "string", "What names this source in the managed record.", "ID"),
    Flag("job-image", "job_image", "string", "The image of the claim hook.", "IMAGE"),
    Flag(
        "migrate-v032",
        "migrate_v032",
        "switch",
        "Render the one-shot upgrade of artifact bindings from TypeKro 0.32.",
    ),
    Flag(
        "allow-breaking",
        "allow_breaking",
        "array",
        "Let kro make a breaking change to the CRD of this kind.",
        "KIND",
    ),
    Flag("strict", "strict", "switch", "Treat warnings as errors."),
    Flag(
        "timeout",
        "timeout",
        "number",
        f"Stop a render that takes longer. The default is {DEFAULT_TIMEOUT}.",
        "SECONDS",
        _seconds,
    ),
    Flag(
        "max-memory",
        "max_memory",
        "number",
        f"Stop a render that needs more memory. The default is {DEFAULT_MEMORY}.",
        "MIB",
        _mebibytes,
    ),
)


def read_options(
    given: Iterable[tuple[str, Any]], known: Mapping[str, Flag], what: str, where: Location | None
) -> dict[str, Any]:
    """The options of `render_paths` for named values. An empty value is no value."""
    problems, options = Problems(), {}

    def refuse(code: str, message: str, fix: str) -> None:
        problems.add(Diagnostic(code, message, fix, where, sensitive=True))

    for name, value in given:
        if name not in known:
            fix = f"{suggest(name, known)} (values for parameter() go in the map `parameters`)"
            refuse("OPTION_UNKNOWN", f"krender has no {what} `{name}`", fix)
        elif known[name].option in options:
            refuse("OPTION_INVALID", f"the {what} `{name}` is given twice", "keep one")
        elif value not in (None, "", [], {}):
            try:
                options[known[name].option] = known[name].read(value)
            except BadValue as bad:
                refuse("OPTION_INVALID", f"the {what} `{name}` {bad.cause}", bad.fix)
    problems.raise_errors()
    return options


def _string(value: Any, subject: str = "") -> str:
    if not isinstance(value, str):
        fix = "give one value, in quotes: YAML reads 1.10 as 1.1, and 0644 as 420"
        raise BadValue(f"{subject}is not a string", fix)
    return value


def _assignments(items: Iterable[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not name or not equals:
            raise BadValue("has a value with no name", "write NAME=VALUE")
        if values.setdefault(name, value) != value:
            raise BadValue(f"has two values for `{name}`", "keep one")
    return values
