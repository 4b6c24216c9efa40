"""The whole configuration, typed."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.console.settings import ConsoleSettings
from robot_rl.control.reset import ResetSettings
from robot_rl.control.safety import SafetySettings
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Pose
from robot_rl.core.settings import ROS_NAME, Settings
from robot_rl.core.spec import ARMS, ArmSpec, Spec
from robot_rl.core.units import Factor, Minutes, Plausible, Seconds, Unit
from robot_rl.drivers.stick import TeleopSettings
from robot_rl.learning.settings import AgentSettings
from robot_rl.outside.env import probe_spec
from robot_rl.settings.aliases import with_current_names
from robot_rl.settings.fleet import FleetSettings
from robot_rl.settings.hardware import CameraSettings, RobotSettings
from robot_rl.settings.task import TaskSettings
from robot_rl.skills.settings import ServeSettings

_TWIN_RATE = 50


class StopSettings(Settings):
    """When training ends."""

    robot_minutes: Minutes | None = Field(None, gt=0, le=100_000)
    """The budget, counted across resumes. Giving it turns the other two rules off."""
    streak: int = Field(50, ge=1)
    """Successes in a row without an intervention that end training."""
    give_up_minutes: Minutes = Field(120.0, gt=0, le=100_000)
    """Training fails after this much robot time without a streak."""


class LogSettings(Settings):
    """What a run writes besides its episodes."""

    wandb: Literal["disabled", "offline", "online"] = "disabled"
    """Also log to Weights & Biases."""
    snapshot_seconds: Annotated[Seconds, Plausible(1, 1e9)] = Field(60.0, ge=1)
    """Robot time between snapshots."""


class RecoverySettings(Settings):
    """What becomes of a job when a part of it fails."""

    restarts: int = Field(5, ge=0, le=1000)
    """Of each node within ten minutes. One more ends the command, and 0 turns restarts off."""
    frozen_seconds: Seconds = Field(20.0, ge=3, le=3600)
    """A node that is silent this long is restarted. The learner gets ten times as long."""
    learner_seconds: Seconds = Field(120.0, ge=1, le=86400)
    """The learner's silence that pauses the run."""
    free_gb: Annotated[float, Unit("GB")] = Field(0.2, ge=0, le=100_000)
    """No episode begins with less space left."""


