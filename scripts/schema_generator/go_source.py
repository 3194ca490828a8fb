"""What OpenAPI does not say, read from Kubernetes' Go types."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

# Its kinds may be served by a newer cluster, so they are not taken for mistakes.
LATER_RELEASE = "v0.36.3"

_STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_OMITTED = re.compile(r'^\t\w+ +[\w.]+ +`json:"(\w+),omitempty"', re.MULTILINE)
_LIFECYCLE = re.compile(r"\*(\w+)\) APILifecycle(Introduced|Removed)\(.*\n\treturn 1, (\d+)")


def _module(name: str, release: str) -> Path:
    command = ["go", "mod", "download", "-json", f"k8s.io/{name}@{release}"]
    return Path(json.loads(subprocess.check_output(command))["Dir"])


def omitted_when_zero(release: str) -> dict[str, set[str]]:
    """By OpenAPI definition, its fields that are `omitempty` and no pointer, list or map."""
    packages = {
        f"io.k8s.api.{folder.parent.name}.{folder.name}": folder
        for folder in _module("api", release).glob("*/v*")
    }
    meta = _module("apimachinery", release) / "pkg/apis/meta/v1"
    packages["io.k8s.apimachinery.pkg.apis.meta.v1"] = meta
    return {
        f"{package}.{struct}": set(_OMITTED.findall(body))
        for package, folder in packages.items()
        for file in folder.glob("types*.go")
        for struct, body in _STRUCT.findall(file.read_text())
    }


def kinds_in_use(release: str, minor: int) -> set[str]:
    """Each `apiVersion Kind` that is prerelease at this minor version, or arrives after it."""
    return {
        name
        for each in (release, LATER_RELEASE)
        for name, introduced, removed in _lifecycles(_module("api", each))
        if max(introduced, removed) > minor and not name.endswith("List")
    }


def _lifecycles(module: Path) -> Iterator[tuple[str, int, int]]:
    for file in module.glob("*/v*/zz_generated.prerelease-lifecycle.go"):
        group = re.findall(r'GroupName = "(.*)"', (file.parent / "register.go").read_text())[0]
        api_version = f"{group}/{file.parent.name}".lstrip("/")
        found = {(kind, event): int(at) for kind, event, at in _LIFECYCLE.findall(file.read_text())}
        for kind, event in found:
            if event == "Introduced":
                yield f"{api_version} {kind}", found[kind, event], found.get((kind, "Removed"), 0)
