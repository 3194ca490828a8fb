"""The options that every command shares, and the frame that each one runs in."""

from __future__ import annotations

import functools
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from krender.core.diagnostics import RenderError
from krender.core.objects import Object
from krender.live.errors import Stopped, failure
from krender.live.job import Job
from krender.live.report import Report

if TYPE_CHECKING:
    from krender.live.client import WrapTransport

Body = Callable[..., None]


@dataclass(frozen=True)
class Surroundings:
    """All that a run takes from its process, so that several can share one."""

    stdin: TextIO = field(default_factory=lambda: sys.stdin)
    stdout: TextIO = field(default_factory=lambda: sys.stdout)
    stderr: TextIO = field(default_factory=lambda: sys.stderr)
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    service_account: Path = Path("/var/run/secrets/kubernetes.io/serviceaccount")
    wrap_transport: WrapTransport | None = None
    back_off_sleep: Callable[[float], None] = time.sleep


def job_command(*, writes: bool = True, file: bool = False) -> Callable[[Body], click.Command]:
    """Make `body(job, **its_own_options)` a command. With `file` it also gets `objects`.

    The body fails by raising RenderError. A command that never `writes` gets a client that cannot.
    """

    def decorate(body: Body) -> click.Command:
        @functools.wraps(body)
        def run(**options: Any) -> None:
            context = click.get_current_context()
            around = context.ensure_object(Surroundings)
            as_json, dry_run = options.pop("format") == "json", options.pop("dry_run", False)
            streams = around.stdout, around.stderr
            report = Report(body.__name__, *streams, as_json=as_json, dry_run=dry_run)
            with _reporting(report):
                if file:
                    options["objects"] = _load(options.pop("filename"), around.stdin)
                job = _connect(around, report, options, read_only=dry_run or not writes)
                with closing(job.client):
                    body(job, **options)
            context.exit(report.finish())

        command = click.command(body.__name__)(run)
        command.params += _shared_options(writes=writes, file=file)
        return command

    return decorate


def _shared_options(*, writes: bool, file: bool) -> Iterator[click.Option]:
    if file:
        text = "Rendered YAML, or - for stdin."
        yield click.Option(["-f", "--filename"], metavar="FILE", required=True, help=text)
    if writes:
        yield click.Option(["--dry-run"], is_flag=True, help="Print the plan and change nothing.")
    yield click.Option(
        ["--timeout"],
        type=_Duration(),
        default="300s",
        show_default=True,
        help="How long each wait may take: 90, 90s, 5m or 1h.",
    )
    yield click.Option(
        ["--format"], type=click.Choice(["text", "json"]), default="text", help="Of the report."
    )
    yield click.Option(
        ["--kubeconfig"],
        type=click.Path(path_type=Path),
        help="Default: $KUBECONFIG, ~/.kube/config, then the pod's service account.",
    )
    yield click.Option(["--context"], metavar="NAME", help="Default: the current context.")


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: Any) -> float:
        text = str(value)
        unit = {"s": 1, "m": 60, "h": 3600}.get(text[-1:])
        number = text[:-1] if unit else text
        if not number.replace(".", "", 1).isdecimal():
            self.fail(f"{text!r} is not a duration such as 90s or 5m", param, ctx)
        return float(number) * (unit or 1)


@contextmanager
def _reporting(report: Report) -> Iterator[None]:
    try:
        yield
    except RenderError as error:
        report.problems(*error.diagnostics)
    except Stopped as stop:
        report.stopped(stop.signal)


def _connect(
    around: Surroundings, report: Report, options: dict[str, Any], *, read_only: bool
) -> Job:
    from krender.live.client import Client
    from krender.live.connection import find_connection

    kubeconfig, context = options.pop("kubeconfig"), options.pop("context")
    client = Client(
        find_connection(kubeconfig, context, around.environ, around.service_account),
        dry_run=read_only,
        on_retry=report.progress,
        wrap_transport=around.wrap_transport,
        sleep=around.back_off_sleep,
    )
    return Job(client, report, options.pop("timeout"))


def _load(filename: str, stdin: TextIO | None) -> list[Object]:
    from krender.core.yamlio import load_objects

    shown = "<stdin>" if filename == "-" else filename
    fix = "pass the output of `render`"
    try:
        text = Path(filename).read_bytes() if filename != "-" else stdin.read() if stdin else ""
    except (OSError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise failure("FILE_UNREADABLE", f"cannot read {shown}: {why}", fix=fix) from None
    if not (objects := [obj for obj, _ in load_objects(text, shown)]):
        # A failed render prints nothing, and a pipeline would carry on.
        raise failure("FILE_EMPTY", f"{shown} holds no objects", fix=fix)
    return objects
