"""Which server to talk to, and as whom. There is no default server."""

from __future__ import annotations

import base64
import ipaddress
import os
import ssl
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
import yaml

from krender.core.diagnostics import RenderError, suggest
from krender.core.objects import Object, dig
from krender.live.credentials import Credentials, ExecPlugin, TokenFile
from krender.live.errors import failure


@dataclass(frozen=True)
class Connection:
    server: str
    tls: ssl.SSLContext
    credentials: Credentials
    namespace: str = "default"  # the context's
    server_name: str | None = None
    proxy: str | None = None
    headers: tuple[tuple[bytes, bytes], ...] = ()


class _Entry(NamedTuple):
    """A cluster, user or context. Its paths are relative to the file that held it."""

    fields: Object
    folder: Path

    def pem(self, name: str) -> bytes | None:
        try:
            if data := self.fields.get(f"{name}-data"):
                return base64.b64decode(data)
            path = self.fields.get(name)
            return (self.folder / path).read_bytes() if path else None
        except (OSError, ValueError, TypeError):
            raise _invalid(f"its {name} cannot be read") from None


def find_connection(
    kubeconfig: Path | None,
    context: str | None,
    environ: Mapping[str, str],
    service_account: Path,
) -> Connection:
    """In kubectl's order: the flag, $KUBECONFIG, ~/.kube/config, the pod's service account."""
    if files := _kubeconfig_files(kubeconfig, environ):
        try:
            return _from_kubeconfig(files, context, environ)
        except (TypeError, ValueError):
            raise _invalid("a field has the wrong type or encoding") from None
    host, port = environ.get("KUBERNETES_SERVICE_HOST"), environ.get("KUBERNETES_SERVICE_PORT")
    if host and port and not context:
        cluster = _Entry({"certificate-authority": "ca.crt"}, service_account)
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        if not _is_url(server):
            raise _invalid("KUBERNETES_SERVICE_HOST and its port make no URL")
        return Connection(server, _tls(cluster, None), TokenFile(service_account / "token"))
    fix = "pass --kubeconfig, set KUBECONFIG, or run in a pod that has a service account"
    raise failure("NO_CLUSTER", "no cluster is configured", fix=fix)


def _kubeconfig_files(kubeconfig: Path | None, environ: Mapping[str, str]) -> list[Path]:
    if kubeconfig:
        return [kubeconfig]
    if named := [Path(part) for part in environ.get("KUBECONFIG", "").split(os.pathsep) if part]:
        # If none exists that is an error: falling back could reach the wrong cluster.
        return [path for path in named if path.exists()] or named
    home = [Path(environ["HOME"], ".kube", "config")] if environ.get("HOME") else []
    return [path for path in home if os.path.exists(path)]


def _from_kubeconfig(
    files: Sequence[Path], context_name: str | None, environ: Mapping[str, str]
) -> Connection:
    configs = [_Entry(_read(file), file.absolute().parent) for file in files]
    current = (config.fields.get("current-context") for config in configs)
    if not (context_name := context_name or next(filter(None, current), None)):
        raise _invalid("it has no current-context", fix="pass --context")
    context = _find(configs, "context", context_name).fields
    cluster = _find(configs, "cluster", context.get("cluster"))
    user = _find(configs, "user", context["user"]) if context.get("user") else _Entry({}, Path())
    server = _server(cluster)
    credentials = _credentials(user, cluster) if server.startswith("https:") else Credentials()
    return Connection(
        server,
        _tls(cluster, _certificate(user) or credentials.certificate()),
        credentials,
        namespace=_text(context, "namespace") or "default",
        server_name=_server_name(cluster),
        proxy=_text(cluster.fields, "proxy-url") or _environment_proxy(server, environ),
        headers=_impersonation(user.fields),
    )


def _read(file: Path) -> Object:
    try:
        config = yaml.safe_load(file.read_bytes())
    except OSError as error:
        raise _invalid(f"cannot read {file}: {error.strerror}") from None
    except Exception:  # PyYAML raises many kinds for a bad tag, and its messages quote the file
        raise _invalid(f"{file} is not YAML") from None
    if not isinstance(config, dict | None):
        raise _invalid(f"{file} is not a map")
    return config or {}


def _find(configs: Sequence[_Entry], what: str, name: object) -> _Entry:
    """The first file to define a name wins."""
    known = []
    for config in configs:
        entries = config.fields.get(f"{what}s")
        for entry in entries if isinstance(entries, list) else ():
            known.append(str(dig(entry, "name")))
            if known[-1] == str(name) and isinstance(fields := dig(entry, what) or {}, dict):
                return _Entry(fields, config.folder)
    raise _invalid(f"it has no {what} `{name}`", fix=suggest(str(name), known) if known else "")


