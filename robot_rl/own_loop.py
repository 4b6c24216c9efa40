"""Runs a skill inside a user's own control loop, with no ROS and no nodes."""

import os
import time
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.safety import SafetyFilter
from robot_rl.core.errors import ConfigError, RobotError
from robot_rl.core.frames import cut_view, to_jpeg
from robot_rl.core.pose import Pose, norm
from robot_rl.core.state import ArmState, Command, Reading, Stick
from robot_rl.jobs.build import build_env
from robot_rl.runs.policies import NOT_INHERITED, find_policy
from robot_rl.runs.skills import load_skill, with_own_detector
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config
from robot_rl.skills.call import Call
from robot_rl.skills.outcome import Outcome


class Skill:
    """A policy with its monitor, its success detector and its way back. `overrides` are as for `robot-rl serve`.

    Call `step` at `rate_hz`, and have an impedance controller with `gains` follow each command. Commands keep to the
    task's workspace and to `safety`'s speed and force, but no watchdog stands behind them: that is your controller's.
    """

    def __init__(self, policy: str | os.PathLike[str], *overrides: str) -> None:
        found = find_policy(Path(policy).absolute())
        config = load_config(overrides, {**found.config, **NOT_INHERITED}, runs_code_of=("reward",)).without_after()
        if config.task.gym or config.task.second_arm:
            raise ConfigError(f"A Skill drives one arm, and task={config.task.name} does not. See robot-rl serve.")
        config.spec.require_same(found.spec, f"The policy {found.path}")
        self._config = config = with_own_detector(found, config)
        self._robot, self._skill = _HandedRobot(config), load_skill(found.path, config)
        self._env, self._calls = build_env(config, self._robot), 0
        self._steps: Generator[None, None, Outcome] | None = None
        self.rate_hz, self.gains = config.task.rate_hz, config.task.gains
        self.cameras = sorted(set(map(config.spec.source_of, config.spec.cameras)))
        """The names under which `step` wants frames."""
        self.outcome: Outcome | None = None
        """That of the last call, or None while it runs."""

    def step(
        self, arm: ArmState, frames: Mapping[str, NDArray[np.uint8]], success: bool | None = None
    ) -> Command | None:
        """The next command, or None once the call has ended with an `outcome`. The step after that begins another.

        `frames` are whole RGB images of shape (H, W, 3), at any resolution. `success` is for `reward=sensor`.
        Raises `ValueError` for what is missing or malformed, and then nothing has changed.
        """
        self._robot.hand_in(self._reading(arm, frames, success))
        if self._steps is None:
            self._calls, self.outcome = self._calls + 1, None
            settings = self._config.serve.model_copy(update={"wait_for_help": 0.0})
            self._steps = Call("", self._skill, self._env, settings, self._calls).steps()
        try:
            next(self._steps)
        except StopIteration as end:
            self._steps, self.outcome = None, end.value
            return None
        return self._robot.commanded

    def cancel(self) -> None:
        """End the call under way, if there is one."""
        if self._steps:
            self._steps.close()
            self._steps, self.outcome = None, Outcome("cancelled")

    def _reading(self, arm: ArmState, frames: Mapping[str, NDArray[np.uint8]], success: bool | None) -> Reading:
        config, spec = self._config, self._config.spec
        twist, wrench = np.asarray(arm.twist, np.float64), np.asarray(arm.wrench, np.float64)
        numbers = [*arm.pose.as_list(), *twist.ravel(), *wrench.ravel(), arm.opening or 0.0, *arm.joints.values()]
        if not (twist.shape == wrench.shape == (6,) and np.isfinite(numbers).all()):
            raise ValueError(
                "The arm's pose, its joints, its six values of twist and its six of wrench must be finite."
            )
        if abs(norm(arm.pose.quaternion) - 1) > 1e-2:
            raise ValueError("The pose's quaternion must be of unit length: x, y, z, w.")
        if config.task.gripper and (arm.opening is None or not 0 <= arm.opening <= 1):
            raise ValueError("This skill works a gripper, so it needs the opening, from 0 to 1.")
        if success is None and "sensor" in config.reward_sources:
            raise ValueError("This skill was trained with reward=sensor. Give success=, or the Skill another reward=.")
        for name in self.cameras:
            frame = frames.get(name)
            if not (isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,)):
                raise ValueError(f"frames['{name}'] must be an RGB image: uint8, of shape (H, W, 3).")
        images = {name: cut_view(frames[spec.source_of(name)], view) for name, view in spec.cameras.items()}
        state = ArmState(arm.pose.normalised(), twist, wrench, arm.opening, dict(arm.joints))
        whole = {name: to_jpeg(frames[name]) for name in self.cameras if config.agent.base.may_see_frames}
        return Reading(time.time(), [state], images, bool(success), norm(wrench[:3]), full_frames=whole)


class _HandedRobot:
    """A `Robot` whose readings are handed in, and whose commands are taken out."""

    steady, stamp = staticmethod(time.monotonic), staticmethod(time.time)
    needs_person = stick_has_moved = backward = False
    stop_ids: Sequence[str] = ()
    commanded: Command

    def __init__(self, config: Config) -> None:
        task, self._period, self.clock = config.task, config.spec.period, self
        self._limits = SafetyFilter(task.workspace, config.safety, task.gains, self._period)
        self._stop_force = config.safety.stop_force

    def hand_in(self, reading: Reading) -> None:
        self._reading = reading

    def read(self) -> Reading:
        if (force := self._reading.peak_force) > self._stop_force:
            raise RobotError(f"A force of {force:.0f} N is above safety.stop_force.")
        return self._reading

    def sense(self, arm: int = 0) -> tuple[Pose, Stick]:
        return self._reading.arms[0].pose, Stick()

    def command(self, *commands: Command) -> None:
        (command,), (arm,) = commands, self._reading.arms
        target = self._limits.step(arm.pose, command.pose, arm, self._period)
        wrench = None if command.wrench is None else self._limits.wrench(command.wrench, target, arm)
        self.commanded = Command(target, command.opening, wrench)

    def select(self, task: str) -> None:
        """It has one task."""

    def hold(self) -> None:
        """The user's controller holds once commands cease."""

    def _unavailable(self, *arguments: object, **named: object) -> None:
        raise RobotError("In your own loop the arm is yours to reset, to stop and to recover.")

    reset = idle = stop = recover = _unavailable
