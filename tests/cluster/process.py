"""Servers that cannot outlive the test run."""

import contextlib
import os
import signal
import socket
import subprocess

from tests.cluster.api import wait_until

# The server's group also holds a reader of our pipe, which kills that group when the pipe closes.
# So the server and its children end even if pytest is killed outright.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'


class Server:
    def __init__(self, command, log, env=None):
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                ["sh", "-c", _TETHER, "sh", *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=env,
                start_new_session=True,
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, check):
        def ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"the server exited; {self.log} ends:\n{self.output()[-2000:]}")
            return check()

        wait_until(ready, what=f"the server that logs to {self.log}", timeout=240)

    def wait_for_output(self, text):
        self.wait_until(lambda: text in self.output())

    def stop(self):
        """The data is disposable, so nothing is drained."""
        if self.process.stdin.closed:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.stdin.close()
        self.process.wait()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]
