"""How many requests krender-job makes, counted against a real API server and the real kro.

Run from the repository's root: python -m bench.job_requests
It exits 1 if a sweep over 1,000 wanted Namespaces takes 10 requests or more.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from krender.core import keys
from krender.core.record import Record
from tests.cluster import reference
from tests.cluster.control_plane import control_plane
from tests.cluster.kro import Kro, install_kro_crds
from tests.cluster.tools import KRO_VERSIONS
from tests.live.job_support import side_by_side
from tests.live.teardown_support import GROUP, Platform, install_roles, job_as, name_of

NAMESPACES = 1000
APPLICATIONS = 100
REQUEST_BUDGET = 10


def timed_sweep(cluster):
    start = time.perf_counter()
    run = job_as(cluster, "sweep", "sweep")
    assert run.code == 0, run
    return run, time.perf_counter() - start


def measure_gate(shop):
    name = name_of(shop.create_namespace())
    run, _ = timed_sweep(shop.cluster)
    assert f"Namespace/{name}" in run.names("deleted"), run
    before = run.requests[: run.requests.index(run.writes[0])]
    inside = sum(f"/namespaces/{name}/" in request.url.path for request in before)
    discovery = sum(request.url.path in ("/api", "/apis") for request in before)
    print(f"empty gate, one Namespace: {inside} lists in it and {discovery} discovery requests")
    print(f"  the whole sweep up to its delete: {len(before)} requests")


def measure_wanted(cluster, by):
    run, seconds = timed_sweep(cluster)
    assert not run.writes and not run.report["kept"], run
    count = len(run.requests)
    print(f"sweep, {NAMESPACES} Namespaces wanted by {by}: {count} requests, {seconds:.2f} s")
    return count


def record_in_git(shop, names):
    shares = (frozenset(names[n::APPLICATIONS]) for n in range(APPLICATIONS))
    records = (Record(f"app-{n}", share, frozenset([shop.name])) for n, share in enumerate(shares))
    return shop.cluster.apply_all([record.to_config_map() for record in records])


def record_on_instance(shop, name):
    instance = reference(f"{GROUP}/v1", shop.kind, name, "default")
    instance["metadata"]["annotations"] = {keys.HOISTED_NAMESPACES: json.dumps([name])}
    shop.cluster.create(instance | {"spec": {"namespace": name}})


def measure(kro):
    install_roles(kro)
    shop = Platform(kro, lifecycle="managed").publish()
    shop.add()
    measure_gate(shop)
    kro.stop()  # a thousand instances' children would only take time
    made = side_by_side(lambda _: shop.create_namespace(), range(NAMESPACES - 1))
    records = record_in_git(shop, list(map(name_of, [shop.namespaces[0], *made])))
    by_git = measure_wanted(kro, f"the records of {APPLICATIONS} Applications")
    side_by_side(lambda namespace: record_on_instance(shop, name_of(namespace)), made)
    side_by_side(kro.delete, records)
    return max(by_git, measure_wanted(kro, "one instance each"))


def main():
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        install_kro_crds(cluster, KRO_VERSIONS[0])
        kro = Kro(cluster)
        try:
            return int(measure(kro.use(KRO_VERSIONS[0])) >= REQUEST_BUDGET)
        finally:
            kro.stop()


if __name__ == "__main__":
    sys.exit(main())
