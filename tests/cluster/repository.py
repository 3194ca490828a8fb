"""A git repository on disk, for Argo CD to read."""

import os
import subprocess
import textwrap

from tests.cluster.tools import system_tool

_AUTHOR = ("-c", "user.name=tests", "-c", "user.email=tests@example.invalid")


class Repository:
    def __init__(self, path):
        self.path = path
        self.url = path.as_uri()
        path.mkdir(parents=True, exist_ok=True)
        self._git("init", "--initial-branch=main")

    def commit(self, files=None):
        """Write `{path: text}` (None deletes), commit the whole folder, and return the revision."""
        for name, text in (files or {}).items():
            file = self.path / name
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(textwrap.dedent(text))
        self._git("add", "--all")
        self._git("commit", "--allow-empty", "--message=Change")
        return self._git("rev-parse", "HEAD")

    def _git(self, *args):
        # Neither the user's configuration nor a git hook's variables may reach this repository.
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        command = [system_tool("git"), *_AUTHOR, *args]
        return subprocess.check_output(command, cwd=self.path, env=env, text=True).strip()
