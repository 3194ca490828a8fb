"""How a job can fail, in words that are safe to show."""

from __future__ import annotations

import re
from http import HTTPStatus
from typing import Any

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import dig

# The server's messages may quote the object, so only these parts of them are ever kept.
_RBAC_DENIAL = re.compile(
    r'User "[^"\s]+" cannot \w+ resource "[\w./-]+" in API group "[\w.-]*"'
    r'( in the namespace "[\w-]+"| at the cluster scope)'
)
_ADMISSION_DENIAL = re.compile(r"ValidatingAdmissionPolicy '[\w.-]+'|admission webhook \"[\w.-]+\"")
_UNDECLARED = re.compile(r"(?:^|\s)\.(\S+): field not declared in schema")
_MISTYPED = re.compile(r"(?:^|\s)\.(\S+): expected ")
_UNKNOWN = re.compile(r'(?:error: |, )unknown field "([^"\\]+)"')


def failure(code: str, message: str, *, fix: str, path: str | None = None) -> RenderError:
    return RenderError(Diagnostic(code, message, fix, path=path))


class Stopped(BaseException):
    """A signal asked the job to end. No `except Exception` may swallow it."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


class WriteInDryRun(AssertionError):
    """A bug: a command went on to write although it was told not to."""


class TimedOut(RenderError):
    def __init__(self, what: str, seconds: float, state: str) -> None:
        self.summary = f"waited {seconds:g} s for {what}" + (f": {state}" if state else "")
        fix = "remove the cause, or raise --timeout; then run the same command again"
        super().__init__(Diagnostic("TIMED_OUT", self.summary, fix))


class ApiError(RenderError):
    """A request that failed. `status` is 0 if no answer came."""

    def __init__(self, request: str, status: int, body: Any = None, *, detail: str = "") -> None:
        message = str(dig(body, "message") or "")
        self.status = status
        self.cause_types = frozenset(str(dig(cause, "reason")) for cause in _causes(body))
        self.undeclared = tuple(_UNDECLARED.findall(message) + _UNKNOWN.findall(message))
        self.fields = _refused_fields(body, message, self.undeclared)
        # Server-side apply answers 500 to an object that does not fit its schema.
        self.misfit = status == 500 and (
            bool(self.undeclared) or "failed to create typed patch object" in message
        )
        denial = _RBAC_DENIAL.search(message) if status == 403 else None
        if denial:
            detail = denial[0]
        elif admission := _ADMISSION_DENIAL.search(message):
            detail = f"denied by {admission[0]}"
        elif "NamespaceTerminating" in self.cause_types:
            detail = "the Namespace is being deleted"
        elif self.fields:
            detail = f"refused fields: {', '.join(self.fields)}"
        self.summary = f"{request}: {_phrase(status)}" + (f" ({detail})" if detail else "")
        code, fix = self._advice(by_rbac=denial is not None)
        super().__init__(Diagnostic(code, self.summary, fix))

    @property
    def transient(self) -> bool:
        return self.status in (0, 429) or (self.status >= 500 and not self.misfit)

    def _advice(self, *, by_rbac: bool) -> tuple[str, str]:
        if self.status == 401:
            return "API_UNAUTHORIZED", "renew the credentials, or choose others with --context"
        if by_rbac:
            return "API_FORBIDDEN", "grant that permission; docs/job.md lists the roles"
        if self.transient:
            return "API_UNAVAILABLE", "check the API server, then run the same command again"
        return "API_REFUSED", (
            "repeat the request with `kubectl --dry-run=server` to read the server's message, "
            "which is withheld here because it may quote values"
        )


def _causes(body: Any) -> list[Any]:
    causes = dig(body, "details", "causes")
    return causes if isinstance(causes, list) else []


def _refused_fields(body: Any, message: str, undeclared: tuple[str, ...]) -> tuple[str, ...]:
    named = [str(dig(cause, "field") or "").lstrip(".") for cause in _causes(body)]
    found = [*undeclared, *_MISTYPED.findall(message), *named]
    return tuple(dict.fromkeys(path for path in found if path not in ("", "patch", "<nil>")))


def _phrase(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status) if status else "no answer"
