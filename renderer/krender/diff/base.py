"""A project as it was at a git revision, in a folder of its own."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from krender.core.diagnostics import Diagnostic, RenderError

_LINK, _SUBMODULE = "120000", "160000"
# Each of these would write in the repository, or start a program, for an index that is ours alone.
_OWN_INDEX = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}")


@dataclass(frozen=True)
class Export:
    top: Path  # stands for the top of the work tree
    path: Path | None  # None where the revision does not have it


@contextmanager
def exported(revision: str, path: Path) -> Iterator[Export]:
    """The project that holds `path`. The work tree and the index are neither read nor written."""
    path = Path(os.path.abspath(path))  # not resolved: a link may have led elsewhere then
    folder = next(each for each in (path, *path.parents) if each.is_dir())
    fix = "run it inside a git work tree, or give two paths"
    top = Path(_git(folder, "rev-parse", "--show-toplevel", fix=fix).removesuffix("\n")).resolve()
    commit = _commit(top, revision)
    inside = PurePosixPath((path if path.is_relative_to(top) else path.resolve()).relative_to(top))
    with tempfile.TemporaryDirectory(prefix="krender-base-") as scratch:
        copy = Path(scratch).resolve() / "tree"
        _export(top, commit, inside, copy, Path(scratch).resolve() / "index")
        yield Export(copy, copy / inside if os.path.lexists(copy / inside) else None)


def _commit(top: Path, revision: str) -> str:
    fix = "name a branch, tag or commit; in a shallow clone, fetch it first"
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return _git(top, *verify, fix=fix, cause=f"git knows no commit `{revision}`").strip()


def _export(top: Path, commit: str, path: PurePosixPath, copy: Path, index: Path) -> None:
    """Through a private index, since `git archive` obeys export-ignore and export-subst."""
    listing = _git(top, "ls-tree", "-rz", "--full-tree", commit).split("\0")[:-1]
    entries = {name: head.split() for head, _, name in (line.partition("\t") for line in listing)}
    root = _project_root(path, entries)
    wanted = [name for name in entries if not root or f"{name}/".startswith(root)]
    environment = {**os.environ, "GIT_INDEX_FILE": str(index)}
    _git(top, "read-tree", "--no-sparse-checkout", commit, environment=environment)
    checkout = ("checkout-index", "-z", "--stdin", f"--prefix={copy}{os.sep}")
    _git(top, *checkout, environment=environment, stdin="".join(f"{name}\0" for name in wanted))
    (copy / ".git").mkdir(parents=True, exist_ok=True)  # marks where Applications' paths start
    for name in wanted:
        mode, _, pinned = entries[name]
        if mode == _SUBMODULE and (top / name / ".git").exists():
            _export(top / name, _commit(top / name, pinned), PurePosixPath(), copy / name, index)


def _project_root(path: PurePosixPath, entries: Mapping[str, list[str]]) -> str:
    """The prefix of every file that a render of `path` may read."""
    if any(entries.get(str(each), [])[:1] == [_LINK] for each in (path, *path.parents)):
        return ""
    folder = path.parent if str(path) in entries else path
    marked = (each for each in (folder, *folder.parents) if str(each / "krender.toml") in entries)
    root = next(marked, folder)
    return f"{root}/" if root.parts else ""


def _git(
    folder: Path,
    *arguments: str,
    fix: str = "check the repository with `git fsck`",
    cause: str | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str:
    settings = [word for setting in _OWN_INDEX for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env=environment,
            input=os.fsencode(stdin),
            capture_output=True,
        )
    except OSError as error:
        cause, fix = f"git cannot be run: {error.strerror}", "install git, or give two paths"
    else:
        if done.returncode == 0:
            return os.fsdecode(done.stdout)
        cause = cause or done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    raise RenderError(Diagnostic("DIFF_BASE_UNREADABLE", f"--base: {cause}", fix))
