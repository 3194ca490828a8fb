"""Bearer tokens and client certificates, including those that a command prints."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from krender.core.diagnostics import RenderError
from krender.core.objects import Object, dig
from krender.live.errors import failure

_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_RENEW_EARLY = timedelta(seconds=30)


class Credentials:
    """A fixed token, or none."""

    def __init__(self, token: str | None = None) -> None:
        self._token = token

    def token(self) -> str | None:
        return self._token

    def certificate(self) -> tuple[bytes, bytes] | None:
        """A client certificate and its key, as PEM."""
        return None

    def renew(self) -> bool:
        """Called after a 401. Whether another try could go better."""
        return False


class TokenFile(Credentials):
    """Read for each request, because the kubelet replaces it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def token(self) -> str:
        try:
            return self._path.read_text("ascii").strip()
        except (OSError, ValueError):
            message = f"cannot read a token from {self._path}"
            raise failure("CREDENTIALS_FAILED", message, fix="restore the file") from None


class ExecPlugin(Credentials):
    """A kubeconfig's `exec` block, as EKS, GKE and AKS use."""

    def __init__(self, config: Object, folder: Path, cluster_info: Object) -> None:
        self._config, self._cluster_info = config, cluster_info
        command = str(config.get("command") or "")
        self._command = str(folder / command) if os.sep in command else command
        self._status: Object | None = None
        self._expires: datetime | None = None
        if config.get("apiVersion") not in _EXEC_VERSIONS:
            raise self._failure(f"needs an apiVersion of {' or '.join(_EXEC_VERSIONS)}")

    def token(self) -> str | None:
        token = self._current().get("token")
        return str(token) if token else None

    def certificate(self) -> tuple[bytes, bytes] | None:
        status = self._current()
        certificate, key = status.get("clientCertificateData"), status.get("clientKeyData")
        return (str(certificate).encode(), str(key).encode()) if certificate and key else None

    def renew(self) -> bool:
        self._status = None
        return True

    def _current(self) -> Object:
        if self._status is None or (self._expires and datetime.now(UTC) > self._expires):
            self._status = self._parse(self._run())
        return self._status

    def _run(self) -> bytes:
        wanted = self._config.get("interactiveMode") != "Never"
        interactive = wanted and sys.stdin is not None and sys.stdin.isatty()
        spec: dict[str, Any] = {"interactive": interactive}
        if self._config.get("provideClusterInfo"):
            spec["cluster"] = self._cluster_info
        request = {"apiVersion": self._config["apiVersion"], "kind": "ExecCredential", "spec": spec}
        extra = {str(dig(v, "name")): str(dig(v, "value")) for v in self._config.get("env") or ()}
        try:
            done = subprocess.run(
                [self._command, *map(str, self._config.get("args") or ())],
                env={**os.environ, **extra, "KUBERNETES_EXEC_INFO": json.dumps(request)},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                timeout=None if interactive else 120,
            )
        except OSError as error:
            raise self._failure(f"cannot be started: {error.strerror}") from None
        except ValueError:
            raise self._failure("has an argument or a variable that cannot be passed") from None
        except subprocess.TimeoutExpired:
            raise self._failure("did not answer in 120 s") from None
        if done.returncode:
            raise self._failure(f"exited with {done.returncode}")
        return done.stdout

    def _parse(self, output: bytes) -> Object:
        try:
            status: Object = json.loads(output)["status"]
            usable = status.get("token") or status["clientCertificateData"]
            expiry = status.get("expirationTimestamp")
            self._expires = expiry and datetime.fromisoformat(expiry).astimezone(UTC) - _RENEW_EARLY
        except (ValueError, LookupError, TypeError, AttributeError):
            usable = False
        if not usable:
            raise self._failure("printed no ExecCredential with a token or a certificate")
        return status

    def _failure(self, what: str) -> RenderError:
        fix = self._config.get("installHint") or "check that kubectl works with this kubeconfig"
        message = f"the credential command `{self._command}` {what}"
        return failure("CREDENTIALS_FAILED", message, fix=str(fix).strip())
