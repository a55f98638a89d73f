"""A multiprocessing context with a private fork server, for Linux.

The standard context shares one fork server with the host application, re-executes `__main__` in
every child, and listens on a socket file that outlives a killed server.
"""

import secrets
import sys
import threading
from multiprocessing import context, forkserver, popen_forkserver, reduction, util
from multiprocessing.process import BaseProcess
from unittest.mock import patch

_START_LOCK = threading.Lock()
_SERVER = forkserver.ForkServer()
_SERVER.set_forkserver_preload(["riskbound.api.preload"])


def start_fork_server() -> None:
    """Start the fork server unless it is running. It imports its modules in the background."""
    abstract_address = f"\0riskbound-{secrets.token_hex(16)}"
    with (
        _START_LOCK,
        patch("multiprocessing.connection.arbitrary_address", return_value=abstract_address),
    ):
        _SERVER.ensure_running()


class _Popen(popen_forkserver.Popen):
    _fds: list[int]

    def _launch(self, process: BaseProcess) -> None:
        context.set_spawning_popen(self)
        try:
            pickles = [reduction.ForkingPickler.dumps(x) for x in ({"sys_path": sys.path}, process)]
        finally:
            context.set_spawning_popen(None)
        self.sentinel, pipe = _SERVER.connect_to_new_process(self._fds)
        # `pipe` stays open, since the child takes its end as the exit of the parent.
        self.finalizer = util.Finalize(self, util.close_fds, (pipe, self.sentinel))  # type: ignore[attr-defined]
        with open(pipe, "wb", closefd=False) as file:
            file.writelines(pickles)
        self.pid = forkserver.read_signed(self.sentinel)

    def terminate(self) -> None:
        """Send SIGKILL, since workers ignore SIGTERM."""
        self.kill()


class _Process(context.ForkServerProcess):
    _Popen = _Popen


class PrivateForkServerContext(context.ForkServerContext):
    Process = _Process
