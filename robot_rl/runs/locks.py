"""Keeps two commands from writing to one folder."""

import fcntl
import os
from pathlib import Path

from robot_rl.core.errors import ConfigError


def lock_folder(folder: Path, activity: str) -> int:
    """Make the folder and lock it, until every copy of the returned descriptor is closed.

    `activity` completes the refusal "Another process is ... FOLDER".
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise ConfigError(f"Another process is {activity} {folder}. Stop it, or choose another folder.") from None
    return lock
