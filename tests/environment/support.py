"""Sources round one contract, and files that the real sops 3.13 and kubeseal 0.27 wrote.

Each file is the Secret shop/jwt with the key `key`. The keys that they were encrypted to are gone.
"""

import textwrap
from pathlib import Path

import pytest

from krender.core.diagnostics import RenderError
from tests.checks.objects import lean
from tests.support import children_in, container_of, render_folder, write

FILES = {each.stem: each.read_text() for each in Path(__file__).with_name("files").glob("*.yaml")}
CONTRACTS = """
class Jwt(env.Contract):
    jwt: secrets.Backend = env.secret("jwt", keys={"key": "JWT_KEY"})

class Db(env.Contract):
    host: str = env.literal("DB_HOST", default="db")
    login: secrets.Backend = env.secret("db", keys={"user": "DB_USER", "password": "DB_PASSWORD"})

class Api(env.Contract):
    db: Db
    auth: Jwt
    pod: str = env.downward("POD_NAME", "metadata.name")
"""


def source(body, classes="", **more):
    return lean(body, before=CONTRACTS + textwrap.dedent(classes), **more)


def rendered(folder, body, classes="", files=None, spec=None, after=None, **settings):
    text = source(body, classes, spec=spec, after=after)
    return render_folder(write(folder, {"app.py": text, **(files or {})}), **settings)


def children(folder, body, classes="", **more):
    """By id, the one object that kro makes of each. There is no warning."""
    made = children_in(list(rendered(folder, body, classes, strict=True, **more).objects))
    return {id: only for id, (only,) in made.items()}


def variables(folder, binding, classes="", **more):
    return container_of(children(folder, f"pod(env={binding})", classes, **more)["app"]).get("env")


def errors(folder, body, classes="", **more):
    with pytest.raises(RenderError) as caught:
        rendered(folder, body, classes, **more)
    return [each for each in caught.value.diagnostics if each.severity == "error"]


def secret_ref(variable, name, key, **more):
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key, **more}}}
