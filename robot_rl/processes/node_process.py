"""One node's process, as its supervisor sees it."""

import json
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from robot_rl.core import signals

PULSE, RESTARTED = "ROBOT_RL_PULSE", "ROBOT_RL_RESTARTED"
"""The node's variables: the pipe to which it writes a byte each second, and whether it replaces one that failed."""
# How long a node may take to save after SIGTERM. The launch files allow for their sum.
_STOP_SECONDS = {"actor": 15, "learner": 25, "arm": 5}
_OTHER_STOP_SECONDS = 3
_LONGEST_LOOK = 0.5  # s: after a longer gap it was the supervisor, or the whole machine, that stood still
_STANDARD_ERROR = 2
_log = logging.getLogger(__name__)


class NodeProcess:
    """The node finds its job in `folder`, which is private to the job.

    It leaves `<name>.shm` there once it is up, with the names of its shared-memory files, and `<name>.json` with its
    result or error.
    """

    def __init__(self, name: str, folder: Path, environment: Mapping[str, str], *descriptors: int) -> None:
        self.name, self._folder = name, folder
        self._pulse, nodes_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-m", f"robot_rl.nodes.{name.partition('_')[0]}", str(folder), name],
                env={**environment, PULSE: str(nodes_end)},
                cwd=Path(__file__).parents[2],  # `-m` must find this package, not a namesake in the user's folder
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # standard output is for the result alone
                pass_fds=(nodes_end, *descriptors),
                start_new_session=True,  # Ctrl-C reaches only the supervisor, so that nodes stop in order
                preexec_fn=signals.stop_with_parent,
            )
        finally:
            os.close(nodes_end)
        self.pid, self._has_beaten = self._process.pid, False
        self._silence, self._looked_at = 0.0, time.monotonic()
        self._outcome: dict[str, Any] | None = None

    @property
    def status(self) -> int | None:
        """The exit status, or minus the signal that killed it. None while it runs."""
        return self._process.poll()

    @property
    def ending(self) -> str:
        """How it ended, as a predicate."""
        status = self.status or 0
        return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"

    def kill_if_frozen(self, seconds: float) -> None:
        """Call this often. It counts from the first pulse, since loading has no bound."""
        now = time.monotonic()
        self._silence, self._looked_at = self._silence + min(now - self._looked_at, _LONGEST_LOOK), now
        with suppress(BlockingIOError):
            if os.read(self._pulse, 1 << 16):
                self._silence, self._has_beaten = 0.0, True
        if self._has_beaten and self._silence > seconds:
            _log.warning("The %s node has been frozen for %.0f s.", self.name, seconds)
            self._has_beaten = False
            self._process.kill()

    def finish(self) -> dict[str, Any]:
        """End it if it runs, and return what it left. Nothing remains that a successor could be mistaken for."""
        if self._outcome is None:
            self._end()
            os.close(self._pulse)
            # Fast DDS removes its own only in a process that ends in order.
            for segment in self._take(".shm").split():
                Path(segment).unlink(missing_ok=True)
            try:
                self._outcome = json.loads(self._take(".json"))
            except ValueError:  # it died before or while writing
                self._outcome = {}
        return self._outcome

    def _end(self) -> None:
        self._process.terminate()
        self._process.send_signal(signal.SIGCONT)  # a frozen node can still save
        try:
            self._process.wait(_stop_seconds(self.name))
        except subprocess.TimeoutExpired:
            _log.warning("The %s node does not stop; killing it.", self.name)
            self._process.kill()
            self._process.wait(_OTHER_STOP_SECONDS)

    def _take(self, suffix: str) -> str:
        path = self._folder / f"{self.name}{suffix}"
        text = path.read_text() if path.exists() else ""
        path.unlink(missing_ok=True)
        return text


def _stop_seconds(name: str) -> int:
    return _STOP_SECONDS.get(name, _OTHER_STOP_SECONDS)


def catch_stop_signals(name: str) -> None:
    """In a node. Fast DDS can deadlock as it closes, and a supervisor that was killed cannot end the node then."""
    signals.catch_stop_signals(limit=_stop_seconds(name) + _OTHER_STOP_SECONDS)


def beat() -> None:
    """In a node: show the supervisor that it lives. This never waits, whatever has become of the supervisor."""
    if descriptor := os.environ.get(PULSE):
        with suppress(OSError):
            os.write(int(descriptor), b".")
