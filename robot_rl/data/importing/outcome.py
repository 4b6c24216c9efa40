"""Whether a recorded episode succeeded, and at which step. It ends there, as one of ours does."""

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.data.importing.recording import Recording

_SPARSE = (0, 1, -0.1, 0.9)  # SERL charges 0.1 for moving the gripper


def is_sparse(rewards: NDArray) -> bool:
    """Whether the rewards are a verdict: 1 for success, and otherwise none."""
    return bool(np.isclose(rewards[:, None], _SPARSE).any(axis=1).all())


class RewardScale:
    """Where stages pay 1, 2 and 3, an episode that failed after the first looks like a success. Only others show it."""

    def __init__(self) -> None:
        self._has_verdict, self._greatest = False, 0.0

    def check(self, found: Recording) -> None:
        """Raises `DataError` once a reward of 1 has been taken for success, and another episode has a greater one."""
        if found.successes is not None or found.rewards is None or not found.reward_is_verdict:
            return
        self._greatest = max(self._greatest, float(found.rewards.max()))
        self._has_verdict |= is_sparse(found.rewards) and bool(found.rewards.max() > 0)
        if self._has_verdict and self._greatest > 1:
            raise DataError(
                f"its rewards stop at 1 in some episodes and reach {self._greatest:g} in others, so 1 may not mean "
                "success. Say what does with success=. Without task=, success=none keeps every step and reward"
            )


def success_flags(found: Recording, rule: str | None, task_rule: str | None) -> NDArray | None:
    """(T,): the steps that count as a success, or None if nothing says.

    The user's `rule` comes first, then a Gymnasium environment's own, then the file's flag, then its sparse reward.
    """
    count, rewards, own = len(found.actions), found.rewards, found.successes
    if own is None and found.reward_is_verdict and rewards is not None and is_sparse(rewards):
        own = rewards > 0
    signs = {
        "all": own if own is not None and own.any() else np.ones(count, bool),
        "none": np.zeros(count, bool),
        "reward": None if rewards is None else _paid(rewards),
        "terminated": None if found.terminated is None else _at_last(found.terminated, count),
        **{f"info.{key}": values for key, values in found.flags.items()},
    }
    known = {name: values for name, values in signs.items() if values is not None}
    if rule and rule not in known:
        raise DataError(f"it has nothing for success={rule} to go by. Choices: {', '.join(known)}")
    return known.get(rule or task_rule or "", own)


def steps_to_success(flags: NDArray, rewards: NDArray | None) -> int:
    """How many steps the episode took, up to and including its first success. All of them, if it has none."""
    if flags.all() and rewards is not None and is_sparse(rewards):  # a verdict on the whole episode, in every row
        flags = rewards > 0
    if flags.all() or not flags.any():
        return len(flags)
    # A flag that is set at the start, and comes again, was left over from the episode before.
    rises = np.flatnonzero(flags[1:] & ~flags[:-1])
    return int(rises[0]) + 2 if len(rises) else 1


def _paid(rewards: NDArray) -> NDArray:
    """A dense reward is positive long before the task is done, so only its last value counts."""
    dense = len(np.unique(rewards)) > 2 and not is_sparse(rewards)
    return _at_last(bool(rewards[-1] > 0), len(rewards)) if dense else rewards > 0


def _at_last(value: bool, count: int) -> NDArray:
    return np.append(np.zeros(count - 1, bool), value)
