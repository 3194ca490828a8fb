"""An App-of-Apps. What the children need of each other is worked out from their own renders."""

from krender import apps

platform = apps.Application("platform", path="apps/platform", namespace="shop")
build = apps.Application("build", path="apps/build", namespace="shop", provides=[apps.Image("api")])
shops = [
    apps.Application(
        f"shop-{tier}",
        path="apps/shop",
        namespace="shop",
        parameters={"tier": tier},
        needs=[apps.Image("api")],
    )
    for tier in ("staging", "prod")
]

apps.group(
    [platform, build, shops],  # three waves: the shops share the last
    repo_url="https://git.example/infra.git",
    revision="main",
    root="compositions/app-of-apps",  # so that a copy with no .git renders alike
    provides=[apps.Secret("db", namespace="shop", keys=["url"])],
    sync_policy={"automated": {"prune": True, "selfHeal": True}},
)
