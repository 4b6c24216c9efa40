"""`transport=local`: the twin, controller, reset and operator in one process, on simulated time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robot_rl.acting.status import ActorStatus
from robot_rl.control.controller import Source
from robot_rl.control.joint_limits import JointLimitWatch
from robot_rl.control.teleop import TeleopMux
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.seeds import arm_seed
from robot_rl.core.state import SIMULATED_OPERATOR, ArmState, Command, Reading, Stick
from robot_rl.jobs.build import build_controller, build_limits, build_reset
from robot_rl.runs.chains import chained_tasks
from robot_rl.settings.cell_tasks import Tasks
from robot_rl.settings.config import Config
from robot_rl.settings.twins import build_twin
from robot_rl.twin.arm import TwinArm
from robot_rl.twin.cameras import Cameras
from robot_rl.twin.privileged import privileged_state
from robot_rl.twin.realistic_operator import OPERATORS
from robot_rl.twin.simulation import TICK


class SimulatedClock:
    """Time that passes only when the twin ticks."""

    def __init__(self) -> None:
        self.ticks = 0

    def steady(self) -> float:
        return self.ticks * TICK

    def stamp(self) -> float:
        return self.steady()


class LockstepArm:
    """One arm of the twin, with its own controller and teleop."""

    def __init__(self, config: Config, simulated: TwinArm, clock: SimulatedClock) -> None:
        self.config, self.simulated, self._clock = config, simulated, clock
        self.controller = build_controller(config, clock)
        self.teleop = TeleopMux(config.teleop.timeout, clock, gripper=config.task.gripper)
        self._joint_limits = JointLimitWatch(simulated.joint_ranges)

    def state(self) -> ArmState:
        arm = self.simulated
        return replace(arm.state, joints=dict(zip(arm.joint_names, arm.joints()[0].tolist(), strict=True)))

    def request(self, source: Source, command: Command) -> None:
        controller, stamp = self.controller, self._clock.stamp()
        controller.request(source, command.pose, self.config.robot.base_frame, stamp)
        if command.opening is not None and controller.request_gripper(source, [command.opening]):
            self.simulated.set_gripper(command.opening)
        if command.wrench is not None:
            controller.request_wrench(command.wrench, stamp)

    def control(self) -> None:
        """Answer the arm's new state."""
        controller, arm = self.controller, self.simulated
        controller.report_arm_fault(arm.fault)
        if target := controller.update(arm.state):
            arm.set_target(target)
        if self.config.task.wrench:
            arm.set_wrench(controller.wrench)
        arm.set_gains(controller.gains)
        self._joint_limits.observe(arm.joint_names, arm.joints()[0].tolist())


