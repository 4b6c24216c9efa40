"""Lets the operator move the arm between episodes. Nothing is recorded."""

import numpy as np

from robot_rl.control.action import GripperToggle, action_to_gripper, action_to_target, stick_to_action
from robot_rl.control.axis_hold import AxisHold
from robot_rl.core.protocols import Robot
from robot_rl.core.spec import Spec
from robot_rl.core.state import Command

_MAX_PUSH = 0.5  # of an episode's: whoever jogs is often near the arm, or has a part stuck


class Jog:
    """Its commands pass the controller's limits like any others."""

    def __init__(self, robot: Robot, spec: Spec) -> None:
        self._robot, self._scales = robot, [arm.action_scale for arm, _ in spec.layout]
        self._holds, self._toggles = list(map(AxisHold, self._scales)), [GripperToggle() for _ in self._scales]
        self._moving = False

    def step(self) -> bool:
        """Follow the sticks for one control period, or say that they are at rest. Raises `RobotError` on a stop."""
        robot, arms = self._robot, range(len(self._scales))
        if not any(robot.sense(arm)[1].in_use for arm in arms):
            self.rest()
            return False
        if not self._moving:
            self._moving = True
            self._read()
        robot.command(*map(self._command, arms))
        self._read()
        return True

    def rest(self) -> None:
        if self._moving:
            self._moving = False
            self._robot.hold()
        for hold in self._holds:
            hold.release()

    def end(self) -> None:
        """Something else may move the fingers before the next jog."""
        self.rest()
        for toggle in self._toggles:
            toggle.forget()

    def _read(self) -> None:
        for toggle, arm in zip(self._toggles, self._robot.read().arms, strict=True):
            toggle.note_reading(arm.opening or 0.0)

    def _command(self, arm: int) -> Command:
        (pose, stick), toggle = self._robot.sense(arm), self._toggles[arm]
        axes = stick.axes * _MAX_PUSH / max(_MAX_PUSH, np.abs(stick.axes).max())
        action = stick_to_action(self._holds[arm].steady(axes, pose), pose)
        toggle.note_command(opening := action_to_gripper(toggle.action(stick.grip)))
        return Command(action_to_target(action, pose, self._scales[arm]), opening)
