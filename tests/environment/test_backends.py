"""What each backend renders, and what is asked of a file that claims to be encrypted."""

import base64
import re

import pytest

from krender.core import keys
from krender.core.diagnostics import RenderError
from krender.core.yamlio import dump_all, load_objects
from tests.environment.support import CONTRACTS, FILES, children, errors, rendered
from tests.support import render_folder, write

LEAK = "hunter2"


def loaded(name):
    return load_objects(FILES[name], name)[0][0]


def with_key(name, value):
    return re.sub(r"(?m)^( +key:) .*", lambda found: f"{found[1]} {value}", FILES[name])


def bound(name, namespace="'shop'", more=""):
    backend = f"secrets.{name.partition('-')[0]}('jwt.yaml'{more})"
    return f"pod(namespace={namespace}, env=Jwt(jwt={backend}).bind(namespace={namespace}))"


@pytest.mark.parametrize(
    ("arguments", "user", "password"),
    [
        ("", {"key": "user"}, {"key": "password"}),
        ("key=spec.host", {"key": "user"}, {"key": "password"}),
        (
            "key=spec.name",
            {"key": "app", "property": "user"},
            {"key": "app", "property": "password"},
        ),
        (
            "remote={'user': 'u', 'password': {'key': 'p', 'version': '2'}}",
            {"key": "u"},
            {"key": "p", "version": "2"},
        ),
    ],
)
def test_where_a_store_is_read(tmp_path, arguments, user, password):
    made = children(tmp_path, f"pod(env=Db(login=secrets.from_store('v', {arguments})).bind())")
    assert made["envLogin"]["spec"] == {
        "secretStoreRef": {"name": "v", "kind": "SecretStore"},
        "target": {"name": "db"},
        "data": [
            {"secretKey": "user", "remoteRef": user},
            {"secretKey": "password", "remoteRef": password},
        ],
    }


def test_a_stores_options(tmp_path):
    options = "cluster=spec.on, refresh_interval='5m', deletion_policy='Delete', immutable=True"
    body = f"pod(env=Jwt(jwt=secrets.from_store('v', {options})).bind())"
    spec = children(tmp_path, body, spec={"on": True})["envJwt"]["spec"]
    assert (spec["secretStoreRef"]["kind"], spec["refreshInterval"]) == ("ClusterSecretStore", "5m")
    assert spec["target"] == {"name": "jwt", "deletionPolicy": "Delete", "immutable": True}


@pytest.mark.parametrize(
    ("backend", "code", "words"),
    [
        ("plain()", "SECRET_SOURCE_MISSING", "`secrets.plain` has no source for shop/jwt"),
        (f"plain(source='{LEAK}')", "SECRET_SOURCE_MISSING", "a str for its source"),
        (f"plain(source={{'kye': '{LEAK}'}})", "SECRET_SOURCE_MISSING", "always have `key`"),
        ("plain(source={'key': spec.host})", "SECRET_SOURCE_MISSING", "always have `key`"),
        ("plain(source={'key': 8675309})", "TYPE_MISMATCH", "str"),
        ("existing(source={})", "SECRET_SOURCE_MISSING", "always have `key`"),
        ("sops('gone.yaml')", "SECRET_SOURCE_MISSING", "gone.yaml for shop/jwt"),
        ("sealed(spec.name)", "INVALID_BINDING", "constant"),
        ("sealed('.')", "FILE_UNREADABLE", "regular file"),
        ("from_store('')", "INVALID_BINDING", "no store"),
        ("from_store('v', remote={'kee': 'x'})", "INVALID_BINDING", "did you mean `key`"),
        ("from_store('v', remote={'key': {'path': 'x'}})", "UNKNOWN_FIELD", "`path`"),
        ("from_store('v', creation_policy='Onwer')", "INVALID_VALUE", "`Owner`"),
        ("existing(name='Not_A_Name')", "INVALID_BINDING", "`Not_A_Name`"),
    ],
)
def test_a_backend_that_lacks_something(tmp_path, backend, code, words):
    (found,) = errors(tmp_path, f"pod(env=Jwt(jwt=secrets.{backend}).bind(namespace='shop'))")
    assert found.code == code and words in str(found)
    assert LEAK not in str(found) and "8675309" not in str(found)


