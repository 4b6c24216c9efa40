"""`Quit` lives in `core.signals`."""

from robot_rl.core.signals import Quit

__all__ = ["Quit"]
