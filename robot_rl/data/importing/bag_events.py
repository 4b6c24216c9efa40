"""Topics whose every message counts, since one may come and go between two steps."""

import numpy as np
from numpy.typing import NDArray

Events = list[tuple[float, float]]
"""The time and the value of each message, in order."""
_EARLY = 0.25  # of a step: how far a gripper's command may come before the pose's that it goes with


def rewards_by_step(events: Events, times: NDArray) -> NDArray:
    """(T,), for the T + 1 observations at `times`: each step's last reward that is not zero, or its 1."""
    rewards, last = np.zeros(len(times) - 1), len(times) - 2
    for time, value in events:
        step = int(np.searchsorted(times, time)) - 1
        # A reward may come a moment after the last step, while the arm settles.
        late, step = step > last, min(step, last)
        if not value or step < 0 or rewards[step] == 1:
            continue
        if not late or value == 1 or not rewards[last]:
            rewards[step] = value
    return rewards


def commands_by_step(events: Events, times: NDArray) -> NDArray:
    """(T,): each step's last command, or NaN. One from before the episode goes to its first step."""
    commands, lead = np.full(len(times) - 1, np.nan), _EARLY * np.median(np.diff(times))
    for time, value in events:
        if time <= times[-1]:
            commands[np.clip(np.searchsorted(times, time + lead, side="right") - 1, 0, len(commands) - 1)] = value
    return commands


def flags_by_step(events: Events, times: NDArray) -> NDArray:
    """(T,): whether a flag was set when each step's command came. It holds until its next message."""
    lead = _EARLY * np.median(np.diff(times))
    values = np.array([False, *(bool(value) for _, value in events)])
    return values[np.searchsorted([time for time, _ in events], times[:-1] + lead, side="right")]