class Config(Settings):
    """Everything that a command needs. Checking it runs none of the code that it names."""

    task: TaskSettings
    robot: RobotSettings
    camera: CameraSettings
    teleop: TeleopSettings
    reward: RewardSettings
    agent: AgentSettings
    safety: SafetySettings = SafetySettings()
    stop: StopSettings = StopSettings()
    log: LogSettings = LogSettings()
    console: ConsoleSettings = ConsoleSettings()
    recovery: RecoverySettings = RecoverySettings()
    fleet: FleetSettings = FleetSettings()
    serve: ServeSettings = ServeSettings()
    seed: int = Field(0, ge=0, lt=1 << 32)
    """Fixes starts, the simulated operator and the learner. Demos, training and trials never share a start."""
    transport: Literal["ros", "local"] = "ros"
    """`local` runs the twin in lockstep, without ROS."""
    namespace: str | None = None
    """Unless it is given, unique for a run with its own twin, and `robot_rl` for an arm under ros2_control."""
    rviz: bool = False
    """Open RViz beside the nodes. A policy does not bring this from its training."""
    demo_episodes: int = Field(20, ge=0, le=10_000)
    """That `train` records first on the twin, in lockstep."""
    eval_episodes: int = Field(100, ge=0, le=100_000)
    """That `train` scores last on the twin, in lockstep."""
    episodes: int | None = Field(None, ge=1, le=100_000)
    """For `record`, `eval` and `deploy`, which each have their own default."""
    min_success: Factor | None = Field(None, gt=0, le=1)
    """The share of successes below which `eval`, `deploy` and `accept` exit with status 1."""

    @model_validator(mode="before")
    @classmethod
    def _follow_renames(cls, keys: Any) -> Any:
        return with_current_names(keys) if isinstance(keys, dict) else keys

    @field_validator("namespace")
    @classmethod
    def _check_namespace(cls, namespace: str | None) -> str | None:
        if namespace and not re.fullmatch(rf"/|/?{ROS_NAME}(/{ROS_NAME})*", namespace):
            raise ValueError("a ROS namespace holds letters, digits and underscores, and starts with a letter")
        return namespace

    @model_validator(mode="after")
    def _check(self) -> "Config":
        if self.task.gym:
            self._check_gym_task(self.task.gym.dense)
            return self
        if self.transport == "local":
            self._check_lockstep()
        if self.robot.kind == "twin":
            self._check_twin()
        if self.robot.has_driver:
            self._check_real_cell()
        if self.teleop.kind == "console" and not self.console.enabled:
            raise ConfigError("teleop=console drives from the console's page, so it needs console.enabled=true.")
        self.reward.check(self.task.goal, self.camera.names, self.task.two_way)
        if self.safety.command_timeout < 1.5 / self.task.rate_hz:
            raise ConfigError(
                f"At task.rate_hz={self.task.rate_hz:g} the arm would hold between commands. "
                f"Set safety.command_timeout to {1.5 / self.task.rate_hz:.2f} or more."
            )
        return self

    def _check_gym_task(self, dense: bool) -> None:
        misfits = {
            "transport=ros": self.transport == "ros",
            f"robot={self.robot.kind}": self.robot.kind != "twin",
            "robot.attended=true": self.robot.attended,
            "robot.blank_cameras=true": self.robot.blank_cameras,
            "the twin's realism switches": bool(self.robot.switches_on),
            f"teleop={self.teleop.kind}": self.teleop.kind not in ("simulated", "none"),
            f"reward={self.reward.kind}": self.reward.kind != "auto",
            "camera settings": bool(self.camera.names),
        }
        for setting, present in misfits.items():
            if present:
                raise ConfigError(
                    f"task={self.task.name} is a Gymnasium environment, which runs in this process with its own "
                    f"observations and rewards. It cannot take {setting}."
                )
        if dense and self.agent.value_range == (0, 1):
            raise ConfigError(
                "agent.value_range=[0,1] suits a reward of 1 for success, and task.gym.success is not set. "
                "Give the range of the environment's returns, or null."
            )

    def _check_lockstep(self) -> None:
        if self.robot.kind != "twin":
            raise ConfigError(
                f"transport=local runs the twin in this process. robot={self.robot.kind} needs transport=ros."
            )
        if self.robot.attended or self.teleop.kind not in ("simulated", "none") or "button" in self.reward_sources:
            raise ConfigError("transport=local has no topics or services, so no person can start it or take over.")
        if self.camera.used_sources:
            raise ConfigError("transport=local has only the twin's cameras, so camera.sources must be empty.")

    def _check_real_cell(self) -> None:
        if self.teleop.kind == "simulated":
            raise ConfigError(f"teleop=simulated needs the twin's ground truth, which robot={self.robot.kind} lacks.")
        if self.task.wrench:
            raise ConfigError(
                f"task.wrench needs an arm that follows target_wrench, and robot={self.robot.kind} does not."
            )
        if self.task.second_arm:
            raise ConfigError(
                "A command starts one real arm. For task.second_arm, run a cell for each, and give robot=cell."
            )
        if self.task.moves_gripper and self.robot.gripper.kind == "none":
            raise ConfigError("This task moves a gripper, and robot.gripper.kind is 'none'.")
        if missing := sorted(set(map(self.spec.source_of, self.camera.names)) - self.camera.sources.keys()):
            raise ConfigError(
                f"camera.sources has no '{missing[0]}'. Give camera=realsense, camera=none or camera=FILE.yaml."
            )

    def _check_twin(self) -> None:
        ticks = _TWIN_RATE / self.task.rate_hz
        if not math.isclose(ticks, round(ticks)):
            raise ConfigError(
                f"task.rate_hz={self.task.rate_hz:g} does not divide the twin's {_TWIN_RATE} Hz. "
                f"The nearest that does is {_TWIN_RATE / round(ticks):.12g}."
            )

    @property
    def reward_kind(self) -> str:
        """`reward.kind`, with `auto` resolved: a goal's pose, else a scene's sensor, else the operator's button."""
        return self._automatic_reward if self.reward.kind == "auto" else self.reward.kind

    @property
    def reward_sources(self) -> set[str]:
        """The kinds of source that the reward draws on."""
        return self.reward.sources(self._automatic_reward)

    @property
    def _automatic_reward(self) -> str:
        return "pose" if self.task.goal else "sensor" if self.task.scene or self.task.gym else "button"

    @property
    def runs_in_lockstep(self) -> bool:
        """Whether the twin alone can stand for this cell, with no device and no person's verdict."""
        return self.robot.kind == "twin" and not self.camera.used_sources and "button" not in self.reward_sources

    @property
    def arms(self) -> list["Config"]:
        """The config of each arm's own controller and reset."""
        return [self.model_copy(update={"task": task}) for task in self.task.arms]

    def without_simulated_operator(self) -> "Config":
        """This config, for a policy that is to act alone. A person's teleop stays."""
        return self._with_teleop("none") if self.teleop.kind == "simulated" else self

    def without_after(self) -> "Config":
        """This config, for a task that begins at its own reset, or wherever it is called."""
        return self.model_copy(update={"task": self.task.model_copy(update={"after": None})})

    def in_lockstep(self, teleop: Literal["simulated", "none"]) -> "Config":
        """This twin's config, for side work that should take no real time and no person."""
        robot = self.robot.model_copy(update={"attended": False})
        return self._with_teleop(teleop).model_copy(update={"transport": "local", "robot": robot})

    def around(self, pose: Pose, metres: float, radians: float, speed_scale: float) -> "Config":
        """The config of a slow controller whose workspace is centred on `pose`, whatever the task's is."""
        task = TaskSettings(
            name=self.task.name,
            gains=self.task.gains,
            workspace=self.task.workspace.around(pose, metres, radians),
            reset=ResetSettings(position=tuple(pose.position)),
        )
        changes = {
            "task": task,
            "safety": self.safety.slowed(speed_scale),
            "robot": RobotSettings(kind="cell", base_frame=self.robot.base_frame),
            "reward": RewardSettings(kind="button"),
        }
        return self._with_teleop("none").model_copy(update=changes)

    def _with_teleop(self, kind: str) -> "Config":
        return self.model_copy(update={"teleop": self.teleop.model_copy(update={"kind": kind, "driver": None})})

    @property
    def spec(self) -> Spec:
        """Raises `ConfigError` if the task is a Gymnasium environment that cannot be made or learned."""
        if self.task.gym:
            return probe_spec(self.task.gym, self.task.rate_hz)
        task = self.task
        arm = ArmSpec(action_scale=task.action_scale, gains=task.gains, gripper=task.gripper, wrench=task.wrench)
        arms = dict.fromkeys(ARMS[: len(task.arms)], arm)
        return Spec(rate_hz=task.rate_hz, arms=arms, cameras=self.camera.views, two_way=task.two_way)
