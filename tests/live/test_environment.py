"""The real kro makes every backend's object, and the operators' CRDs take them whole."""

import pytest

from tests.cluster import unique
from tests.cluster.tools import secret_crds
from tests.environment.support import FILES, source
from tests.live.kro_support import assert_kro_agrees
from tests.support import render_text, write

pytestmark = pytest.mark.live
CLASSES = """
class Everything(env.Contract):
    db: Db
    sops: Jwt
    sealed: secrets.Backend = env.secret("sealed", keys={"url": "URL"})
    plain: secrets.Backend = env.secret("plain", keys={"pin": "PIN"}, optional=True)
    count: int = env.literal("COUNT")
    host: str | None = env.literal("HOST")
    memory: str = env.downward("MEMORY", "limits.memory", divisor="1Mi")
"""
BODY = """
home = simple.Namespace(id="ns", name=spec.name).metadata.name
store = secrets.from_store("vault", key=f"{spec.name}/db", cluster=spec.on)
given = Everything(
    db=Db(login=store if spec.count > 1 else secrets.existing()),
    sops=Jwt(jwt=secrets.sops("sops.yaml")),
    sealed=secrets.sealed("sealed.yaml"),
    plain=secrets.plain(source={"pin": spec.size}),
    count=spec.count,
    host=spec.host,
).bind(namespace=home)
pod(namespace=home, env=given)
"""


def test_every_backend(kro_default, tmp_path):
    name = unique("env")
    sealed = FILES["sealed-cluster-wide"].replace("template:", "template:\n    data: {url: '${x}'}")
    write(
        tmp_path, {"sops.yaml": FILES["sops-suffix"].replace("shop", name), "sealed.yaml": sealed}
    )
    text = source(BODY, CLASSES, spec={"name": name}, options=f'name="{name}"')
    text = text.replace("example.com", f"{name}.example.com").replace('"home"', '"default"')
    objects = render_text(tmp_path, text)
    (expansion,) = assert_kro_agrees(kro_default, objects, crds=secret_crds())
    kinds = {each.object["kind"] for each in expansion.children}
    assert kinds == {"ExternalSecret", "SopsSecret", "SealedSecret", "Secret", "Deployment"}