def _text(fields: Object, name: str) -> str | None:
    value = fields.get(name)
    if value and not (isinstance(value, str | int) and str(value).isprintable()):
        raise _invalid(f"its `{name}` is not a line of text")
    return str(value) if value else None


def _server(cluster: _Entry) -> str:
    if not _is_url(server := str(cluster.fields.get("server") or "")):
        raise _invalid("its cluster has no `server` URL")
    return server.rstrip("/")


def _server_name(cluster: _Entry) -> str | None:
    if (name := _text(cluster.fields, "tls-server-name")) and not _is_host(name):
        raise _invalid("its `tls-server-name` is no host name")
    return name


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        httpx.URL(text)
        usable = url.scheme in ("https", "http") and _is_host(url.hostname or "") and url.port != 0
    except (ValueError, httpx.InvalidURL):
        return False
    return usable and text.isascii() and text.isprintable()


def _is_host(name: str) -> bool:
    try:
        return bool(name.encode("idna"))  # as the socket will
    except UnicodeError:
        return False


def _credentials(user: _Entry, cluster: _Entry) -> Credentials:
    fields = user.fields
    if fields.get("tokenFile"):
        return TokenFile(user.folder / str(fields["tokenFile"]))
    if fields.get("token"):
        return Credentials(str(fields["token"]).strip())
    if isinstance(fields.get("exec"), dict):
        return ExecPlugin(fields["exec"], user.folder, _cluster_info(cluster))
    for legacy in ("auth-provider", "username"):
        if fields.get(legacy):
            fix = "use a token, a client certificate or `exec`"
            raise _invalid(f"`{legacy}` is not supported", fix=fix)
    return Credentials()


def _cluster_info(cluster: _Entry) -> Object:
    shared = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
    info = {key: cluster.fields[key] for key in shared if key in cluster.fields}
    if authority := cluster.pem("certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    for extension in cluster.fields.get("extensions") or ():
        if dig(extension, "name") == "client.authentication.k8s.io/exec":
            info["config"] = extension.get("extension")
    return info


def _certificate(user: _Entry) -> tuple[bytes, bytes] | None:
    certificate, key = user.pem("client-certificate"), user.pem("client-key")
    if bool(certificate) != bool(key):
        raise _invalid("a client-certificate and a client-key only work together")
    return (certificate, key) if certificate and key else None


def _tls(cluster: _Entry, certificate: tuple[bytes, bytes] | None) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 it refuses many clusters' own authorities.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if cluster.fields.get("insecure-skip-tls-verify") is True:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        elif authority := cluster.pem("certificate-authority"):
            tls.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        else:
            tls.load_default_certs()
        if certificate:
            with tempfile.NamedTemporaryFile() as file:  # ssl takes a key only from a file
                file.write(b"\n".join(certificate))
                file.flush()
                tls.load_cert_chain(file.name, password="")
    except (ssl.SSLError, ValueError):
        raise _invalid("a certificate or key in it is not usable PEM") from None
    except OSError:
        fix = "point TMPDIR at a writable folder"
        raise _invalid("its client certificate needs a temporary file", fix=fix) from None
    return tls


def _environment_proxy(server: str, environ: Mapping[str, str]) -> str | None:
    url = urlsplit(server)
    names = (f"{url.scheme.upper()}_PROXY", f"{url.scheme}_proxy")
    exempt = environ.get("NO_PROXY") or environ.get("no_proxy") or ""
    rules = ["localhost", "127.0.0.0/8", "::1", *exempt.replace(" ", "").lower().split(",")]
    if any(rule == url.netloc or _covers(rule, url.hostname or "") for rule in rules if rule):
        return None
    proxy = environ.get(names[0]) or environ.get(names[1])
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _covers(rule: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False)
    except ValueError:
        return rule == "*" or f".{host}".endswith(f".{rule.lstrip('*.')}")


def _impersonation(user: Object) -> tuple[tuple[bytes, bytes], ...]:
    """Ignoring these would run the job with more rights than the kubeconfig means to give."""
    if user.get("as-user-extra"):
        raise _invalid("`as-user-extra` is not supported")
    headers = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    headers += [("Impersonate-Group", group) for group in user.get("as-groups") or ()]
    return tuple((name.encode(), str(value).encode()) for name, value in headers if value)


def _invalid(why: str, *, fix: str = "") -> RenderError:
    fix = fix or "correct it, or pass another with --kubeconfig"
    return failure("KUBECONFIG_INVALID", f"the cluster's configuration is unusable: {why}", fix=fix)
