"""Where a migration keeps its backup. One that exists is never written again."""

import base64
import gzip
import os
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from krender.core.diagnostics import RenderError
from krender.core.objects import Object, dig
from krender.live.claim import ensure_namespace
from krender.live.errors import ApiError, failure
from krender.live.job import Job

BACKUP_NAMESPACE = "krender-deploy"
BACKUP_LABEL = "krender.dev/backup"

_SECRET_LIMIT = 1 << 20

Files = dict[str, str]


class BackupStore(Protocol):
    def place_of(self, name: str) -> str: ...

    def save(self, name: str, files: Files) -> bool:
        """False if there is one of that name already."""

    def load(self, name: str, file: str) -> str | None:
        """None if it is missing or damaged."""


@dataclass(frozen=True)
class SecretStore:
    """A pod's own files end with it, so the cluster is the one place that a retry can read."""

    job: Job

    def place_of(self, name: str) -> str:
        return f"the Secret {BACKUP_NAMESPACE}/{name}"

    def save(self, name: str, files: Files) -> bool:
        packed = {f"{file}.gz": gzip.compress(text.encode()) for file, text in files.items()}
        if sum(map(len, packed.values())) > _SECRET_LIMIT:
            raise _unsaved(self.place_of(name), "it is over the 1 MiB that a Secret holds")
        secret: Object = _secret(name) | {"immutable": True}
        secret["metadata"]["labels"] = {BACKUP_LABEL: "v032"}
        secret["data"] = {key: base64.b64encode(data).decode() for key, data in packed.items()}
        try:
            ensure_namespace(self.job, BACKUP_NAMESPACE, "for backups")
            self.job.client.create(secret)
        except ApiError as error:
            if error.status != 409:
                raise _unsaved(self.place_of(name), error.summary) from None
            return False
        return True

    def load(self, name: str, file: str) -> str | None:
        packed = dig(self.job.client.read(_secret(name)), "data", f"{file}.gz")
        try:
            return gzip.decompress(base64.b64decode(packed)).decode() if packed else None
        except (OSError, ValueError, EOFError, zlib.error):
            return None


@dataclass(frozen=True)
class FolderStore:
    folder: Path

    def place_of(self, name: str) -> str:
        return str(self.folder / name)

    def save(self, name: str, files: Files) -> bool:
        target = self.folder / name
        try:
            if target.exists():
                return False
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.folder))  # the owner's alone
            for file, text in files.items():
                with (draft / file).open("w", encoding="utf-8") as stream:
                    stream.write(text)
                    stream.flush()
                    os.fsync(stream.fileno())
            draft.rename(target)  # whole or not at all, and never over a folder that has files
        except OSError as error:
            raise _unsaved(str(target), error.strerror or "it cannot be written") from None
        return True

    def load(self, name: str, file: str) -> str | None:
        try:
            return (self.folder / Path(name).name / file).read_text("utf-8")
        except (OSError, ValueError):
            return None


def _secret(name: str) -> Object:
    metadata = {"name": name, "namespace": BACKUP_NAMESPACE}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}


def _unsaved(place: str, why: str) -> RenderError:
    message = f"cannot write the backup to {place}, so the RGD was not touched: {why}"
    return failure("BACKUP_FAILED", message, fix="pass --backup-dir with a folder that is writable")
