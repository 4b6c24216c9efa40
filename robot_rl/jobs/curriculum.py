"""A curriculum over starts, for training in the twin: early episodes begin part of the way to the goal."""

from collections.abc import Callable, Sequence

import numpy as np

from robot_rl.acting.status import ActorStatus
from robot_rl.control.action import action_to_command, press_to_action, stick_to_action
from robot_rl.core.episode import EpisodeInfo
from robot_rl.evaluation.tally import succeeded_alone
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.config import Config
from robot_rl.twin.operator import Input, SimulatedOperator

_FIRST_SHARE, _SUCCESSES = 0.8, 20
_STREAM = 40


def largest_share(history: Sequence[EpisodeInfo]) -> float:
    """Of the path that an episode may skip. Each success without help shrinks it, until none is left."""
    return _FIRST_SHARE * max(0.0, 1 - sum(map(succeeded_alone, history)) / _SUCCESSES)


class CurriculumRobot(LockstepRobot):
    """Its reset ends with the simulated operator doing the first part of the task."""

    def __init__(self, config: Config, status: ActorStatus, history: Callable[[], Sequence[EpisodeInfo]]) -> None:
        super().__init__(config, status)
        self._history = history
        self._guide = SimulatedOperator(self.twin.scene, config.task.action_scale, demonstrate=True)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        share = largest_share(self._history()) * np.random.default_rng([seed, _STREAM]).random()
        if not share:
            return
        twin, starts = self.twin, [arm.state.pose for arm in self.twin.arms]
        goal = (1 - share) * twin.scene.distance(twin.truth())
        self._guide.attend(seed)
        for _ in range(self._config.task.max_steps):
            if twin.scene.distance(twin.truth()) <= goal:
                break
            action = self._action(self._guide.inputs(twin.truth, self.clock.steady()))
            poses = [arm.state.pose for arm in twin.arms]
            arms = zip(self._config.spec.layout, poses, starts, strict=True)
            self.command(*(action_to_command(action, *layout, pose, start) for layout, pose, start in arms))
            self.idle(self._config.spec.period)
        self._guide.attend(None)
        self.hold()

    def _action(self, inputs: Sequence[Input]) -> np.ndarray:
        spec = self._config.spec
        action = np.zeros(spec.action_size, np.float32)
        for (_, columns), done, arm in zip(spec.layout, inputs, self.twin.arms, strict=True):
            action[columns.axes] = stick_to_action(done.axes, arm.state.pose)
            if columns.grip is not None:
                action[columns.grip] = press_to_action(done.grip, arm.state.opening or 0.0)
        return action