@pytest.mark.parametrize("source", [f"{{'key': '{LEAK}'}}", "{'key': spec.name}", "spec.labels"])
def test_a_plain_secret_warns_and_shows_no_value(tmp_path, source):
    body = f"pod(env=Jwt(jwt=secrets.plain(source={source})).bind())"
    (warning,) = rendered(tmp_path, body, spec={"labels": {"key": "v"}}).warnings
    assert warning.code == "PLAIN_SECRET" and LEAK not in str(warning)
    silenced = f"{body}  # krender: ignore[PLAIN_SECRET]"
    made = children(tmp_path, silenced, spec={"labels": {"key": LEAK}, "name": LEAK})
    assert made["envJwt"]["stringData"] == {"key": LEAK}


@pytest.mark.parametrize("name", FILES)
def test_a_committed_file_is_rendered_once_with_its_ciphertext(tmp_path, name):
    files = {"jwt.yaml": FILES[name]}
    kinds = [each["kind"] for each in rendered(tmp_path, bound(name), files=files).objects]
    assert kinds == ["ResourceGraphDefinition", "App"]
    made, original = children(tmp_path, bound(name))["envJwt"], loaded(name)
    assert (made["metadata"]["namespace"], made["metadata"]["name"]) == ("shop", "jwt")
    assert made.get("sops") == original.get("sops")
    for field in ("secretTemplates", "encryptedData"):
        assert made["spec"].get(field) == original["spec"].get(field)


def test_the_file_of_a_backend_that_is_not_chosen_stays_out(tmp_path):
    files = {"jwt.yaml": FILES["sops-suffix"], "other.yaml": FILES["sealed-strict"]}
    objects = rendered(tmp_path, bound("sops"), "OTHER = secrets.sealed('other.yaml')", files=files)
    assert "SealedSecret" not in dump_all(objects.objects)


def test_a_line_that_starts_inside_a_value_is_not_shown(tmp_path):
    jwt = f"secrets.plain({{'key': '''a\n{LEAK}'''}})"
    (found,) = errors(tmp_path, f"Api(auth=Jwt(jwt={jwt}), db=Db(login=secrets.plain())).bind()")
    assert LEAK in found.location.text() and LEAK not in str(found)


def test_a_file_that_is_passed_through_must_have_the_keys_too(tmp_path):
    body = "pod(namespace='shop', env=Jwt(jwt=secrets.existing()).bind(namespace='shop'))"
    assert children(tmp_path, body, files={"jwt.yaml": FILES["sealed-strict"]})
    files = {"jwt.yaml": FILES["sealed-strict"].replace(" key:", " other:")}
    assert [each.code for each in errors(tmp_path, body, files=files)] == ["MISSING_KEY"]


def test_a_file_outside_the_project_is_not_read(tmp_path):
    write(tmp_path, {"jwt.yaml": FILES["sealed-strict"]})
    (found,) = errors(tmp_path / "project", bound("sealed").replace("jwt.yaml", "../jwt.yaml"))
    assert found.code == "OUTSIDE_ROOT"


def test_the_path_starts_at_the_file_that_names_it(tmp_path):
    files = {
        "lib/jwt.yaml": FILES["sealed-strict"],
        "lib/backends.py": "from krender import secrets\nJWT = secrets.sealed('jwt.yaml')",
    }
    body = "Jwt(jwt=JWT).bind(namespace='shop')"
    assert "envJwt" in children(tmp_path, body, "from lib.backends import JWT", files=files)


def test_dollar_braces_in_a_file_stay_text(tmp_path):
    text = FILES["sealed-strict"].replace("  template:\n", "  template:\n    data: {url: '${x}'}\n")
    classes = "class Jwt(env.Contract):\n    jwt: Any = env.secret('jwt', keys={'url': 'URL'})"
    made = children(tmp_path, bound("sealed"), classes, files={"jwt.yaml": text})
    assert made["envJwt"]["spec"]["template"]["data"] == {"url": "${x}"}


