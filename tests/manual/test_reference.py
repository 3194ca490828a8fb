"""docs/reference.md lists exactly the code's names, arguments, commands, flags and settings."""

import inspect
import re
from types import ModuleType

import click
import pytest

import krender
from krender.cli.commands import krender as commands
from krender.live import cli as job
from krender.load import settings
from krender.load.flags import FLAGS
from tests.manual.pages import ROOT

PAGE = ROOT / "docs" / "reference.md"
ONLY_TYPES = ("Model", "Composition", "Schema", "Metadata", "Handle")
OF_EVERY_JOB = {"--kubeconfig", "--context", "--timeout", "--format"}


def rows_under(heading):
    """The cells of each table's rows."""
    section = re.search(rf"^## {heading}\n(.*?)^## ", PAGE.read_text("utf-8"), re.M | re.S)[1]
    rows = (line for line in section.splitlines() if line.startswith("| `"))
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


def words(text):
    return set(re.findall(r"`([^`]+)`", text))


def arguments_of(thing):
    if isinstance(thing, type) and not inspect.isfunction(vars(thing).get("__init__")):
        return set(inspect.get_annotations(thing))
    if declared := getattr(thing, "__dataclass_fields__", None):
        return set(declared)
    parameters = inspect.signature(thing).parameters.values()
    return {x.name for x in parameters if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)}


def members_of(module):
    own = (x for x, it in vars(module).items() if getattr(it, "__module__", "") == module.__name__)
    return set(getattr(module, "__all__", None) or (x for x in own if x[0] != "_"))


def test_python_names_and_their_arguments():
    listed = {name: row[1] for row in rows_under("Python names") for name in words(row[0])}
    assert listed.keys() == set(krender.__all__)
    listed["resource_graph"] += listed["composition"]
    things = {name: getattr(krender, name) for name in listed.keys() - {"k8s", *ONLY_TYPES}}
    assert {name: words(listed[name]) for name in things} == {
        name: members_of(it) if isinstance(it, ModuleType) else arguments_of(it)
        for name, it in things.items()
    }


@pytest.mark.parametrize("name", ["simple", "cel", "env", "secrets", "apps", "testing"])
def test_a_modules_page_has_its_members_and_their_arguments(name):
    (row,) = (row for row in rows_under("Python names") if row[0] == f"`{name}`")
    page = (PAGE.parent / re.search(r"\((.+\.md)", row[2])[1]).read_text("utf-8")
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    members = {each: getattr(getattr(krender, name), each) for each in words(row[1])}
    wanted = {each for each, it in members.items() if name == "apps" or not isinstance(it, type)}
    for member in members.values():
        if inspect.isfunction(member) or (name == "apps" and isinstance(member, type)):
            parameters = inspect.signature(member).parameters.values()
            wanted |= {x.name for x in parameters if x.kind == x.KEYWORD_ONLY and x.name[0] != "_"}
    assert wanted - in_code <= {"init"}  # of `env.downward`, and only for type checkers


def test_commands_and_their_flags():
    of_render = {flag.command_line[-1] for flag in FLAGS}
    listed = {}
    for first, _, flags in rows_under("Commands"):
        program, name = re.match(r"`(\S+) ([\w-]+)", first).groups()
        shared = OF_EVERY_JOB if program == "krender-job" else set()
        listed[program, name] = (
            words(flags) | shared | (of_render if "Render's" in flags else set())
        )
    del listed["krender", "--version"]
    (jobs,) = (each for each in vars(job).values() if isinstance(each, click.Group))
    assert listed == {
        (program, name): {
            spelling
            for option in group.get_command(None, name).params
            for spelling in (*option.opts, *option.secondary_opts)
            if spelling.startswith("--")
        }
        for program, group in (("krender", commands), ("krender-job", jobs))
        for name in group.list_commands(None)
    }


def test_flags_parameters_and_fields():
    assert [
        ({each.split()[0] for each in words(flag)}, parameter, field)
        for flag, parameter, field, _ in rows_under("Flags")
    ] == [(set(flag.command_line), f"`{flag.name}`", f"`{flag.field}`") for flag in FLAGS]


def test_settings():
    listed = {row[0].strip("`"): row[2] for row in rows_under("krender.toml")}
    assert listed.keys() == settings._readers(ROOT).keys()
    assert words(listed["feature_gates"]) == set(settings.FEATURE_GATES)
