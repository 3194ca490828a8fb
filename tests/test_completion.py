"""Completion, by the real bash with the script that `krender completion` prints."""

import os
import subprocess

import pytest

from tests.cli_support import invoke
from tests.cluster.tools import path_with_krender, system_tool

# What bash does for a tab: it calls the function that is registered for the first word.
TAB = """
tab() {
  local function=$(complete -p "$1" | sed 's/.*-F \\([^ ]*\\).*/\\1/')
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
  "$function" "$1"
  echo "${COMPREPLY[*]}"
}
"""
CASES = {
    "krender graph --format m": "mermaid",
    "render --mode ''": "kro direct",
    "krender-job tear": "teardown",
}


def test_bash_completes_all_three_programs():
    script = invoke("completion", "bash").stdout + TAB + "".join(f"tab {x}\n" for x in CASES)
    variables = os.environ | {"PATH": path_with_krender()}
    command = [system_tool("bash"), "--norc", "-c", script]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert (done.stdout.splitlines(), done.stderr) == (list(CASES.values()), "")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_call_each_program_back(shell):
    script = invoke("completion", shell).stdout
    for name in ("KRENDER", "RENDER", "KRENDER_JOB"):
        assert f" _{name}_COMPLETE={shell}_complete" in script