@pytest.mark.parametrize(
    ("name", "any_name", "any_namespace"),
    [
        ("sealed-strict", False, False),
        ("sealed-namespace-wide", True, False),
        ("sealed-cluster-wide", True, True),
        ("sops-suffix", False, False),
        ("sops-regex", False, False),
        ("sops-movable", True, True),
    ],
)
def test_a_file_is_rewritten_only_where_its_encryption_allows(
    tmp_path, name, any_name, any_namespace
):
    write(tmp_path, {"jwt.yaml": FILES[name]})
    for allowed, body, identity in [
        (any_name, bound(name, more=", name='token'"), "shop/token"),
        (any_namespace, bound(name, "'other'"), "other/jwt"),
        (any_namespace, bound(name, "spec.name"), "app/jwt"),
        (any_namespace, bound(name, "None"), "home/jwt"),
    ]:
        if allowed:
            made = children(tmp_path, body)["envJwt"]
            assert "{namespace}/{name}".format(**made["metadata"]) == identity
        else:
            (found,) = errors(tmp_path, body)
            assert found.code == "SECRET_IDENTITY" and identity in found.message
            assert "shop/jwt" in found.message or "names are encrypted" in found.message


def test_each_instance_is_held_to_a_files_namespace(tmp_path):
    files, body = {"jwt.yaml": FILES["sealed-strict"]}, bound("sealed", "spec.name")
    made = children(tmp_path, body, files=files, spec={"name": "shop"})["envJwt"]
    assert made["metadata"]["annotations"] == {keys.ENCRYPTED_FOR: "shop"}
    after = "\n".join(f"instance(app, {x!r}, spec={{'name': {x!r}}})" for x in ("shop", "other"))
    (found,) = errors(tmp_path, body, after=after)
    assert "'other'" in found.location.text()
    assert rendered(tmp_path, bound("sealed", "None"), after="instance(app, 'a', spec={})")


def test_a_file_with_no_namespace_goes_where_it_is_bound(tmp_path):
    files = {"jwt.yaml": FILES["sops-regex"].replace("    namespace: shop\n", "")}
    made = children(tmp_path, bound("sops", "spec.name"), files=files)["envJwt"]
    assert made["metadata"] == {"name": "jwt", "namespace": "app"}


def test_one_sops_file_serves_two_members(tmp_path):
    second = "        - {name: db, stringData: {user: '', password: ''}}\nsops:"
    files = {"jwt.yaml": FILES["sops-regex"].replace("sops:", second)}
    file = "secrets.sops('jwt.yaml')"
    body = f"Api(db=Db(login={file}), auth=Jwt(jwt={file})).bind(namespace='shop')"
    assert list(children(tmp_path, body, files=files)) == ["envDbLogin"]


@pytest.mark.parametrize("name", ["sops-suffix", "sops-regex", "sealed-strict"])
def test_a_file_must_have_the_keys_that_are_read(tmp_path, name):
    files = {"jwt.yaml": FILES[name].replace(" key:", " other:")}
    (found,) = errors(tmp_path, bound(name), files=files)
    assert found.code == "MISSING_KEY" and re.search("lacks `key` .* has .*`other`", found.message)
    optional = CONTRACTS.replace('"JWT_KEY"}', '"JWT_KEY"}, optional=True')
    assert "envJwt" in children(tmp_path, bound(name), optional)


SECRET = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: jwt}}\nstringData:\n  key: {LEAK}\n"
ENCRYPTED = re.search(r"ENC\[.*", FILES["sops-regex"])[0]
PLAINTEXT = {
    "sops-value": with_key("sops-suffix", LEAK),
    "sops-number": with_key("sops-regex", "8675309"),
    "sops-disguised": with_key("sops-regex", f"ENC[{LEAK}]"),
    "sops-no-block": with_key("sops-regex", LEAK).partition("sops:")[0],
    "sealed-value": with_key("sealed-strict", LEAK),
    "sealed-base64": with_key("sealed-strict", base64.b64encode(LEAK.encode() * 9000).decode()),
    "sealed-cut": with_key(
        "sealed-strict", loaded("sealed-strict")["spec"]["encryptedData"]["key"][:80]
    ),
}
WAYS = {
    "backend": lambda name: bound(name),
    "passed through": lambda name: "config('a')",
    "included": lambda name: "yaml_file('jwt.yaml')",
}


def in_each_way():
    """Each fault in one way, unless the run is exhaustive."""
    for n, name in enumerate(PLAINTEXT):
        for m, way in enumerate(WAYS):
            yield pytest.param(name, way, marks=[pytest.mark.exhaustive] * (n % 3 != m))


