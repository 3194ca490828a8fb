"""Both type checkers must report each line that ends in `# wrong`, and no other."""

from krender import Model, composition, env, k8s, resource, secrets, simple


class DbEnv(env.Contract):
    host: str | None = env.literal("DB_HOST", default=None)
    port: int = env.literal("DB_PORT")
    login: secrets.Backend = env.secret("db", keys={"password": "DB_PASSWORD"})


class ApiEnv(env.Contract):
    db: DbEnv
    jwt: secrets.Backend = env.secret("jwt", keys={"key": ["JWT_KEY", "OLD_JWT_KEY"]})
    log: str = env.literal("LOG_LEVEL", default="info")
    pod: str = env.downward("POD_NAME", "metadata.name")


class LogEnv(env.Contract):
    level: str = env.literal("LOG_LEVEL", default="info")


class Spec(Model):
    level: str


@composition(api_version="example.com/v1", kind="Api")
def api(spec: Spec) -> None:
    db = DbEnv(port=5432, login=secrets.from_store("vault", key="prod/db", cluster=True))
    given = ApiEnv(db=db, jwt=secrets.sops("jwt.enc.yaml"), log=spec.level).bind(id="env")
    simple.Deployment(id="a", name="a", image="i", env=given)
    simple.Job(id="b", name="b", image="i", env=[*given, *LogEnv().bind()])
    k8s.Pod(id="c", metadata={"name": "c"}, spec={"containers": [{"name": "c", "env": given}]})
    resource("d", {"kind": "Pod", "spec": {"containers": [{"env": given}]}})
    ApiEnv(db=db, jwt=secrets.plain(source={"key": spec.level}))
    ApiEnv(db=db, jwt=secrets.sealed("jwt.yaml"))
    ApiEnv(db=db, jwt=secrets.existing())

    ApiEnv()  # wrong
    ApiEnv(db=db)  # wrong
    ApiEnv(jwt=secrets.existing())  # wrong
    ApiEnv(db=DbEnv(port=1), jwt=secrets.existing())  # wrong
    DbEnv(login=secrets.existing())  # wrong
    DbEnv(port="1", login=secrets.existing())  # wrong
    ApiEnv(db=LogEnv(), jwt=secrets.existing())  # wrong
    ApiEnv(db=db, jwt=None)  # wrong
    ApiEnv(db=db, jwt="text")  # wrong
    ApiEnv(db=db, jwt=secrets.existing(), pod="mine")  # wrong
    ApiEnv(db=db, jwt=secrets.existing(), lgo="debug")  # wrong
    ApiEnv(db=db, jwt=secrets.plain())  # wrong
    ApiEnv(db=db, jwt=secrets.sops())  # wrong
    ApiEnv(db=db, jwt=secrets.sealed())  # wrong
    secrets.token_hex()  # wrong
