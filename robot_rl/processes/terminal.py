"""Logs and the progress line, both on standard error."""

import contextlib
import logging
import math
import shutil
import sys
import time
from collections.abc import Callable

_CLEAR_LINE = "\r\x1b[K"
_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 5.0


class _StandardErrorHandler(logging.StreamHandler):
    """Writes to whatever `sys.stderr` is at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


def configure_logging() -> None:
    """Print this package's messages plainly, over any progress line."""
    handler = _StandardErrorHandler()
    handler.setFormatter(logging.Formatter((_CLEAR_LINE if sys.stderr.isatty() else "") + "%(message)s"))
    logger = logging.getLogger("robot_rl")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


class ProgressLine:
    """Rewrites one line on a terminal. Into a pipe or a file, it adds a line every few seconds."""

    def __init__(self, text: Callable[[], str]) -> None:
        self._text, self._live = text, sys.stderr.isatty()
        self._shown_at = -math.inf

    def refresh(self) -> None:
        """Cheap enough to call at every step."""
        if time.monotonic() - self._shown_at >= (_TERMINAL_SECONDS if self._live else _LOG_SECONDS):
            self._show("" if self._live else "\n")

    def finish(self) -> None:
        """Leave the final state on a line of its own."""
        self._show("\n")

    def _show(self, end: str) -> None:
        self._shown_at, text = time.monotonic(), self._text()
        if self._live:
            text = _CLEAR_LINE + text[: shutil.get_terminal_size().columns - 1]
        # A closed terminal or pipe must not cost the run its orderly stop.
        with contextlib.suppress(OSError):
            print(text, end=end, file=sys.stderr, flush=True)
