"""Sets up a virtual environment for this checkout, with nothing but the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv-{}.{}".format(*sys.version_info)
BIN = VENV / "bin"
OLDEST_PYTHON = (3, 11)


def run(program, *args, extras=()):
    """Become `program` from the environment, after setting that up if need be."""
    set_up(extras)
    os.chdir(ROOT)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.execv(BIN / program, [str(BIN / program), *args])


def set_up(extras):
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("krender needs Python {}.{} or later".format(*OLDEST_PYTHON))
    try:
        _update(extras)
    except subprocess.CalledProcessError as error:
        sys.exit(f"Could not set up {VENV.name}: `{' '.join(map(str, error.cmd))}` failed")


def _update(extras):
    stamp = VENV / "installed"  # the fingerprint, then the extras; written last
    fingerprint = _fingerprint()
    installed = stamp.read_text().split() if stamp.exists() else []
    if installed[:1] != [fingerprint] or not (BIN / "python").exists():
        _create()
        installed = []
    if missing := [name for name in (fingerprint, *extras) if name not in installed]:
        _install(extras)
        stamp.write_text(" ".join(installed + missing))


def _fingerprint():
    inputs = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(b"\0".join([bytes(ROOT), *inputs])).hexdigest()


def _create():
    print(f"Setting up {VENV.name}", file=sys.stderr)
    shutil.rmtree(VENV, ignore_errors=True)
    if uv := shutil.which("uv"):
        _call(uv, "venv", "--quiet", "--seed", "--python", sys.executable, VENV)
    else:
        _call(sys.executable, "-m", "venv", VENV)


def _install(extras):
    project = f".[{','.join(extras)}]" if extras else "."
    wanted = ["--quiet", "--constraint", "constraints.txt", "--editable", project]
    if uv := shutil.which("uv"):
        _call(uv, "pip", "install", "--python", BIN / "python", *wanted)
    else:
        _call(BIN / "python", "-m", "pip", "install", "--disable-pip-version-check", *wanted)


def _call(*command):
    subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)  # stdout is for the YAML
