"""Objects built from a config. ROS nodes and the lockstep cell get the same ones."""

from collections.abc import Callable
from pathlib import Path

from robot_rl.acting.actor import Actor
from robot_rl.acting.env import RobotEnv
from robot_rl.acting.jog import Jog
from robot_rl.acting.policies.nudge import Nudge
from robot_rl.acting.status import ActorStatus
from robot_rl.control.controller import Controller
from robot_rl.control.reset import ResetMotion
from robot_rl.control.stop_latch import StopLatch
from robot_rl.control.task_limits import TaskLimits
from robot_rl.core.protocols import OWN_TASK, Clock, Robot
from robot_rl.jobs.rewards import build_reward
from robot_rl.runs.chains import chained_tasks
from robot_rl.runs.skills import load_skill
from robot_rl.settings.config import Config
from robot_rl.skills.chained_env import ChainedEnv


def build_env(config: Config, robot: Robot, on_close: Callable[[], object] = lambda: None) -> RobotEnv:
    rewards = [build_reward(config, backward) for backward in config.task.directions]
    if not config.task.after:
        return RobotEnv(robot, rewards, config.spec, config.task.max_steps, on_close)
    # Only the first link's reset is used, and each later one begins where the one before it ends.
    links = [
        (path, load_skill(Path(path), earlier), build_env(earlier.without_after(), robot))
        for path, earlier in reversed(chained_tasks(config).items())
        if path != OWN_TASK
    ]
    return ChainedEnv(links, robot, rewards, config.spec, config.task.max_steps, on_close)


def build_actor(
    config: Config, robot: Robot, status: ActorStatus, quit_requested: Callable[[], bool] = lambda: False
) -> Actor:
    attended, teleop = config.robot.attended, config.teleop
    env = build_env(config, robot)
    actor = Actor(env, status, config.task.name, attended, config.robot.patience)
    if isinstance(env, ChainedEnv):
        env.reset_called_off = lambda: actor.requests.paused or quit_requested()
    actor.quit_requested = quit_requested
    if teleop.has_node or teleop.kind == "external":
        actor.stick_check = "wait" if attended and teleop.has_node else "warn"
    elif attended and teleop.kind == "console":
        actor.stick_check = "wait"
    actor.asks_verdict = attended and "button" in config.reward_sources
    actor.nudge = Nudge(config.spec, config.agent.nudge, config.safety.speed_scale)
    if config.transport == "ros":  # time for the supervisor to replace a frozen node
        actor.recovery_seconds += config.recovery.frozen_seconds
    actor.jog = Jog(robot, config.spec)
    actor.stuck = config.task.stuck
    if attended or config.robot.kind != "twin":  # a real cell needs its part put back, whoever watches
        actor.prompt = " ".join(arm.reset.prompt for arm in config.task.arms if arm.reset.prompt)
    actor.force_limit = config.task.force_limit
    return actor


def build_limits(config: Config) -> TaskLimits:
    task = config.task
    return TaskLimits(
        task.workspace,
        config.safety,
        task.gains,
        task.reset.gains,
        action_scale=task.action_scale,
        period=1 / task.rate_hz,
        reset_workspace=task.reset_workspace,
    )


def build_controller(config: Config, clock: Clock, latch: StopLatch | None = None) -> Controller:
    return Controller(build_limits(config), config.robot.base_frame, clock, latch)


def build_reset(config: Config, seed: int, clock: Clock, count: int = 0) -> ResetMotion:
    """`count` is the number of resets that this arm has finished, for `task.reset.regrasp.every`."""
    task = config.task
    space, scale = task.reset_workspace, config.safety.speed_scale
    return ResetMotion(
        task.reset, space.centre, seed, clock.steady(), scale, workspace=space, gains=task.gains, count=count
    )
