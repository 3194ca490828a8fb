"""The command lines of `teardown`, `sweep` and `release`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import click

from krender.live.job import Job
from krender.live.options import job_command

if TYPE_CHECKING:
    from krender.live.kinds import Target

_NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"


def _split_target(_context: object, _option: object, value: str) -> tuple[str, str]:
    if not re.fullmatch(rf"[A-Za-z][-A-Za-z0-9.]*/{_NAME}", value):
        raise click.BadParameter("write it like WebApp/shop or webapps.example.com/shop")
    kind, _, name = value.partition("/")
    return kind, name


def _check_namespace(_context: object, _option: object, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(_NAME, value):
        raise click.BadParameter(f"{value!r} is not the name of a Namespace")
    return value


_target = click.argument("target", metavar="KIND/NAME", callback=_split_target)
_namespace = click.option(
    "-n",
    "--namespace",
    callback=_check_namespace,
    help="The instance's own. Required, unless its kind is cluster-scoped.",
)


def _find(job: Job, target: tuple[str, str], namespace: str | None) -> Target:
    from krender.live.kinds import Target, find_kind

    kind = find_kind(job.client, target[0])
    if kind.resource.namespaced and not namespace:
        # Guessing could name another tenant's instance.
        raise click.UsageError(f"{kind.resource.kind} is namespaced, so -n is required")
    return Target(kind, namespace or "" if kind.resource.namespaced else "", target[1])


@job_command()
@_target
@_namespace
@click.option(
    "--keep",
    metavar="ID",
    multiple=True,
    help="Keep the child with this id, or ID/NAME of a collection. May be repeated.",
)
@click.option(
    "--remove-record",
    metavar="APP",
    multiple=True,
    help="Also delete this Application's record, as after `--cascade=false`. May be repeated.",
)
def teardown(
    job: Job,
    target: tuple[str, str],
    namespace: str | None,
    keep: tuple[str, ...],
    remove_record: tuple[str, ...],
) -> None:
    """Delete an instance, then its empty Namespaces, then its unused RGD."""
    from krender.live.teardown import Teardown

    Teardown(job, _find(job, target, namespace)).run(keep, remove_record)


@job_command()
def sweep(job: Job) -> None:
    """Delete the managed Namespaces and RGDs that nothing wants. Never deletes an instance."""
    from krender.live.sweep import sweep

    sweep(job)


@job_command()
@_target
@_namespace
@click.option(
    "--id",
    "ids",
    metavar="ID",
    multiple=True,
    required=True,
    help="The child's id in the graph, or ID/NAME of a collection. May be repeated.",
)
@click.option("--all-instances", is_flag=True, help="Do the same for every instance of the kind.")
@click.option("--wait", is_flag=True, help="Wait for the child to leave the graph.")
@click.option("--cancel", is_flag=True, help="Lift the fence, and give the child back to kro.")
def release(
    job: Job,
    target: tuple[str, str],
    namespace: str | None,
    ids: tuple[str, ...],
    all_instances: bool,
    wait: bool,
    cancel: bool,
) -> None:
    """Free a child, so that it survives its removal from the graph.

    The first run fences the child and exits 3. Then take it out of the graph, and run this again.
    """
    from krender.live import release as steps

    if cancel and wait:
        raise click.UsageError("--cancel and --wait exclude each other")
    if cancel:
        steps.cancel(job, _find(job, target, namespace), ids, everywhere=all_instances)
    else:
        steps.release(job, _find(job, target, namespace), ids, everywhere=all_instances, wait=wait)