class LockstepRobot:
    """A `Robot` that passes between the cell's objects what their nodes would publish, in the same order."""

    def __init__(
        self, config: Config, status: ActorStatus, demonstrate: bool = False, tasks: Tasks | None = None
    ) -> None:
        """Unless the cell's `tasks` are given, they are the config's own and those that `task.after` names."""
        self._config, self._status, task = config, status, config.task
        self._tasks = tasks or chained_tasks(config)
        self.clock, self.backward = SimulatedClock(), False
        self.twin = build_twin(config)
        self._cameras: dict[str, Cameras] = {}
        self.cameras = self._cameras_of(config)
        self.arms = [LockstepArm(*each, self.clock) for each in zip(config.arms, self.twin.arms, strict=True)]
        self._operator = None
        if config.teleop.kind == "simulated":
            self._operator = OPERATORS[task.operator](self.twin.scene, task.action_scale, demonstrate)
        self._ticks_per_step = round(config.spec.period / TICK)
        self._peak_force, self._resets = 0.0, 0
        self._tick()

    @property
    def needs_person(self) -> bool:
        return any(arm.controller.needs_person for arm in self.arms)

    @property
    def stop_ids(self) -> list[str]:
        return [arm.controller.stop_id for arm in self.arms]

    @property
    def stick_has_moved(self) -> bool:
        return any(arm.teleop.has_moved for arm in self.arms)

    def select(self, task: str) -> None:
        if not (config := self._tasks.get(task)):
            for arm in self.arms:
                arm.controller.select(None)
            return
        for arm, its_config in zip(self.arms, config.arms, strict=True):
            arm.controller.select(build_limits(its_config))
            arm.config = its_config
        self._config, self._ticks_per_step = config, round(config.spec.period / TICK)
        self.cameras, self._peak_force = self._cameras_of(config), 0.0
        self.twin.adopt(config.task.twin_scene())
        self.twin.begin_episode()

    def reset(self, seed: int) -> None:
        """One arm after the other, the first last: its reset lays out the scene."""
        clock = self.clock
        for index, arm in reversed(list(enumerate(self.arms))):
            motion = build_reset(arm.config, arm_seed(seed, index), clock, self._resets)
            while pose := motion.step(arm.simulated.state, clock.steady(), arm.teleop.stick()):
                self._raise_if_stopped()
                arm.request("reset", Command(pose, motion.opening))
                self._tick()
            arm.teleop.clear_grip()
        if self._config.task.reset.scene:
            self.twin.lay_out(seed)
        while any(arm.controller.mode == "reset" for arm in self.arms):
            self._tick()
        self.twin.begin_episode()
        self._peak_force, self._resets = 0.0, self._resets + 1

    def read(self) -> Reading:
        for _ in range(self._ticks_per_step):
            self._tick()
        self._raise_if_stopped()
        twin, peak_force, self._peak_force = self.twin, self._peak_force, 0.0
        states = [arm.state() for arm in self.arms]
        undone = self._config.task.two_way and twin.succeeded(backward=True)
        truth = privileged_state(twin) if self._config.agent.network.privileged else None
        return Reading(
            self.clock.stamp(),
            states,
            self.cameras.capture(),
            twin.succeeded(),
            peak_force,
            undone,
            privileged=truth,
            failed=twin.failed,
            collided=twin.collided,
        )

    def sense(self, arm: int = 0) -> tuple[Pose, Stick]:
        return self.twin.arms[arm].state.pose, self.arms[arm].teleop.stick()

    def command(self, *commands: Command) -> None:
        for arm, command in zip(self.arms, commands, strict=True):
            arm.teleop.clear_grip()
            arm.request("command", command)

    def hold(self) -> None:
        for arm in self.arms:
            if arm.controller.mode == "command":
                arm.request("command", Command(arm.simulated.state.pose, wrench=np.zeros(6)))

    def idle(self, seconds: float) -> None:
        for _ in range(max(1, round(seconds / TICK))):
            self._tick()

    def stop(self, reason: str, needs_person: bool = False) -> None:
        for arm in self.arms:
            arm.controller.stop(reason, "interruption" if needs_person else "fault")

    def recover(self, confirmed: Sequence[str] = ()) -> None:
        for arm in self.arms:
            arm.simulated.recover()
        self._tick()
        for index, arm in enumerate(self.arms):
            arm.controller.recover(confirmed[index] if confirmed else "")

    def close(self) -> None:
        for cameras in self._cameras.values():
            cameras.close()

    def _cameras_of(self, config: Config) -> Cameras:
        views = config.spec.cameras
        if (key := repr(views)) not in self._cameras:
            self._cameras[key] = Cameras(self.twin, views, config.robot.blank_cameras)
        return self._cameras[key]

    def _raise_if_stopped(self) -> None:
        for arm in self.arms:
            if arm.controller.mode == "stopped":
                self.stop("the other arm has stopped")
                raise RobotError(f"The controller has stopped: {arm.controller.stop_reason}.")

    def _tick(self) -> None:
        clock = self.clock
        self.twin.turn(self.backward)
        self.twin.tick()
        clock.ticks += 1
        for arm in self.arms:
            self._peak_force = max(self._peak_force, norm(arm.simulated.state.wrench[:3]))
            arm.control()
        if self._operator:
            self._operator.attend(self._status.start_seed if self._status.phase == "acting" else None)
            inputs = self._operator.inputs(lambda: self.twin.truth(self.backward), clock.steady())
            for arm, done in zip(self.arms, inputs, strict=True):
                arm.teleop.report(SIMULATED_OPERATOR, done.axes.tolist(), clock.stamp(), done.buttons())
