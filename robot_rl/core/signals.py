"""Signals ask a process to stop; they never interrupt it. It holds the arm and saves first."""

import ctypes
import signal
from collections.abc import Callable
from types import FrameType

LAUNCHED = "ROBOT_RL_LAUNCHED"
"""Tells `robot-rl` to stop when its parent does: on SIGTERM, `ros2 launch` leaves its children running."""
_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)
_received: list[int] = []


class Quit(Exception):  # noqa: N818 - a request, not an error
    """Unwinds a wait once the process has been asked to stop."""


def catch_stop_signals(limit: int = 0) -> None:
    """From now on SIGINT, SIGTERM and SIGHUP only make `stop_requested` true.

    With a `limit`, the kernel ends the process that many seconds after the first, even if it is stuck outside Python.
    """

    def note(number: int, frame: FrameType | None) -> None:
        if limit and not _received:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(limit)
        _received.append(number)

    signal.signal(signal.SIGINT, note)
    signal.signal(signal.SIGTERM, note)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, note)


def stop_requested() -> bool:
    return bool(_received)


def check_quit(requested: Callable[[], bool] | None = None) -> None:
    """Raise `Quit` if `requested` says so; by default, if a signal has come."""
    if (requested or stop_requested)():
        raise Quit


def watch_for_resumption() -> Callable[[], bool]:
    """Returns a test of whether this process has since been suspended and resumed, as by Ctrl-Z and `fg`."""
    resumed: list[int] = []
    signal.signal(signal.SIGCONT, lambda number, frame: resumed.append(number))
    return lambda: bool(resumed)


def stop_with_parent() -> None:
    """Have Linux send this process SIGTERM when the thread that started it ends, however it ends."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
