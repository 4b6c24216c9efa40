"""The Gymnasium environment over a robot."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import GripperToggle, action_to_command, stick_to_action
from robot_rl.control.axis_hold import AxisHold
from robot_rl.core.episode import PRIVILEGED
from robot_rl.core.pose import Pose
from robot_rl.core.protocols import Reward, Robot
from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import SIMULATED_OPERATOR, Observation, Reading, Stick

_STATE_BOUND = 1000.0


class RobotEnv(gymnasium.Env):
    """The arms and cameras of a cell. Build it with `robot_rl.make_env`.

    An action is (6,) from -1 to 1: a translation and a rotation vector in tool axes. An observation holds
    `state` (18,), which is the pose relative to the episode's start, the twist and the wrench, and one
    uint8 image for each camera. Reward is 1 on success, which terminates. A time-out truncates.
    A failure that the twin's scene declares terminates too, and `info["failed"]` says so.
    With `task.gripper`, a seventh action value closes below -0.5 and opens above 0.5, and `state` ends
    with the opening. A second arm's values follow the first's. With `task.two_way` each success turns the task
    round, and `state` ends with 1 while it runs backward.

    Teleop input replaces the action. `info["takeover"]` says so, and `info["action"]` is what was done.
    `reset` and `step` raise `RobotError` when the controller has stopped or a device is silent.
    """

    dense = False

    def __init__(
        self,
        robot: Robot,
        rewards: Sequence[Reward],
        robot_spec: Spec,
        max_steps: int,
        on_close: Callable[[], object] = lambda: None,
    ) -> None:
        self.robot, self.robot_spec = robot, robot_spec
        self._rewards, self._max_steps, self._on_close = rewards, max_steps, on_close
        self._arms, self._backward = robot_spec.layout, False
        self.action_space = gymnasium.spaces.Box(-1, 1, (robot_spec.action_size,), np.float32)
        spaces: dict[str, gymnasium.Space] = {
            name: gymnasium.spaces.Box(0, 255, view.shape, np.uint8) for name, view in robot_spec.cameras.items()
        }
        spaces[STATE] = gymnasium.spaces.Box(-_STATE_BOUND, _STATE_BOUND, (robot_spec.state_size,), np.float32)
        self.observation_space = gymnasium.spaces.Dict(spaces)
        self._starts: list[Pose] = []
        self._toggles = [GripperToggle() for _ in self._arms]
        self._holds = [AxisHold(arm.action_scale) for arm, _ in self._arms]
        self._steps, self._succeeded = 0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Move the arm to a start. `options["start_seed"]` repeats the start of a stored episode."""
        super().reset(seed=seed)
        self._starts = []
        self.finish(self._succeeded)
        drawn = start_seed("training", int(self.np_random.integers(1 << 32)), 0)
        self._go_to_start((options or {}).get("start_seed", drawn))
        return self.begin()

    def begin(self) -> tuple[Observation, dict[str, Any]]:
        """Start an episode from the next reading, wherever the arm is."""
        reading = self.robot.read()
        self._starts, self._steps = [arm.pose for arm in reading.arms], 0
        self._release_holds()
        for toggle in self._toggles:
            toggle.forget()
        # What is done already can only be undone, whatever the last episode said.
        if self.robot_spec.two_way and self._rewards[self._backward].met(reading):
            self._backward = not self._backward
        self._rewards[self._backward].begin(reading)
        self.robot.backward = self._backward
        return self._observe(reading), self._describe(reading)

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Send one command, and wait for the next control step."""
        self.send(action)
        return self.receive()

    def send(self, action: NDArray[np.float32]) -> None:
        """The first half of `step`, which does not wait."""
        if not self._starts:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        action = np.asarray(action, np.float32)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise ValueError(f"An action is {self.robot_spec.action_size} finite numbers, not {action}.")
        poses, sticks = zip(*map(self.robot.sense, range(len(self._arms))), strict=True)
        stick = next((stick for stick in sticks if stick.in_use), sticks[0])
        if stick.in_use:
            action = self._operators_action(sticks, poses)
        else:
            action = action.clip(-1, 1)
            self._release_holds()
        commands = [
            action_to_command(action, arm, columns, pose, start)
            for (arm, columns), pose, start in zip(self._arms, poses, self._starts, strict=True)
        ]
        self.robot.command(*commands)
        for toggle, command in zip(self._toggles, commands, strict=True):
            toggle.note_command(command.opening)
        self._sent = (action, stick, self.robot.clock.stamp())

    def receive(self) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The second half of `step`."""
        action, stick, commanded_at = self._sent
        reading = self.robot.read()
        self._steps += 1
        reward, success = self._rewards[self._backward].step(reading)
        self._succeeded = success
        ended = success or reading.failed
        timed_out = not ended and self._steps >= self._max_steps
        if ended or timed_out:
            self.robot.hold()
        info = {
            "action": action,
            "success": success,
            "failed": ended and not success,
            "collided": reading.collided,
            "takeover": stick.in_use,
            "operator": stick.source,
            "commanded_at": commanded_at,
            "stick_moved_at": stick.moved_at,
            "peak_force": reading.peak_force,
            **self._describe(reading),
        }
        return self._observe(reading), reward, ended, timed_out, info

    def finish(self, success: bool) -> None:
        """Say how the episode ended, if a person has overruled the reward. Else `reset` goes by the reward."""
        if success and self.robot_spec.two_way:
            self._backward = not self._backward
        self._succeeded = False

    def close(self) -> None:
        """Hold the arm, and stop whatever `make_env` started."""
        close, self._on_close = self._on_close, lambda: None
        close()

    def _go_to_start(self, seed: int) -> None:
        self.robot.reset(seed)

    def _operators_action(self, sticks: Sequence[Stick], poses: Sequence[Pose]) -> NDArray[np.float32]:
        """One hand on one stick takes both arms: a policy must not go on with half of a joint motion."""
        action = np.zeros(self.robot_spec.action_size, np.float32)
        hands = zip(self._arms, sticks, poses, self._toggles, self._holds, strict=True)
        for (arm, columns), stick, pose, toggle, hold in hands:
            # The simulated operator steers every axis itself, and a wrench has no place to hold.
            steered = arm.wrench or stick.source == SIMULATED_OPERATOR
            action[columns.axes] = stick_to_action(stick.axes if steered else hold.steady(stick.axes, pose), pose)
            if columns.grip is not None:
                action[columns.grip] = toggle.action(stick.grip)
        return action

    def _release_holds(self) -> None:
        for hold in self._holds:
            hold.release()

    def _describe(self, reading: Reading) -> dict[str, Any]:
        return {
            "stamp": reading.stamp,
            "pose": [value for arm in reading.arms for value in arm.pose.as_list()],
            "joints": reading.arms[0].joints,
            "sensor": reading.undone if self._backward else reading.success,
            "full_frames": reading.full_frames,
            **({} if reading.privileged is None else {PRIVILEGED: reading.privileged}),
        }

    def _observe(self, reading: Reading) -> Observation:
        for toggle, arm in zip(self._toggles, reading.arms, strict=True):
            toggle.note_reading(arm.opening or 0.0)
        parts: list[Any] = []
        for (spec, _), arm, start in zip(self._arms, reading.arms, self._starts, strict=True):
            parts += [start.to_own_axes(start.offset_to(arm.pose)), arm.twist, arm.wrench]
            if spec.gripper:
                parts.append([arm.opening])
        if self.robot_spec.two_way:
            parts.append([self._backward])
        state = np.concatenate(parts)
        return {STATE: state.clip(-_STATE_BOUND, _STATE_BOUND).astype(np.float32), **reading.images}
