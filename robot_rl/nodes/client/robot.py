"""A `Robot` over a cell's topics and services."""

import logging
import math
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import NoReturn

import numpy as np
from std_msgs.msg import Bool

from robot_rl.control.interruptions import STALL_SECONDS, InterruptionWatch
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.pose import Pose
from robot_rl.core.seeds import arm_seed
from robot_rl.core.state import Command, Reading, Stick
from robot_rl.nodes.client.arm_link import SILENT_SECONDS, ArmLink
from robot_rl.nodes.client.frames import FrameListener
from robot_rl.nodes.common.base import JobNode, ros_context
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.processes.job import Job
from robot_rl.settings.cell_fit import require_fit
from robot_rl.settings.config import Config

_CATCH_UP_SECONDS = 0.02
_EARLY = 0.15  # of a period: how early a frame may be and still start the next step
# A command leaves no sooner than this after its frame, and than this share of a period after the last. Rendering
# and inference take 7 to 20 ms, and their jitter would otherwise go straight into the period.
_COMMAND_PHASE, _SHORTEST_PERIOD = 0.017, 0.95
_SCENE_SECONDS = 5.0  # for which a reset waits for a real scene to be laid out
_RELEASE_SECONDS = 0.1  # for the arm's node to act on its timeout
_OTHER_ARM = "the other arm has stopped"
_log = logging.getLogger("robot_rl.nodes")


