"""What a command did, what it kept and why. Progress goes to stderr, the result to stdout."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TextIO

from krender.core.diagnostics import Diagnostic
from krender.core.objects import Identity, Object, identity

_SHOWN_BLOCKERS = 10
_PLANNED = {"deleted": "delete", "kept": "keep", "applied": "apply"}


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    KEPT = 3  # 2 is click's, for wrong usage


@dataclass(frozen=True)
class _Entry:
    action: str
    subject: Identity
    code: str = ""
    reason: str = ""
    blockers: tuple[Identity, ...] = ()

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = self.subject._asdict() | {"reason": self.reason}
        if self.action == "kept":
            return fields | {"code": self.code, "blockers": [b._asdict() for b in self.blockers]}
        return fields if self.action == "deleted" else fields | {"action": self.action}


class Report:
    def __init__(
        self, command: str, out: TextIO, err: TextIO, *, as_json: bool, dry_run: bool
    ) -> None:
        self._command, self._out, self._err = command, out, err
        self._as_json, self._dry_run = as_json, dry_run
        self._entries: list[_Entry] = []
        self._notes: list[str] = []
        self._diagnostics: list[Diagnostic] = []
        self._signal = 0

    def progress(self, text: str) -> None:
        print(text, file=self._err, flush=True)

    def deleted(self, subject: Object | Identity, reason: str = "") -> None:
        self._add(_Entry("deleted", _identity(subject), reason=reason))

    def changed(self, subject: Object | Identity, action: str, reason: str = "") -> None:
        """Any other write. `action` is a past participle, such as "applied" or "fenced"."""
        self._add(_Entry(action, _identity(subject), reason=reason))

    def kept(
        self, subject: Object | Identity, code: str, reason: str, blockers: Iterable[Object] = ()
    ) -> None:
        """Left alone on purpose, which makes the exit code 3."""
        self._add(_Entry("kept", _identity(subject), code, reason, tuple(map(identity, blockers))))

    def note(self, text: str) -> None:
        self._notes.append(text)
        self._print(text)

    def problems(self, *diagnostics: Diagnostic) -> None:
        """An error makes the exit code 1; a warning leaves it."""
        for diagnostic in diagnostics:
            self._diagnostics.append(diagnostic)
            self.progress(str(diagnostic))

    def stopped(self, signal: int) -> None:
        self._signal = signal
        self.progress("stopped by a signal; run the same command again to go on")

    def finish(self) -> int:
        """Print the result, and return the exit code."""
        result, code = self._result()
        if self._as_json:
            print(json.dumps(self._to_json(result), indent=2), file=self._out, flush=True)
        elif result == "done" and not self._entries and not self._notes:
            self._print("nothing to do")
        return code

    def _result(self) -> tuple[str, int]:
        if self._signal:
            return "stopped", 128 + self._signal
        if any(diagnostic.severity == "error" for diagnostic in self._diagnostics):
            return "failed", Exit.FAILED
        if any(entry.action == "kept" for entry in self._entries):
            return "kept", Exit.KEPT
        return "done", Exit.DONE

    def _to_json(self, result: str) -> dict[str, Any]:
        lists: dict[str, list[Any]] = {"deleted": [], "changed": [], "kept": []}
        for entry in self._entries:
            lists.get(entry.action, lists["changed"]).append(entry.to_json())
        shown = ("code", "severity", "message", "path", "fix")
        problems = [{key: getattr(each, key) for key in shown} for each in self._diagnostics]
        head = {"command": self._command, "result": result, "dryRun": self._dry_run}
        return head | lists | {"notes": self._notes, "problems": problems}

    def _add(self, entry: _Entry) -> None:
        self._entries.append(entry)
        action = entry.action
        if self._dry_run:
            action = f"would {_PLANNED[action]}" if action in _PLANNED else f"would have {action}"
        why = ": ".join(filter(None, (entry.code, entry.reason)))
        self._print(f"{action} {entry.subject}" + (f": {why}" if why else ""))
        for blocker in entry.blockers[:_SHOWN_BLOCKERS]:
            self._print(f"    {blocker}")
        if (more := len(entry.blockers) - _SHOWN_BLOCKERS) > 0:
            self._print(f"    and {more} more, which --format json lists")

    def _print(self, line: str) -> None:
        print(line, file=self._err if self._as_json else self._out, flush=True)


def _identity(subject: Object | Identity) -> Identity:
    return subject if isinstance(subject, Identity) else identity(subject)
