"""One `robot-rl` command as a child process, for a page to follow."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from robot_rl.core import signals

_LOG_LINES, _END_SECONDS = 200, 60.0
_CONSOLE = re.compile(r"Console: (http://127\.0\.0\.1:\d+/\w+/)")


class Command:
    """It ends with its parent. Its log is kept in memory, since that holds its console's token."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "robot_rl", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {signals.LAUNCHED: "1"},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that it gets one signal for a Ctrl-C, and not two
        )
        self._log: deque[str] = deque(maxlen=_LOG_LINES)
        self._result: dict[str, Any] = {}
        self._console, self._interrupted = "", False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None or self._reader.is_alive()

    @property
    def succeeded(self) -> bool:
        return not self.running and self._process.returncode == 0

    def describe(self) -> dict[str, Any]:
        running = self.running
        error = "" if running or self.succeeded else self._result.get("error", "It ended without a word.")
        console = self._console if running else ""
        return {"running": running, "log": list(self._log), "console": console, "error": error, "result": self._result}

    def interrupt(self) -> None:
        if self._process.poll() is None and not self._interrupted:
            self._interrupted = True
            self._process.send_signal(signal.SIGINT)

    def close(self) -> None:
        self.interrupt()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_END_SECONDS)
        self._process.kill()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in map(str.rstrip, output):
                if found := _CONSOLE.fullmatch(line):
                    self._console = found[1]
                elif line.startswith('{"'):
                    with suppress(ValueError):
                        self._result = json.loads(line)
                else:
                    self._log.append(line)
