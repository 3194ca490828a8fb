"""Runs a page's command lines: krender's in a fork of this process, which saves their imports."""

import functools
import gc
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

import pytest

from krender.cli import commands, main, rendering
from krender.load.discovery import Scout

_SECONDS = 120
_FORKED = {"render": main.render_main, "krender": main.main, "pytest": pytest.console_main}


class Shell:
    """With `fork` off, each line goes to bash as it is."""

    def __init__(self, folder, env, *, fork):
        self.folder, self.env, self.fork = folder, env, fork
        self.status = 0
        self.rendered = set()  # Python files, and the folders of Applications

    def run(self, line):
        """Its stdout and stderr, as a terminal shows them."""
        if line == "echo $?":
            return f"{self.status}\n"
        if match := re.fullmatch(r"cd ([\w./-]+)", line):
            self.folder = (self.folder / match[1]).resolve(strict=True)
            self.status = 0
            return ""
        simple = re.fullmatch(r"([^|&;<>$`*(]+?)(?: > ([\w./-]+))?", line)
        words = shlex.split(simple[1], comments=True) if simple else [""]
        with tempfile.TemporaryFile() as terminal:
            if self.fork and words[0] in _FORKED:
                self.status = self._forked(words, terminal, simple[2])
            else:
                self.status = self._in_bash(line, terminal)
            terminal.seek(0)
            return terminal.read().decode()

    def _in_bash(self, line, terminal):
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
        command = ["bash", "-o", "pipefail", "-c", line]
        options = {"cwd": self.folder, "env": self.env, "timeout": _SECONDS}
        return subprocess.run(command, **options, **streams).returncode

    def _forked(self, words, terminal, output):
        _import_once()
        with tempfile.TemporaryFile("w+") as notes:
            if (pid := os.fork()) == 0:
                status = 70
                try:
                    self._become(words, terminal, output)
                    _note_renders(notes)
                    status = _FORKED[words[0]]() or 0
                except SystemExit as ending:
                    status = ending.code or 0
                except BaseException:
                    traceback.print_exc()
                finally:
                    sys.stdout.flush()
                    os._exit(status)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            notes.seek(0)
            self.rendered |= {Path(each).resolve() for each in notes.read().splitlines()}
        return status

    def _become(self, words, terminal, output):
        gc.freeze()
        signal.alarm(_SECONDS)
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.env)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        written = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        os.dup2(os.open(output, written, 0o644) if output else terminal.fileno(), 1)
        os.dup2(terminal.fileno(), 2)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(number, mode, 1, "utf-8", closefd=False) for number, mode in enumerate("rww")
        )
        sys.argv = words


@functools.cache
def _import_once():
    """What most commands import late, so that no fork has to."""
    for name in commands.COMMANDS:
        commands.krender.get_command(None, name)
    for name in ("pipeline", "cli.quick", "load.worker", "importing.importer", "diff.compare"):
        import_module(f"krender.{name}")
    for name in ("Model", "composition", "instance", "k8s", "simple", "yaml_file"):
        getattr(import_module("krender"), name)


def _note_renders(notes):
    """So that the page can tell which of its Python files no command has run."""
    isolated = rendering.render_isolated

    def noting(sources, settings, **options):
        scout = Scout(settings.root)
        for source in sources:
            print(*source.entries, *scout.imported(source.entries), sep="\n", file=notes)
        notes.flush()
        rendered = isolated(sources, settings, **options)
        print(*rendered.children, sep="\n", file=notes, flush=True)
        return rendered

    rendering.render_isolated = noting
