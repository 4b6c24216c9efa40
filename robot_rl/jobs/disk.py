"""A full disk pauses a job, and costs it no episode."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from robot_rl.acting.actor import Actor
from robot_rl.core.errors import RobotRLError
from robot_rl.core.signals import Quit
from robot_rl.data import container

_Result = TypeVar("_Result")
_RETRY_SECONDS = 1.0


class Disk:
    """The disk that holds `folder`. Use it only between episodes, since it may wait."""

    def __init__(self, actor: Actor, folder: Path, free_gb: float) -> None:
        self._actor, self._folder, self._free_gb = actor, folder, free_gb

    def wait_for_room(self) -> None:
        """Keeps a reserve, so that an episode that has begun can be stored."""
        folder = next(path for path in (self._folder, *self._folder.parents) if path.exists())
        message = (
            f"Paused: the disk of {self._folder} has less than the {self._free_gb:g} GB of recovery.free_gb left. "
            "Free some space."
        )
        self._wait(message, lambda: shutil.disk_usage(folder).free >= 1e9 * self._free_gb)

    def write(self, attempt: Callable[[], _Result]) -> _Result:
        """Repeat `attempt` until the disk takes it. Raises `RobotRLError` if the job is stopped before that."""
        results: list[_Result] = []

        def written() -> bool:
            try:
                results.append(attempt())
            except OSError as error:
                if not container.is_full_disk(error):
                    raise
            return bool(results)

        try:
            self._wait(f"Paused: the disk of {self._folder} is full. Free some space, and nothing is lost.", written)
        except Quit:
            if not written():
                raise RobotRLError(f"Stopped with the disk of {self._folder} full: the last write is lost.") from None
        return results[0]

    def _wait(self, message: str, done: Callable[[], bool]) -> None:
        if done():
            return
        due = time.monotonic() + _RETRY_SECONDS

        def done_by_now() -> bool:
            nonlocal due
            time.sleep(0.01)  # in lockstep the actor's own waits take no time
            if time.monotonic() < due:
                return False
            due = time.monotonic() + _RETRY_SECONDS
            return done()

        self._actor.hold_until(message, done_by_now)
