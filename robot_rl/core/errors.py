"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RobotRLError(Exception):
    """A failure whose message names the cause."""


class ConfigError(RobotRLError):
    """A setting or an argument is unknown or out of range."""


class DataError(RobotRLError):
    """A stored file or a message is missing, damaged or made for another robot."""


class RobotError(RobotRLError):
    """The cell cannot go on for now: it was stopped, a device fell silent or a reset failed."""


class BasePolicyError(RobotRLError):
    """A residual's base has failed or fallen silent, or its answer cannot be meant for this arm."""


class DeviceError(RobotRLError):
    """A driver cannot reach its device, or the device refuses."""


def unknown_choice(what: str, given: str, choices: Iterable[str]) -> ConfigError:
    """Build the error for a name that is not among `choices`, naming the nearest one."""
    valid = sorted(choices)
    message = f"Unknown {what} '{given}'."
    begun = [choice for choice in valid if choice.startswith(given.lower())]
    if nearest := get_close_matches(given.lower(), begun or valid, n=1, cutoff=0.0):
        message += f" Did you mean '{nearest[0]}'?"
    if 1 < len(valid) <= 12:
        message += f" Choices: {', '.join(valid)}."
    return ConfigError(message)
