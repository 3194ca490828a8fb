"""The objects that a path names: a file, a glob, a folder or a kustomization."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from krender.core.diagnostics import (
    Diagnostic,
    Location,
    Problems,
    RenderError,
    did_you_mean,
    refuse,
)
from krender.core.objects import dig, group_kind
from krender.core.text import check_inside, empty_file, is_blank, read_bytes
from krender.core.yamlio import load_objects
from krender.load.globs import listing, matching
from krender.load.imports import KUSTOMIZATIONS, MANIFEST_SUFFIXES
from krender.load.kustomization import Document, Kustomization, is_remote, kustomization_in


class Manifests(NamedTuple):
    documents: list[Document]
    passed_over: list[Path]  # look like manifests, and the path may have been meant to take them
    warnings: list[Diagnostic]


def read_manifests(path: str, base: Path, root: Path, read: set[Path]) -> Manifests:
    """Each file that is used goes into `read`, even if it is refused."""
    matches = _matches(path, base, root)
    files = list({os.path.realpath(x): x for each in matches for x in _files(each)}.values())
    problems, builds = Problems(), {}
    for file in (each for each in files if each.name in KUSTOMIZATIONS):
        with problems.collecting():
            builds[file] = Kustomization(file, root)
    problems.raise_errors()
    # A glob may match a kustomization's bases and patches too.
    used = {x for file, each in builds.items() for x in each.read - {file.resolve()}}
    read |= used | {file.resolve() for file in files}
    documents: list[Document] = []
    for file in (each for each in files if each.resolve() not in used):
        with problems.collecting():
            documents += builds[file].build() if file in builds else _documents(file, root)
    problems.raise_errors()
    if not documents:
        fix = "check the path; a folder gives its `.yaml`, `.yml` and `.json` files"
        fix = fix if matches else _nearest(path, base)
        why = "holds no Kubernetes object" if matches else "matches no file"
        raise refuse("YAML_NOT_FOUND", f"`{path}` {why}", fix=fix)
    holding = {each.location.file for each in documents}
    hollow = [each for each in files if str(each) not in holding and each not in builds]
    empty = [empty_file(each) for each in hollow if is_blank(read_bytes(each, root))]
    return Manifests(documents, list(_passed_over(path, base, root, matches)), empty)


def left_out(passed_over: Mapping[Path, Location | None], root: Path) -> Iterator[Diagnostic]:
    """A warning at each call, for the manifests that it passed over and that nothing else took."""
    by_call: dict[Location | None, list[str]] = {}
    for file, call in passed_over.items():
        with suppress(RenderError):
            if _names_a_kind(file, root):
                folder = os.path.dirname(os.path.realpath(call.file)) if call else root
                by_call.setdefault(call, []).append(os.path.relpath(file, folder))
    for call, names in by_call.items():
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        message = f"this does not take {', '.join(names[:5])}{more}, and nothing else renders them"
        fix = "match them too: `**/*.y*ml` takes subfolders and `.yml`; a suffix is in lower case"
        yield Diagnostic("YAML_LEFT_OUT", message, fix, call, severity="warning")


def _matches(path: str, base: Path, root: Path) -> list[Path]:
    if path and os.path.lexists(base / path):
        check_inside(base / path, root)
        return [_tidy(base / path)]
    if is_remote(path) or path.startswith("git:"):
        message = "`yaml_file` takes no URL: a render has no network, and its content can change"
        fix = "download the file, commit it, and name it by its path from this file"
        raise RenderError(Diagnostic("YAML_IS_REMOTE", message, fix, sensitive="@" in path))
    found = matching(path, base, root) if path and "\0" not in path else []
    for each in found:
        check_inside(each, root, Location(str(each)))
    return [_tidy(each) for each in found if not _is_bystander(each, root)]


def _is_bystander(match: Path, root: Path) -> bool:
    """A file that `*` matches beside the manifests, such as a README or a script."""
    if match.is_dir() or match.suffix in MANIFEST_SUFFIXES or match.name in KUSTOMIZATIONS:
        return False
    return match.suffix in (".md", ".py") or not _names_a_kind(match, root)


def _names_a_kind(file: Path, root: Path) -> bool:
    return b"apiVersion" in read_bytes(file, root).replace(b"\0", b"")


def _tidy(path: Path) -> Path:
    """Without `..`, unless that steps back over a symbolic link."""
    short = os.path.normpath(path)
    return Path(short) if os.path.realpath(short) == os.path.realpath(path) else path


def _files(match: Path) -> list[Path]:
    if not match.is_dir():
        return [match]
    if file := kustomization_in(match):
        return [file]
    return [
        each for each in listing(match) if each.suffix in MANIFEST_SUFFIXES and not each.is_dir()
    ]


def _documents(file: Path, root: Path) -> Iterator[Document]:
    for obj, where in load_objects(read_bytes(file, root), str(file)):
        if group_kind(obj)[0] == "kustomize.config.k8s.io":
            message = "this is a kustomization, in a file that kustomize would not take for one"
            fix = "put it in a kustomization.yaml of its own, and name its folder"
            raise RenderError(Diagnostic("YAML_IS_KUSTOMIZATION", message, fix, where))
        yield Document(obj, where, str(dig(obj, "metadata", "name") or ""))


def _nearest(path: str, base: Path) -> str:
    if "\\" in path:
        return "separate folders with `/`"
    if "{" in path:
        return "a glob has no braces: `*.y*ml` takes both suffixes, and a second call a second path"
    folder, name = os.path.split(path.rstrip("/"))
    try:
        near = did_you_mean(name, os.listdir(base / folder))
    except (OSError, ValueError):
        near = None
    return near or "write the path from the folder of this file"


def _passed_over(path: str, base: Path, root: Path, matches: list[Path]) -> Iterator[Path]:
    stem, suffix = os.path.splitext(path)
    if suffix in MANIFEST_SUFFIXES[:2] and stem.endswith("*"):
        yield from (x for x in matching(f"{stem}.*", base, root) if _looks_like_yaml(x.name))
    for folder in (each for each in matches if each.is_dir() and not kustomization_in(each)):
        for at, below, names in os.walk(folder):
            below[:] = sorted(each for each in below if not each.startswith("."))
            yield from (Path(at, each) for each in sorted(names) if _looks_like_yaml(each))


def _looks_like_yaml(name: str) -> bool:
    return name.lower().endswith(MANIFEST_SUFFIXES)
