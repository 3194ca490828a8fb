"""A loop over the spec makes a collection; optional fields are left out where they are absent."""

from typing import Literal

from krender import Column, Field, Metadata, Model, composition, instance, simple

SIZES = {
    "small": {"cpu": "100m", "memory": "128Mi"},
    "large": {"cpu": "1", "memory": "1Gi"},
}
START = 'cd "${HOME}" && exec worker --queue "${QUEUE}"'


class Queue(Model):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    replicas: int = Field(default=1, ge=0)
    size: Literal["small", "large"] = "small"
    timeout_seconds: int | None = None
    paused: bool = False


class WorkersSpec(Model):
    image: str
    queues: list[Queue] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cache: bool = False


class WorkersStatus(Model):
    ready: bool
    pods: int
    cache_address: str | None = None


@composition(
    api_version="example.com/v1alpha1",
    kind="Workers",
    printer_columns=[Column("Ready", ".status.ready"), Column("Pods", ".status.pods")],
)
def workers(spec: WorkersSpec, meta: Metadata) -> WorkersStatus:
    cache_address = None
    if spec.cache:
        name = f"{meta.name}-cache"
        simple.Deployment(id="cachePods", name=name, image="valkey/valkey:8", port=6379)
        cache = simple.Service(
            id="cache", name=name, selector={"app": name}, ports=[{"port": 6379}]
        )
        cache_address = f"{cache.spec.clusterIP}:6379"

    running = []
    for queue in spec.queues:
        if queue.paused:
            continue
        env = {**spec.env, "QUEUE": queue.name, "CACHE": cache_address}
        if queue.timeout_seconds is not None:
            env["TIMEOUT"] = f"{queue.timeout_seconds}s"
        worker = simple.Deployment(
            id="worker",
            name=f"{meta.name}-{queue.name}",
            image=spec.image,
            replicas=queue.replicas,
            command=["sh", "-c", START],
            env=env,
            resources={"requests": SIZES[queue.size]},
        )
        running.append(worker)

    return WorkersStatus(
        ready=all(each.status.readyReplicas >= each.spec.replicas for each in running),
        pods=sum(each.status.readyReplicas for each in running),
        cache_address=cache_address,
    )


instance(
    workers,
    "mail",
    namespace="default",
    spec=WorkersSpec(
        image="example/worker:2.1",
        queues=[
            Queue(name="send", replicas=3, size="large", timeout_seconds=30),
            Queue(name="bounce"),
            Queue(name="digest", paused=True),
        ],
        env={"LOG_LEVEL": "info"},
        cache=True,
    ),
)
instance(
    workers,
    "reports",
    namespace="default",
    spec=WorkersSpec(image="example/worker:2.1", queues=[Queue(name="nightly")]),
)
