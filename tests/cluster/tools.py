"""Finds the programs that scripts/install-tools installs."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
KRO_VERSIONS = ("0.9.3", "0.9.4")
UNAVAILABLE = "cannot run live: "  # --require-tools turns a skip for this reason into a failure


def unavailable(reason):
    __tracebackhide__ = True
    pytest.skip(UNAVAILABLE + reason)


def tool(name):
    """The path of a pinned program. Skips the test if it is not installed."""
    __tracebackhide__ = True
    folder = "kubeconform" if name == "kubeconform" else "conda"
    return str(_installed(folder, name) / "bin" / name)


def system_tool(name):
    """The path of a program that the machine must bring, such as git."""
    __tracebackhide__ = True
    return shutil.which(name) or unavailable(f"{name} is not on PATH")


def kro_folder(version):
    """Holds bin/controller and crds/."""
    __tracebackhide__ = True
    return _installed(f"kro-{version}", f"kro {version}")


def flux_crds():
    """Those of Flux's Helm and source controllers, as objects."""
    __tracebackhide__ = True
    files = sorted(_installed("flux", "Flux").glob("*.yaml"))
    return [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]


def secret_crds():
    """ExternalSecret's and SealedSecret's own, and one of SopsSecret's shape, as objects."""
    __tracebackhide__ = True
    folders = [_installed(name, name) for name in ("external-secrets", "sealed-secrets")]
    files = [file for folder in folders for file in folder.glob("*.yaml")]
    files.append(ROOT / "scripts/schema_generator/sopssecret.yaml")
    return [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]


def _installed(folder, name):
    __tracebackhide__ = True
    if not (TOOLS / folder / ".pin").exists():
        unavailable(f"{name} is not installed; run scripts/install-tools")
    return TOOLS / folder


def path_with_krender(*first):
    """A PATH on which `krender` is the one under test."""
    return os.pathsep.join([*map(str, first), sysconfig.get_path("scripts"), os.environ["PATH"]])
