"""Options, the order of the tests, and the fixtures that they share."""

import contextlib
import gc
import os
import shutil

import pytest

from tests.cluster.network import leave_the_network, only_loopback
from tests.cluster.tools import KRO_VERSIONS, ROOT, UNAVAILABLE, system_tool, tool, unavailable


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also make the long runs")
    parser.addoption(
        "--require-tools",
        action="store_true",
        help="fail a live test that lacks a program, instead of skipping it",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Each worker would start its own cluster, so only the offline tests are spread."""
    offline = config.option.markexpr.startswith("not live") and " or " not in config.option.markexpr
    return min(os.cpu_count() or 1, 4) if offline and config.option.capture != "no" else 0


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.live)
        if _is_on_a_later_kro(item) and not item.get_closest_marker("every_kro"):
            item.add_marker(pytest.mark.exhaustive)
    result = yield
    long_runs = [item for item in items if item.get_closest_marker("exhaustive")]
    if long_runs and not config.getoption("--exhaustive"):
        config.hook.pytest_deselected(items=long_runs)
        items[:] = [item for item in items if item not in long_runs]
    items.sort(key=_stage)
    return result


def pytest_collection_finish():
    """Or each full collection walks every module and test, which is a fifth of a run."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


def _stage(item):
    """Tests that need the network come before any cluster, and each kro is started once."""
    needs = item.fixturenames
    return ("cluster" in needs, _is_on_a_later_kro(item), "argocd" in needs, "_kro" in needs)


def _is_on_a_later_kro(item):
    return hasattr(item, "callspec") and item.callspec.params.get("kro") in KRO_VERSIONS[1:]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--require-tools"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        if UNAVAILABLE in reason:
            report.outcome, report.longrepr = "failed", reason.removeprefix("Skipped: ")
    return report


@pytest.fixture(scope="session")
def shared_data():
    """Real files that are kept beside the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    from tests.installing import clone_into

    return clone_into(tmp_path_factory.mktemp("packaging"))


@pytest.fixture(scope="session")
def installed_wheel(clone, tmp_path_factory):
    """A virtual environment with only krender's wheel and what that requires."""
    from tests.installing import install_wheel

    return install_wheel(clone, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def cluster(request, tmp_path_factory):
    """A control plane with kro's CRDs. Its tests run before kro is started."""
    from tests.cluster.control_plane import control_plane
    from tests.cluster.kro import install_kro_crds

    tool("etcd")
    if any("installed_wheel" in item.fixturenames for item in request.session.items):
        with contextlib.suppress(AssertionError):  # the tests that need it then fail with this
            request.getfixturevalue("installed_wheel")  # while there is still a network
    if any("argocd" in item.fixturenames for item in request.session.items):
        with contextlib.suppress(OSError):  # the Argo CD tests then say why they cannot run
            leave_the_network()
    folder = tmp_path_factory.mktemp("cluster")
    with control_plane(folder) as running:
        install_kro_crds(running, KRO_VERSIONS[0])
        yield running
    shutil.rmtree(folder / "etcd")


@pytest.fixture(scope="session")
def _kro(cluster):
    from tests.cluster.kro import Kro

    controller = Kro(cluster)
    yield controller
    controller.stop()
    controller.http.close()


@pytest.fixture(scope="session", params=KRO_VERSIONS)
def kro(request, _kro):
    """The cluster with kro running, once for each supported version."""
    return _kro.use(request.param)


@pytest.fixture(scope="session")
def kro_default(_kro):
    """The cluster with the default version of kro running."""
    return _kro.use(KRO_VERSIONS[0])


@pytest.fixture(scope="module")
def _no_leftover_crds(cluster):
    from tests.cluster.kro import remove_unused_crds

    yield
    remove_unused_crds(cluster)


@pytest.fixture(autouse=True)
def _restore_kro(request):
    """Undo a test's `kro.stop()` or `kro.start(flags)`, and clear up after its file."""
    if "_kro" in request.fixturenames:
        request.getfixturevalue("_no_leftover_crds")
    controller = request.getfixturevalue("_kro") if "_kro" in request.fixturenames else None
    flags = controller and controller.flags
    yield
    if flags is not None and controller.flags != flags:
        controller.start(flags)


@pytest.fixture(scope="session")
def _argocd(_kro):
    from tests.cluster.argocd import ArgoCD

    system_tool("git")
    if not only_loopback():
        unavailable("Argo CD needs a network namespace, which this user may not create")
    servers = ArgoCD(_kro.use(_kro.version or KRO_VERSIONS[0]))
    yield servers
    servers.stop()


@pytest.fixture
def argocd(request, _argocd):
    """Argo CD with the shipped plugin and health checks, and kro: `argocd.cluster`."""
    _argocd.start()
    yield _argocd
    _argocd.discard_applications()
    items = request.session.items
    if not any("argocd" in item.fixturenames for item in items[items.index(request.node) + 1 :]):
        _argocd.stop()  # it watches every kind, which would slow the remaining tests
