"""Contracts: what a binding gives, and each mistake beside its near miss."""

import pytest

from krender import env, secrets
from krender.core.diagnostics import RenderError
from tests.environment.support import (
    CONTRACTS,
    children,
    errors,
    rendered,
    secret_ref,
    variables,
)
from tests.support import children_in, container_of, render_folder, write

STORE = 'secrets.from_store("vault")'
WHOLE = f"Api(auth=Jwt(jwt=secrets.existing()), db=Db(login={STORE}))"


def test_variables_come_in_declared_order_at_any_depth(tmp_path):
    made = children(tmp_path, f"pod(env={WHOLE}.bind(id='env'))")
    assert list(made) == ["envDbLogin", "app"]
    assert container_of(made["app"])["env"] == [
        {"name": "DB_HOST", "value": "db"},
        secret_ref("DB_USER", "db", "user"),
        secret_ref("DB_PASSWORD", "db", "password"),
        secret_ref("JWT_KEY", "jwt", "key"),
        {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
    ]


def test_the_result_fits_every_way_to_write_a_pod(tmp_path):
    made = children(
        tmp_path,
        """
        given = Jwt(jwt=secrets.existing()).bind()
        more = [{"name": "MORE", "value": "1"}]
        simple.Job(id="job", name="job", image="i", env=given + more)
        def containers():
            return {"containers": [{"name": "c", "image": "i", "env": [*given, *more]}]}
        k8s.Pod(id="typed", metadata={"name": "a"}, spec=containers())
        resource("raw", {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"},
                         "spec": containers()})
        """,
    )
    pods = made["job"]["spec"]["template"], made["typed"], made["raw"]
    wanted = [secret_ref("JWT_KEY", "jwt", "key"), {"name": "MORE", "value": "1"}]
    assert [each["spec"]["containers"][0]["env"] for each in pods] == [wanted] * 3


VALUES = """
class Level(enum.Enum):
    LOW = "low"

class Values(env.Contract):
    name: str = env.literal("NAME")
    count: int = env.literal("COUNT", default=1)
    on: bool = env.literal("ON", default=False)
    host: str | None = env.literal("HOST", default=None)
    level: Level = env.literal("LEVEL", default=Level.LOW)
"""
SYMBOLIC = 'Values(name=f"{spec.name}-${{x}}", count=spec.count + 1, on=spec.on, host=spec.host)'


@pytest.mark.parametrize(
    ("binding", "spec", "wanted"),
    [
        ("Values(name='')", {}, {"NAME": "", "COUNT": "1", "ON": "false"}),
        (SYMBOLIC, {}, {"NAME": "app-${x}", "COUNT": "3", "ON": "false"}),
        (
            SYMBOLIC,
            {"on": True, "host": "h"},
            {"NAME": "app-${x}", "COUNT": "3", "ON": "true", "HOST": "h"},
        ),
    ],
)
def test_a_literal_becomes_text_and_none_leaves_it_out(tmp_path, binding, spec, wanted):
    found = variables(tmp_path, f"{binding}.bind()", VALUES, spec=spec)
    assert {each["name"]: each["value"] for each in found} == wanted | {"LEVEL": "low"}


@pytest.mark.parametrize("on", [True, False])
def test_backends_and_contracts_may_depend_on_the_spec(tmp_path, on):
    classes = """
    class Either(env.Contract):
        first: Db | None
        second: "Db | None" = None
        auth: Jwt
    """
    body = f"""
    login = secrets.from_store("a", name=spec.name) if spec.on else secrets.from_store("b")
    bound = Either(
        first=Db(login=login) if spec.on else None,
        second=None if spec.on else Db(login=login),
        auth=Jwt(jwt={STORE} if spec.on else secrets.from_store("other")),
    ).bind()
    pod(env=bound)
    """
    made = children(tmp_path, body, classes, spec={"on": on})
    workload = made.pop("app")
    stores = {
        k: (x["metadata"]["name"], x["spec"]["secretStoreRef"]["name"]) for k, x in made.items()
    }
    assert stores == (
        {"envFirstLogin": ("app", "a"), "envAuthJwt": ("jwt", "vault")}
        if on
        else {"envSecondLogin": ("db", "b"), "envAuthJwt2": ("jwt", "other")}
    )
    assert container_of(workload)["env"][1] == secret_ref("DB_USER", "app" if on else "db", "user")
    assert len(container_of(workload)["env"]) == 4


def test_a_binding_in_a_loop_makes_a_secret_for_each_item(tmp_path):
    body = """
    pairs = [(x, Jwt(jwt=secrets.from_store("vault", key=x, name=x))) for x in spec.names]
    for name, contract in pairs:
        pod(name=name, env=contract.bind())
    """
    made = children_in(list(rendered(tmp_path, body, spec={"names": ["a", "b"]}).objects))
    assert [x["spec"]["data"][0]["remoteRef"]["key"] for x in made["envJwt"]] == ["a", "b"]
    assert container_of(made["app"][1])["env"] == [secret_ref("JWT_KEY", "b", "key")]


def test_at_module_level_the_objects_are_plain(tmp_path):
    text = f"""from krender import env, manifest, secrets
{CONTRACTS}
for name in "ab":
    given = Jwt(jwt=secrets.plain(source={{"key": "v"}})).bind(namespace="shop")
    manifest({{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": name, "namespace": "shop"}},
              "spec": {{"containers": [{{"name": "c", "image": "i", "env": given}}]}}}})
"""
    result = render_folder(write(tmp_path, {"app.py": text}))
    assert [each["kind"] for each in result.objects] == ["Pod", "Pod", "Secret"]
    assert [each.code for each in result.warnings] == ["PLAIN_SECRET"]


def test_a_subclass_adds_members_and_gives_defaults():
    class Base(env.Contract):
        token: secrets.Backend = env.secret("t", keys={"k": ["A", "B"]}, optional=True)
        log: str = env.literal("LOG", default="info")

    class Limits(env.Contract):
        memory: str = env.downward("MEMORY", "limits.memory", divisor="1Mi")

    class Derived(Base):
        limits: "Limits"
        log: str = "debug"
        token: secrets.Backend = secrets.existing()

    limit = {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}}
    assert Derived().bind() == [
        secret_ref("A", "t", "k", optional=True),
        secret_ref("B", "t", "k", optional=True),
        {"name": "LOG", "value": "debug"},
        {"name": "MEMORY", "valueFrom": limit},
    ]
    with pytest.raises(RenderError, match=r"Base\.token has no backend"):
        Base().bind()


