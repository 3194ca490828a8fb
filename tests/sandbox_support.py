"""Many small files in one render, since each file's problems are reported by themselves."""

import json
import re
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from krender.cli.commands import krender
from krender.cli.rendering import render_paths
from krender.core.diagnostics import RenderError
from tests.cli_support import config_map_py, objects_in, run, write

MODULES = """
    asyncio collections contextlib copy ctypes dataclasses datetime getpass glob gzip hashlib
    importlib io locale logging mimetypes multiprocessing os pathlib platform random secrets shutil
    socket sqlite3 subprocess sys tarfile tempfile threading time traceback urllib.request uuid
    warnings zipfile zoneinfo
"""


def heading(code):
    """One line, which imports what the code names."""
    used = [name for name in MODULES.split() if re.search(rf"\b{name}\.", code)]
    return f"import {', '.join(['krender', *used])}; from pathlib import Path\n"


def forked(*words, cwd):
    """`krender`, with a fork of this process as its child, which saves Python's start."""
    with chdir(cwd):
        result = CliRunner().invoke(krender, words, catch_exceptions=False)
    return result.exit_code, result.stdout_bytes, result.stderr


def _command(*words, folder, env):
    return run("krender", *words, cwd=folder, env=env) if env else forked(*words, cwd=folder)


def refusals_by_case(folder, cases, env=None):
    """For each piece of code, what `krender check` says of it: codes and lines."""
    write(folder, {f"case{n}.py": heading(code) + code for n, code in enumerate(cases)})
    status, out, err = _command("check", "--format=json", folder=folder, env=env)
    assert (status, err) == (1, "")
    found = {code: [] for code in cases}
    for each in json.loads(out)["diagnostics"]:
        if each["code"] != "NOTHING_RENDERED":
            case = list(cases)[int(Path(each["file"]).stem.removeprefix("case"))]
            found[case].append((each["code"], each["line"] - 1))
    return found


def values_by_case(folder, cases, env=None):
    """For each piece of code, the text of the expression on its last line."""
    for n, code in enumerate(cases):
        before, _, last = code.rpartition("\n")
        source = f"{heading(code)}{before}\n{config_map_py(f'case{n}', f'str({last})')}"
        write(folder, {f"case{n}.py": source})
    status, out, err = _command("render", folder=folder, env=env)
    assert status == 0, err
    values = {obj["metadata"]["name"]: obj["data"]["k"] for obj in objects_in(out)}
    return {code: values[f"case{n}"] for n, code in enumerate(cases)}


def refusals_of(folder, code, **options):
    """The same for one piece, in a fork of this process."""
    try:
        render_paths([write(folder, {"z.py": heading(code) + code})], **options)
    except RenderError as error:
        places = ((each.code, each.location) for each in error.diagnostics)
        return [(name, where.line - 1 if where and where.line else None) for name, where in places]
    return []
