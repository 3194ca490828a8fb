"""krender, built and installed as users do it. This needs a package index."""

import os
import shutil
import subprocess
import sys

from tests.cluster.repository import Repository
from tests.cluster.tools import ROOT

PIP = ("-m", "pip", "--disable-pip-version-check", "--quiet")


def call(*command, cwd):
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def clone_into(folder):
    """What a clone would hold, were the work tree committed as it is."""
    draft = Repository(folder / "draft")
    for name in (".gitignore", "pyproject.toml", "constraints.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, draft.path)
    for name in ("renderer", "scripts", "compositions"):
        shutil.copytree(ROOT / name, draft.path / name)
    draft.commit()
    call("git", "clone", draft.url, "clone", cwd=folder)
    return folder / "clone"


def install(requirement, folder):
    """Gives the new virtual environment."""
    call(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    programs = folder / "venv" / "bin"
    pins = ("--no-compile", "--constraint", ROOT / "constraints.txt")
    into = ("--python", programs / "python")
    call(sys.executable, *PIP, *into, "install", *pins, requirement, cwd=folder)
    return folder / "venv"


def install_wheel(clone, folder):
    call(sys.executable, *PIP, "wheel", "--no-deps", clone, cwd=folder)
    (wheel,) = folder.glob("krender-*-py3-none-any.whl")
    return install(wheel, folder)
