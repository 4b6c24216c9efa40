"""A demo with no time limit, of which nothing is kept."""

from collections.abc import Callable

import numpy as np

from robot_rl.acting.status import Attempt
from robot_rl.core.protocols import Environment


def practise(env: Environment, attempt: Attempt, goes_on: Callable[[], bool]) -> None:
    """Follow the operator until the task ends, or for as long as `goes_on`. `attempt` shows how it went."""
    at_rest, ending = np.zeros(env.robot_spec.action_size, np.float32), "discard"
    try:
        while goes_on():
            _, reward, ended, timed_out, info = env.step(at_rest)
            attempt.note_step(reward, info["operator"] if info["takeover"] else "")
            if ended:
                ending = "success" if info["success"] else "failure"
                break
            if timed_out:
                env.begin()
    finally:
        env.robot.hold()
        attempt.ending = ending