@pytest.mark.parametrize(("name", "way"), list(in_each_way()))
def test_plaintext_is_refused_however_the_file_is_used(tmp_path, name, way):
    with pytest.raises(RenderError) as caught:
        rendered(tmp_path, WAYS[way](name), files={"jwt.yaml": PLAINTEXT[name]})
    assert LEAK not in str(caught.value) and "8675309" not in str(caught.value)
    (found,) = (each for each in caught.value.diagnostics if each.severity == "error")
    assert found.location.file.endswith("jwt.yaml")
    if (name, way) != ("sops-number", "included"):  # which is no text to begin with
        assert found.code == "SECRET_NOT_ENCRYPTED"
        assert name == "sops-no-block" or " key: " in found.location.text()


@pytest.mark.parametrize("way", ["passed through", "included"])
@pytest.mark.parametrize("name", ["sops-suffix", "sealed-strict"])
def test_real_ciphertext_passes_with_no_backend(tmp_path, name, way):
    result = rendered(tmp_path, WAYS[way](name), files={"jwt.yaml": FILES[name]}, strict=True)
    assert loaded(name)["kind"] in dump_all(result.objects)


@pytest.mark.parametrize(
    ("file", "text", "refused"),
    [
        ("jwt.yaml", SECRET, False),
        ("jwt.enc.yaml", SECRET, True),
        ("jwt.sops.yml", SECRET, True),
        ("jwt.yaml", SECRET + "sops: {mac: x}\n", True),
        ("jwt.enc.yaml", SECRET.replace(LEAK, ENCRYPTED) + "sops: {mac: x}\n", False),
    ],
)
def test_a_secret_claims_encryption_by_its_block_or_its_files_name(tmp_path, file, text, refused):
    if refused:
        (found,) = errors(tmp_path, "config('a')", files={file: text})
        assert found.code == "SECRET_NOT_ENCRYPTED" and LEAK not in str(found)
    else:
        assert rendered(tmp_path, "config('a')", files={file: text})


def test_ciphertext_from_the_spec_is_checked_in_each_instance(tmp_path):
    body = """
    resource("sealed", {"apiVersion": "bitnami.com/v1alpha1", "kind": "SealedSecret",
                        "metadata": {"name": "a"}, "spec": {"encryptedData": {"key": spec.name}}})
    """
    assert children(
        tmp_path, body, spec={"name": loaded("sealed-strict")["spec"]["encryptedData"]["key"]}
    )
    (found,) = errors(tmp_path, body, spec={"name": LEAK})
    assert found.code == "SECRET_NOT_ENCRYPTED" and LEAK not in str(found)


def test_plaintext_in_a_hand_written_rgd(tmp_path):
    text = f"""
    apiVersion: kro.run/v1alpha1
    kind: ResourceGraphDefinition
    metadata: {{name: a}}
    spec:
      schema: {{apiVersion: v1, kind: A, spec: {{text: string | required=true}}}}
      resources:
        - id: sealed
          template:
            apiVersion: bitnami.com/v1alpha1
            kind: SealedSecret
            metadata: {{name: a}}
            spec:
              encryptedData:
                given: ${{schema.spec.text}}
                key: {LEAK}
    """
    with pytest.raises(RenderError) as caught:
        render_folder(write(tmp_path, {"rgd.yaml": text}))
    (found,) = caught.value.diagnostics
    assert LEAK in found.location.text() and LEAK not in str(found)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SECRET, "holds no SopsSecret but a Secret"),
        (FILES["sealed-strict"], "but a SealedSecret"),
        ("", "holds 0 objects"),
        (f"{FILES['sops-regex']}---\n{SECRET}", "holds 2 objects"),
        (FILES["sops-regex"].replace("SopsSecret", ENCRYPTED), "even the kind"),
        (FILES["sops-regex"].replace("secretTemplates", "templates"), "no list of Secrets"),
        (FILES["sops-regex"].replace("type:str]", "type:int]", 1), "decrypts to a number"),
        (FILES["sops-regex"].replace("- name", f"- {ENCRYPTED}\n        - name"), "a comment"),
        (FILES["sops-regex"].replace("encrypted_regex", "unencrypted_regex"), "unencrypted_regex"),
        (f"key: {LEAK}\n", "no `apiVersion`"),
        (f"key: [{LEAK}\nother: }}", "YAML_SYNTAX"),
    ],
)
def test_a_file_that_the_operator_cannot_use(tmp_path, text, words):
    (found,) = errors(tmp_path, bound("sops"), files={"jwt.yaml": text})
    assert words in str(found) and LEAK not in str(found)
