"""Holds the console's address for a job, and runs its node only while a page wants it."""

import importlib.util
import logging
import os
import select
import socket
from collections.abc import Callable
from pathlib import Path

from robot_rl.console.address import Address
from robot_rl.core.errors import ConfigError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.processes.node_process import NodeProcess
from robot_rl.runs.lineage import served_folders
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config

NODE = "console"
_VARIABLE = "ROBOT_RL_CONSOLE"  # unlike its arguments, a process's environment is hidden from other users
_MAX_FAILURES = 5  # in a row
_log = logging.getLogger(__name__)


class ConsoleHost:
    """The node starts at the first connection and ends some time after the last, so a run with no page pays nothing.

    If it fails, the job goes on, and the page's next try starts another at the same address.
    """

    def __init__(self, port: int, start: Callable[[dict[str, str], int], NodeProcess], frozen_seconds: float) -> None:
        """`start` takes the node's own variables and a descriptor to pass on."""
        self._address, self._start, self._frozen_seconds = Address.open(port), start, frozen_seconds
        self._process: NodeProcess | None = None
        self._failures = 0
        _log.info("Console: %s", self._address.url)

    def poll(self) -> None:
        """Call this often. It does not wait."""
        listener = self._address.listener
        if self._process and self._process.status is not None:
            self._note_end(self._process)
        elif self._process:
            self._process.kill_if_frozen(self._frozen_seconds)
        if not self._process and self._failures < _MAX_FAILURES and select.select([listener], [], [], 0)[0]:
            try:
                variables = {_VARIABLE: f"{listener.fileno()} {self._address.token}"}
                self._process = self._start(variables, listener.fileno())
                _log.info("The console's node runs as process %d.", self._process.pid)
            except OSError as error:
                self._fail(str(error))

    def close(self) -> None:
        if self._process:
            self._process.finish()
        self._address.listener.close()

    def _note_end(self, process: NodeProcess) -> None:
        error, self._process = process.finish().get("error"), None
        if process.status:
            self._fail(error or f"It {process.ending}.")
        else:
            self._failures = 0

    def _fail(self, cause: str) -> None:
        self._failures += 1
        _log.warning("The console failed, and the job goes on. %s", cause)
        if self._failures == _MAX_FAILURES:
            _log.warning("That was its last try. To stop the arm, use Ctrl-C or controller/stop.")
            self._address.listener.close()


def can_serve(config: Config) -> bool:
    """Whether the console is wanted and installed. Raises `ConfigError` if it is the teleop device, and is not."""
    if not config.console.enabled:
        return False
    if all(importlib.util.find_spec(library) for library in ("aiohttp", "plotly")):
        return True
    message = "There is no console. Install robot_rl with its extra 'console'."
    if config.teleop.kind == "console":
        raise ConfigError(message)
    _log.info(message)
    return False


def inherited_address() -> Address:
    """In the node: the address that its host holds."""
    descriptor, token = os.environ.pop(_VARIABLE).split()
    return Address(socket.socket(fileno=int(descriptor)), token)


def episode_stores(folder: Path) -> dict[str, EpisodeStore]:
    """Those of a run folder or of served skills, or a folder of episodes itself."""
    if skills := served_folders(folder):
        return {skill.name: EpisodeStore(skill) for skill in skills}
    run = RunFolder(folder)
    return {"demos": run.demos, "episodes": run.episodes} if run.exists else {"episodes": EpisodeStore(folder)}
