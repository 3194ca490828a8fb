"""The commands that put a render on a cluster, or check that it can go there."""

from pathlib import Path

import click

from krender.core.diagnostics import RenderError
from krender.core.objects import Object
from krender.core.simpleschema import spec_schema
from krender.live.adopt import adopt_namespaces
from krender.live.backup import BACKUP_NAMESPACE, BackupStore, FolderStore, SecretStore
from krender.live.bundle import Bundle, read_bundle
from krender.live.claim import claim_namespace
from krender.live.deploy import Deployment, print_plan
from krender.live.errors import failure
from krender.live.guard import guard_problems
from krender.live.job import Job
from krender.live.options import job_command
from krender.live.preflight import preflight
from krender.live.rgd_plan import has_bindings_map, read_crd
from krender.live.verify import annotations_left_behind, report_state

_backup_dir = click.option(
    "--backup-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"For the backup of a v0.32 migration. Default: a Secret in {BACKUP_NAMESPACE}.",
)


@job_command(file=True)
@click.option("--no-wait", is_flag=True, help="Do not wait for the last wave to be ready.")
@_backup_dir
def deploy(job: Job, objects: list[Object], no_wait: bool, backup_dir: Path | None) -> None:
    """Check a render, apply it wave by wave, and wait until it is ready."""
    checked = preflight(job, _without_hooks(job, objects))
    if job.dry_run:
        print_plan(job, checked)
    else:
        Deployment(job, checked, _backups(job, backup_dir)).run(wait=not no_wait)


@job_command(file=True, writes=False)
def verify(job: Job, objects: list[Object]) -> None:
    """Make deploy's checks, and say how the cluster differs. Writes nothing."""
    bundle = read_bundle(objects)
    job.report.problems(*annotations_left_behind(job.client, bundle))
    report_state(job, preflight(job, bundle))


@job_command(file=True)
def claim(job: Job, objects: list[Object]) -> None:
    """Guard, then create each hoisted Namespace that is missing, stamped as its RGD's."""
    bundle = read_bundle(objects)
    _guard(job, bundle)
    for name, rgd in bundle.claimants.items():
        claim_namespace(job, bundle.namespaces[name], rgd)


@job_command(file=True, writes=False)
def guard(job: Job, objects: list[Object]) -> None:
    """Fail if applying a render would make kro delete a Namespace."""
    _guard(job, read_bundle(objects))
    job.report.note("kro holds no Namespace that this file would make it delete")


@job_command(file=True)
@_backup_dir
def adopt(job: Job, objects: list[Object], backup_dir: Path | None) -> None:
    """Apply RGDs that no longer hold their Namespaces, and keep those with all in them."""
    adopt_namespaces(job, read_bundle(objects), _backups(job, backup_dir))


@job_command(file=True)
@_backup_dir
def migrate(job: Job, objects: list[Object], backup_dir: Path | None) -> None:
    """Turn TypeKro 0.32's artifact bindings into the map, and allow no other breaking change."""
    bundle = _without_hooks(job, objects)
    _require_artifacts(job, bundle)
    checked = preflight(job, bundle, may_break=False)
    if job.dry_run:
        print_plan(job, checked)
    else:
        Deployment(job, checked, _backups(job, backup_dir), as_before=True).run()


def _guard(job: Job, bundle: Bundle) -> None:
    if problems := guard_problems(job.client, bundle):
        raise RenderError(*problems)


def _without_hooks(job: Job, objects: list[Object]) -> Bundle:
    bundle = read_bundle(objects)
    for hook in bundle.hooks:
        name = hook["metadata"].get("name") or hook["metadata"].get("generateName")
        job.report.note(f"skipped {hook['kind']} {name}: it is a hook of Argo CD's")
    return bundle


def _backups(job: Job, folder: Path | None) -> BackupStore:
    return FolderStore(folder) if folder else SecretStore(job)


def _require_artifacts(job: Job, bundle: Bundle) -> None:
    """Otherwise a wrong file or a wrong context would turn `migrate` into a deploy."""
    backed = [rgd for rgd in bundle.rgds if has_bindings_map(spec_schema(rgd))]
    if not backed:
        fix = "pass a render of the composition that uses `artifact(...)`"
        raise failure("NOTHING_TO_MIGRATE", "no RGD in the file has artifact bindings", fix=fix)
    if not any(read_crd(job.client, rgd) for rgd in backed):
        message = "no RGD in the file that has artifact bindings was ever on this cluster"
        raise failure("NOTHING_TO_MIGRATE", message, fix="check --context, or use `deploy`")
