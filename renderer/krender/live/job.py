"""One run of one command: its client, its report, and how it waits."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from krender.live.errors import TimedOut
from krender.live.report import Report

if TYPE_CHECKING:
    from krender.live.client import Client

T = TypeVar("T")

_QUIET_SECONDS = 1.0  # a wait shorter than this is not worth a line
_REMINDER_SECONDS = 30.0


@dataclass(frozen=True)
class Pending:
    """Not yet, and why. The text is shown, so it must hold no value from a spec."""

    state: str = ""


@dataclass(frozen=True)
class Job:
    client: Client
    report: Report
    timeout: float  # of each wait

    @property
    def dry_run(self) -> bool:
        return self.client.dry_run

    def wait(self, what: str, look: Callable[[], T | Pending], timeout: float | None = None) -> T:
        """The first result of `look` that is not Pending. Raises TimedOut."""
        limit = self.timeout if timeout is None else timeout
        start, pause = time.monotonic(), 0.05
        shown, shown_at = None, 0.0
        while isinstance(result := look(), Pending):
            waited = time.monotonic() - start
            if waited >= limit:
                raise TimedOut(what, limit, result.state)
            news = result != shown or waited - shown_at > _REMINDER_SECONDS
            if news and waited > _QUIET_SECONDS:
                shown, shown_at = result, waited
                self.report.progress(f"waiting for {what}" + (result.state and f": {result.state}"))
            time.sleep(min(pause, limit - waited))
            pause = min(pause * 1.5, 1.0)
        return result
