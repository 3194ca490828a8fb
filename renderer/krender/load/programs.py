"""kustomize, the one program that a render may start."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from krender.core.diagnostics import RenderError, refuse
from krender.load.imports import project_root

# A contained process can start nothing, so it asks its parent.
ask_parent: Callable[[str], bytes] | None = None


def run_kustomize(folder: Path, root: Path | None = None) -> bytes:
    """The output of `kustomize build`, which has no network, no plugins and only the project.

    `root` is the project's, and is needed only where no krender.toml marks it.
    """
    real = os.path.realpath(folder)
    if ask_parent is not None:
        return ask_parent(real)
    return build(real, str(root or project_root(real)))


def build(folder: str, root: str, seconds: float | None = None, memory: int | None = None) -> bytes:
    """Raises TimeoutError once the seconds are over."""
    import shutil
    import subprocess

    from krender.load.sandbox import kernel

    if not Path(os.path.realpath(folder)).is_relative_to(root):
        message = "this kustomization is outside the project, and a render reads nothing there"
        fix = "copy it here, or put a krender.toml in a folder that holds both"
        raise refuse("OUTSIDE_ROOT", message, fix=fix)
    # A relative entry of PATH would run a file of the project's.
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    if (program := shutil.which("kustomize", path=folders)) is None:
        message = "this is a kustomization, and there is no `kustomize` on PATH"
        fix = "install kustomize 5, or commit the output of `kustomize build` and name that file"
        raise refuse("KUSTOMIZE_NOT_FOUND", message, fix=fix)

    def confine() -> None:
        if memory is not None:
            kernel.limit_memory(memory)
        kernel.confine([root], program=program)

    try:
        done = subprocess.run(
            [program, "build", "--load-restrictor=LoadRestrictionsRootOnly", "."],
            cwd=folder,
            env={"PATH": os.devnull, "HOME": os.devnull},  # no git, no helm and no plugins
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            preexec_fn=confine,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    except OSError as error:
        message = f"{program} cannot be run: {error.strerror}"
        fix = "put the program itself first on PATH: a script or a shim may not start another"
        raise refuse("KUSTOMIZE_NOT_FOUND", message, fix=fix) from None
    if done.returncode:
        raise _failed(done.stderr.decode(errors="replace"), root, done.returncode)
    return done.stdout


def _failed(stderr: str, root: str, status: int) -> RenderError:
    said = [line for line in stderr.splitlines() if line and not line.startswith("# Warning")]
    cause = " ".join(said).removeprefix("Error: ").replace(root + os.sep, "").replace(root, ".")
    message = f"kustomize failed: {cause[:2000] or f'exit code {status}'}"
    fix = "correct the kustomization; it gets no network, no plugins and only the project's files"
    return refuse("KUSTOMIZE_FAILED", message, fix=fix)