def test_every_unbound_member_is_named_with_its_path(tmp_path):
    found = errors(tmp_path, "pod(env=Api().bind())")
    assert [(each.code, each.path) for each in found] == [
        ("UNBOUND_MEMBER", "Api.db.login"),
        ("UNBOUND_MEMBER", "Api.auth.jwt"),
    ]
    assert "the secret members are Api.db.login, Api.auth.jwt" in found[0].message
    assert "Api().bind()" in found[0].location.text()


def test_a_contract_with_no_secret_needs_no_binding(tmp_path):
    classes = "class Log(env.Contract):\n    level: str = env.literal('LEVEL', default='info')"
    assert variables(tmp_path, "Log().bind()", classes) == [{"name": "LEVEL", "value": "info"}]


@pytest.mark.parametrize(
    ("binding", "code", "words"),
    [
        ("Jwt(jwt=None)", "INVALID_BINDING", "Jwt.jwt takes a backend, and is given None"),
        ("Jwt(jwt={'key': 'hunter2'})", "INVALID_BINDING", "`sops`, `sealed`, `existing`"),
        ("Jwt(jwt=secrets.existing)", "INVALID_BINDING", "`existing` without its brackets"),
        ("Jwt(jwt=secrets.existing() if spec.on else None)", "INVALID_BINDING", "given None"),
        ("Jwt(secrets.existing())", "INVALID_BINDING", "Jwt(jwt=...)"),
        ("Jwt(jtw=secrets.existing())", "UNKNOWN_ARGUMENT", "did you mean `jwt`"),
        ("Api(pod='x')", "UNKNOWN_ARGUMENT", "the pod gives `pod`"),
        (WHOLE.replace("auth=Jwt(jwt=", "auth=Db(login="), "INVALID_BINDING", "`Jwt(...)`"),
        (WHOLE.replace("Jwt(jwt=secrets.existing())", "None"), "INVALID_BINDING", "Api.auth"),
        (f"Db(login={STORE}, host=spec.names)", "INVALID_BINDING", "list[str]"),
        (f"Db(login={STORE}, host={STORE})", "INVALID_BINDING", "env.secret"),
        ("Values()", "UNBOUND_MEMBER", "Values.name has no value for NAME"),
    ],
)
def test_a_wrong_binding(tmp_path, binding, code, words):
    (found,) = errors(tmp_path, f"pod(env={binding}.bind())", VALUES)
    assert (found.code, ".bind()" in found.location.text()) == (code, True)
    assert words in str(found) and "hunter2" not in str(found)


@pytest.mark.parametrize(
    ("member", "words"),
    [
        ("a = env.literal('A')", "no annotation"),
        ("a: str = 'text'", "names no variable"),
        ("bind: str = env.literal('A')", "cannot be called `bind`"),
        ("a: str = env.literal('A=hunter2')", "`=`"),
        ("a: str = env.literal('')", "empty"),
        ("a: str = env.downward('A', 'status.podIp')", "did you mean `status.podIP`"),
        ("a: str = env.downward('A', 'metadata.labels')", "metadata.labels['KEY']"),
        ("a: str = env.downward('A', 'metadata.name', divisor='1')", "divisor"),
        ("a: secrets.Backend = env.secret('s', keys={})", "`keys`"),
        ("a: secrets.Backend = env.secret('s', keys=['A'])", "`keys`"),
        ("a: secrets.Backend = env.secret('s', keys={'a b': 'A'})", "`a b`"),
        ("a: secrets.Backend = env.secret('DB_URL', keys={'a': 'A'})", "cannot be called `DB_URL`"),
    ],
)
def test_a_wrong_member(member, words):
    with pytest.raises(RenderError) as caught:
        exec(f"class Bad(env.Contract):\n    {member}\nBad().bind()", dict(globals()))
    (found,) = caught.value.diagnostics
    assert found.code == "INVALID_CONTRACT" and words in str(found)
    assert "hunter2" not in found.message


