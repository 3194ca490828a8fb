"""Manifests that a team already has, with a spec in front of them."""

from krender import Model, Override, composition, instance, simple, yaml_file

WEB = "spec.template.spec.containers[web]"


class GuestbookSpec(Model):
    namespace: str
    image: str
    replicas: int = 2


class GuestbookStatus(Model):
    ready: bool
    address: str


@composition(api_version="example.com/v1alpha1", kind="Guestbook")
def guestbook(spec: GuestbookSpec) -> GuestbookStatus:
    ns = simple.Namespace(id="ns", name=spec.namespace)
    objects = yaml_file(
        "manifests",
        namespace=ns.metadata.name,
        overrides={
            "deploymentWeb": Override(
                {"spec.replicas": spec.replicas, f"{WEB}.image": spec.image},
                ready_when=lambda self: self.status.availableReplicas >= self.spec.replicas,
            ),
        },
    )
    return GuestbookStatus(
        ready=objects["deploymentWeb"].status.availableReplicas > 0,
        address=objects["serviceWeb"].spec.clusterIP,
    )


instance(
    guestbook,
    "guestbook",
    namespace="default",
    spec=GuestbookSpec(namespace="guestbook", image="nginx:1.27"),
)
