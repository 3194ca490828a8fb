"""Broken on purpose: the nested member `database.login` has no backend."""

from krender import Model, composition, env, secrets, simple


class DatabaseEnv(env.Contract):
    host: str = env.literal("DB_HOST", default="db")
    login: secrets.Backend = env.secret("db-creds", keys={"password": "DB_PASSWORD"})


class ApiEnv(env.Contract):
    database: DatabaseEnv
    jwt: secrets.Backend = env.secret("jwt", keys={"key": "JWT_KEY"})


class ApiSpec(Model):
    image: str


@composition(api_version="example.com/v1alpha1", kind="Api")
def api(spec: ApiSpec) -> None:
    variables = ApiEnv(
        database=DatabaseEnv(host="postgres"),
        jwt=secrets.existing(),
    ).bind(id="env")
    simple.Deployment(id="api", name="api", image=spec.image, env=variables)