def test_a_collision_names_every_claimant(tmp_path):
    classes = """
    class Clash(env.Contract):
        api: Api
        user: str = env.literal("DB_USER", default="x")
        node: str = env.downward("DB_USER", "spec.nodeName")
    """
    (found,) = errors(tmp_path, f"pod(env=Clash(api={WHOLE}).bind())", classes)
    assert found.code == "DUPLICATE_ENV" and "node: str" in found.location.text()
    assert "by `Clash.api.db.login['user']`, `Clash.user`, `Clash.node`" in found.message


def test_one_variable_in_two_containers_and_over_env_from(tmp_path):
    body = f"""
    config("base", {{"JWT_KEY": "x"}})
    pod(env=Jwt(jwt={STORE}).bind(id="a"), env_from=[{{"configMapRef": {{"name": "base"}}}}])
    pod("other", name="other", env=Jwt(jwt={STORE}).bind(id="b"))
    """
    assert sorted(children(tmp_path, body)) == ["aJwt", "app", "base", "other"]


SHARED = """
class Two(env.Contract):
    a: secrets.Backend = env.secret("db", keys={"user": "A"})
    b: secrets.Backend = env.secret("db", keys={"user": "B", "password": "C"})
"""
PAIR = "source={'user': 'hunter2', 'password': 'hunter2'}"


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (STORE, 'secrets.from_store("other")', "db is provided twice"),
        (STORE, f"secrets.plain({PAIR})", "db is provided twice"),
        (f"secrets.existing({PAIR})", f"secrets.existing({PAIR})", "has its values provided twice"),
        (f"secrets.plain({PAIR})", f"secrets.existing({PAIR})", "has its values provided twice"),
    ],
)
def test_a_secret_or_its_values_provided_twice(tmp_path, a, b, words):
    (found,) = errors(tmp_path, f"pod(env=Two(a={a}, b={b}).bind())", SHARED)
    assert found.code == "SECRET_PROVIDED_TWICE"
    assert f"{words}, by `Two.a` and `Two.b`" in found.message and "hunter2" not in str(found)


@pytest.mark.parametrize("b", [STORE, "secrets.existing()", f"secrets.existing({PAIR})"])
def test_members_share_a_secret_which_gets_the_keys_of_both(tmp_path, b):
    made = children(tmp_path, f"pod(env=Two(a={STORE}, b={b}).bind())", SHARED)
    assert list(made) == ["envA", "app"] and "hunter2" not in str(made)
    assert [each["secretKey"] for each in made["envA"]["spec"]["data"]] == ["user", "password"]


@pytest.mark.parametrize(("on", "count"), [(True, 2), (True, 0), (False, 2), (False, 0)])
def test_bindings_in_two_branches_share_an_object(tmp_path, on, count):
    body = f"""
    if spec.on:
        pod(env=Jwt(jwt={STORE}).bind())
    if spec.count > 1:
        pod("other", name="other", env=Jwt(jwt={STORE}).bind())
    """
    made = children(tmp_path, body, spec={"on": on, "count": count})
    assert ("envJwt" in made, "envJwt2" in made) == (on or count > 1, False)


def test_two_bindings_of_different_objects_need_their_own_ids(tmp_path):
    body = f"Jwt(jwt={STORE}).bind()\nJwt(jwt=secrets.from_store('a', name='b')).bind()"
    assert errors(tmp_path, body)[0].fix == "give each `bind` its own `id=`"


def test_a_contract_that_is_not_bound(tmp_path):
    assert ".bind()" in errors(tmp_path, f"pod(env={WHOLE})")[0].fix


def test_two_bindings_that_make_one_secret_differently(tmp_path):
    body = f"""
    pod(env=Jwt(jwt={STORE}).bind(id="a"))
    pod("other", name="other", env=Jwt(jwt=secrets.from_store("other")).bind(id="b"))
    """
    assert "jwt" in errors(tmp_path, body)[0].message


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("import krender, secrets\nsecrets.sops('a')", "write `from krender import secrets`"),
        ("from krender import secrets\nsecrets.token_hex()", "this is krender's `secrets`"),
    ],
)
def test_the_wrong_secrets_module_is_pointed_out(tmp_path, lines, words):
    with pytest.raises(RenderError, match=words):
        render_folder(write(tmp_path, {"app.py": lines}))


def test_files_called_secrets_and_env_are_not_ours(tmp_path):
    files = {
        "env.py": f"from krender import env, secrets\n{CONTRACTS}",
        "secrets.py": f"""
            import secrets as standard
            from env import Jwt
            from krender import secrets
            assert standard.compare_digest("a", "a")
            Jwt(jwt={STORE}).bind(namespace="shop")
        """,
    }
    assert [x["kind"] for x in render_folder(write(tmp_path, files)).objects] == ["ExternalSecret"]