class RosRobot:
    """Spins its node only inside its own calls, so nothing changes under its caller's hands."""

    def __init__(
        self,
        node: JobNode,
        check_quit: Callable[[], None] = lambda: None,
        interruptions: InterruptionWatch | None = None,
    ) -> None:
        """`check_quit` is called during long waits, and may raise to end them.

        Without `interruptions` its caller may take any time between steps, as a user's own program does.
        """
        self._node, self._check_quit, self.clock = node, check_quit, node.clock
        self._minds_stalls = interruptions is not None and node.config.robot.attended
        self._interruptions = interruptions or InterruptionWatch(node.clock, False, lambda: False)
        self._reset_moved_at = -math.inf
        self._use(node.config)
        self._joins = node.config.robot.kind == "cell"
        self.arms = [ArmLink(node, index) for index in range(len(self._spec.arms))]
        self._frames = FrameListener(node)
        self._success = Latest(node, Bool, "success")
        two_way = any(config.task.two_way for config in node.job.cell_tasks.values())
        self._undone = Latest(node, Bool, "success/backward") if two_way else None
        self._episode = LatestStatus(node, "twin/episode")
        self._sensors = [sensor for sensor in (self._success, self._undone) if sensor]
        self._not_before = self._due = self._spun_at = self._commanded_at = self._not_again_before = -math.inf
        self.backward = False

    @property
    def _needed_sensors(self) -> list[Latest]:
        if not self._reads_sensor:
            return []
        return self._sensors if self._spec.two_way else [self._success]

    @property
    def cell_id(self) -> str:
        return self.arms[0].controller.content.get("cell_id", "")

    @property
    def needs_person(self) -> bool:
        return any(arm.needs_person for arm in self.arms)

    @property
    def released(self) -> bool:
        return any(arm.controller.content["mode"] == "released" for arm in self.arms)

    @property
    def stop_ids(self) -> list[str]:
        return [arm.stop_id for arm in self.arms]

    @property
    def stick_has_moved(self) -> bool:
        return any(arm.teleop.has_moved for arm in self.arms)

    def connect(self, keep_video: bool = False) -> None:
        """Wait for every topic and service, and check that the cell fits."""
        self._wait_for_cell()
        cells = [Config.model_validate(arm.cell_config.content) for arm in self.arms]
        for index, (arm, cell) in enumerate(zip(self.arms, cells, strict=True)):
            for config in self._node.job.cell_tasks.values() if self._joins else [self._config]:
                require_fit(cell, config, index)
            if cell.teleop.has_node and not self._config.teleop.has_node:
                arm.teleop.buttons = cell.teleop.buttons  # the device's own layout
        self._frames.images()
        base_looks = any(config.agent.base.may_see_frames for config in self._node.job.cell_tasks.values())
        if base_looks or (keep_video and cells[0].camera.keep_video and self._config.camera.keep_video):
            self._frames.listen_to_full(cells[0].camera.used_sources)
            self._wait_for_cell()
        if self._joins:
            self._refuse_second_actor()

    def _wait_for_cell(self) -> None:
        node, seconds = self._node, self._config.robot.connect_timeout
        deadline = self.clock.steady() + seconds
        while not node.spin_until(lambda: self._check_quit() or not self._missing(), min(5.0, seconds)):
            missing = f"{', '.join(self._missing())} in namespace {node.job.namespace}"
            if self.clock.steady() >= deadline:
                raise RobotRLError(
                    f"Gave up after the {seconds:g} s of robot.connect_timeout, waiting for {missing}."
                    + node.cells_elsewhere()
                )
            _log.info("Waiting for %s.", missing)

    def select(self, task: str) -> None:
        """A cell that was joined has the limits of one task, which all of ours fit."""
        self.hold()
        for arm in () if self._joins else self.arms:
            arm.ask("select", task)
        if config := self._node.job.cell_tasks.get(task):
            self._use(config)
            self._frames.select(task)
        # The arm is held, so the frames at hand will do, and the first command need not wait for the next.
        self._not_before = self._due = -math.inf
        self._forget_episode()

    def release(self) -> None:
        """Let another controller move the arms. It returns once they are no longer held."""
        if self._joins:
            raise RobotError("The cell was started by another command, and keeps its arm.")
        for arm in self.arms:
            arm.ask("release")
        self.idle(self._config.robot.target_timeout + _RELEASE_SECONDS)

    def take(self) -> None:
        for arm in () if self._joins else self.arms:
            arm.ask("take")

    def reset(self, seed: int) -> None:
        """One arm after the other, the first last: its reset lays out the scene."""
        for index, arm in reversed(list(enumerate(self.arms))):
            self._watch()
            self._reset_moved_at = self.clock.steady()
            try:
                arm.reset(arm_seed(seed, index), partial(self._watch_reset, arm))
            except RobotError:
                raise
            except BaseException:
                self.stop("whoever asked for the reset has gone away")
                raise
        self._not_before, self._due = self.clock.stamp(), -math.inf
        self._forget_episode()
        for sensor in self._sensors:
            sensor.message = None

    def _use(self, config: Config) -> None:
        self._config, self._spec, self._reads_sensor = config, config.spec, "sensor" in config.reward_sources

    def _forget_episode(self) -> None:
        for arm in self.arms:
            arm.peak_force = 0.0
            arm.teleop.clear_grip()

    def read(self) -> Reading:
        """Step on a frame's arrival. A timer of our own would add up to a period to the frame's age."""
        period = self._spec.period
        earliest = max(self._due - _EARLY * period, self._not_before)

        def arrived() -> bool:
            self._watch()
            for sensor in self._needed_sensors:
                if not sensor.message:
                    return False
            return self._frame_stamp() >= earliest and self._pose_stamp() >= self._not_before and self._frames.whole

        if not self._node.spin_until(arrived, period + 2 * SILENT_SECONDS):
            self.stop("frames or poses arrive with old stamps")
            raise RobotError("Frames or poses arrive with old stamps. Check their drivers and clocks.")
        self._spun_at, stamp, states = self.clock.steady(), self._frame_stamp(), [arm.state() for arm in self.arms]
        # Keep to the schedule, so that a camera faster than the policy does not make the rate drift.
        self._due = (self._due if abs(stamp - self._due) < period / 2 else stamp) + period
        peak_force = 0.0
        for arm in self.arms:
            peak_force, arm.peak_force = max(peak_force, arm.peak_force), 0.0
        images, full_frames = self._frames.images(), self._frames.full_frames()
        return Reading(
            stamp,
            states,
            images,
            _says_yes(self._success),
            peak_force,
            _says_yes(self._undone),
            full_frames,
            failed=self._episode.content.get("failed", False),
            collided=self._episode.content.get("collided"),
        )

    def sense(self, arm: int = 0) -> tuple[Pose, Stick]:
        if self.clock.steady() - self._spun_at > _CATCH_UP_SECONDS:
            self.idle(_CATCH_UP_SECONDS / 4)
        return self.arms[arm].pose(), self.arms[arm].teleop.stick()

    def command(self, *commands: Command) -> None:
        now = self.clock.steady()
        due = max(now + self._frame_stamp() + _COMMAND_PHASE - self.clock.stamp(), self._not_again_before)
        time.sleep(min(max(due - now, 0.0), _COMMAND_PHASE))
        self._raise_if_interrupted()
        self._not_again_before = self.clock.steady() + _SHORTEST_PERIOD * self._spec.period
        for arm in self.arms:
            arm.teleop.clear_grip()
        self._send(*commands)

    def _send(self, *commands: Command) -> None:
        self._not_before, self._commanded_at = self.clock.stamp(), self.clock.steady()
        for arm, command in zip(self.arms, commands, strict=True):
            arm.send(command, self._not_before)

    def hold(self) -> None:
        # After the timeout the controller holds by itself.
        if self.clock.steady() - self._commanded_at < self._config.safety.command_timeout:
            self._send(*(Command(self.sense(arm)[0], wrench=np.zeros(6)) for arm in range(len(self.arms))))
        self._commanded_at = -math.inf

    def idle(self, seconds: float) -> None:
        self._node.spin_for(seconds)
        self._spun_at = self.clock.steady()
        if interruption := self._interruptions.take():
            self.stop(interruption, needs_person=True)

    def stop(self, reason: str, needs_person: bool = False) -> None:
        # A controller that is silent would keep the other waiting.
        for arm in sorted(self.arms, key=lambda arm: arm.controller.age):
            arm.stop(reason, needs_person)

    def recover(self, confirmed: Sequence[str] = ()) -> None:
        beat = self._interruptions.beat
        self._interruptions.require_running()
        for arm in self.arms:
            arm.clear_fault(beat)  # first, because an arm that has lost its connection is silent until it is recovered
        if not self._node.spin_until(lambda: not self._silent(), SILENT_SECONDS):
            raise RobotError(f"Nothing arrives on {self._silent()}.")
        self._raise_if_interrupted()
        for index, arm in enumerate(self.arms):
            arm.recover(confirmed[index] if confirmed else "", beat)

    def _frame_stamp(self) -> float:
        stamp = self._frames.stamp
        return self._pose_stamp() if stamp is None else stamp

    def _pose_stamp(self) -> float:
        return min([arm.stamp for arm in self.arms])

    def _silent(self) -> str:
        """The topics that should be arriving and are not."""
        frame_timeout = max(self._config.camera.timeout, 2 * self._spec.period)
        silent = [frames.topic for frames in self._frames.topics if frames.age > frame_timeout]
        for arm in self.arms:
            silent += arm.silent()
        for sensor in self._needed_sensors:
            if sensor.age > SILENT_SECONDS:
                silent.append(sensor.topic)
        return ", ".join(silent)

    def _missing(self) -> list[str]:
        silent = self._silent() or ", ".join(self._frames.unheard())
        return [*filter(None, [silent]), *(name for arm in self.arms for name in arm.missing())]

    def _watch(self) -> None:
        self._raise_if_interrupted()
        # If this process was the one that stalled, the messages are there and only need taking.
        if self._silent() and not self._node.spin_until(lambda: not self._silent(), _CATCH_UP_SECONDS):
            self._abort(f"nothing arrives on {self._silent()}")
        if stopped := [arm for arm in self.arms if arm.stop_reason]:
            cause = min(stopped, key=lambda arm: arm.stop_reason == _OTHER_ARM)
            error = RobotError(f"The {cause.prefix}controller has stopped: {cause.stop_reason}.")
            for arm in self.arms:
                if arm not in stopped:
                    arm.stop(_OTHER_ARM)
            raise error

    def _watch_reset(self, moving: ArmLink) -> None:
        self._check_quit()
        self._watch()
        # A reset hears only its own arm's stick, and a person must not have to pick the right one.
        if any(arm.teleop.stick().active for arm in self.arms if arm is not moving):
            self.stop("teleop input aborted the reset")
            raise RobotError("Teleop input aborted the reset.")
        robot, now = self._config.robot, self.clock.steady()
        patience = STALL_SECONDS + (_SCENE_SECONDS if robot.scene_node and robot.kind != "twin" else 0.0)
        if self._minds_stalls and now - self._reset_moved_at > patience:
            self._abort(f"the reset stood still for {patience:g} s", needs_person=True)
        if moving.controller.content["mode"] == "reset":
            self._reset_moved_at = now

    def _raise_if_interrupted(self) -> None:
        if interruption := self._interruptions.take():
            self._abort(interruption, needs_person=True)

    def _abort(self, reason: str, needs_person: bool = False) -> NoReturn:
        self.stop(reason, needs_person)
        raise RobotError(f"Stopped the arm, because {reason}.")

    def _refuse_second_actor(self) -> None:
        """Only a fresh status counts, so that a frozen actor can be replaced."""
        statuses = [LatestStatus(self._node, f"{arm.prefix}actor/status") for arm in self.arms]
        statuses.append(LatestStatus(self._node, "skills/status"))

        def heard_another() -> bool:
            stamps = [status.content["stamp"] for status in statuses if status.content]
            return any(self.clock.stamp() - stamp < SILENT_SECONDS for stamp in stamps)

        if self._node.spin_until(heard_another, 1.5 * SILENT_SECONDS):
            raise RobotRLError(f"Another actor is driving the cell in namespace {self._node.job.namespace}.")


def _says_yes(sensor: Latest | None) -> bool:
    """A sensor that the reward does not need may be absent, or fall silent."""
    return bool(sensor and sensor.message and sensor.message.data and sensor.age <= SILENT_SECONDS)


@contextmanager
def connect(job: Job, check_nodes: Callable[[], None]) -> Iterator[RosRobot]:
    """A connected robot on a node of its own, for a user's program."""
    with ros_context() as context, closing(JobNode(f"robot_env_{uuid.uuid4().hex[:8]}", job, context)) as node:
        robot = RosRobot(node, check_nodes)
        robot.connect()
        yield robot
