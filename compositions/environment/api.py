"""A contract says which variables the program reads. The binding says where each comes from."""

from krender import Model, composition, env, instance, secrets, simple


class ApiEnv(env.Contract):
    db: secrets.Backend = env.secret("db-creds", keys={"url": "DATABASE_URL"})
    jwt: secrets.Backend = env.secret("jwt", keys={"key": "JWT_KEY"})
    log: str = env.literal("LOG_LEVEL", default="info")
    pod: str = env.downward("POD_NAME", "metadata.name")


class ApiSpec(Model):
    namespace: str
    image: str
    log_level: str = "info"


@composition(api_version="example.com/v1alpha1", kind="BillingApi")
def api(spec: ApiSpec) -> None:
    ns = simple.Namespace(id="ns", name=spec.namespace)
    variables = ApiEnv(
        db=secrets.from_store("vault", key="prod/db", cluster=True),
        jwt=secrets.sops("jwt.enc.yaml"),
        log=spec.log_level,
    ).bind(id="env", namespace=ns.metadata.name)
    simple.Deployment(
        id="api", name="api", namespace=ns.metadata.name, image=spec.image, env=variables
    )


instance(api, "billing", namespace="default", spec=ApiSpec(namespace="billing", image="nginx:1.27"))
